package phost.spark

import scala.util.Using

import org.junit.jupiter.api.Assertions._
import org.junit.jupiter.api.Test

import phost.spark.LocalSpark.{eventually, strings}

class RealPhostTest {

  @Test def dynosChoicesChangeTheExecutedPlan(): Unit =
    Using.resource(new Phost("--mode", "act", "--explore", "unlimited", "--seed", "1")) { phost =>
      Using.resource(new Feed(WithComet.andPhost(phost.settings), Feed.averages)) { feed =>
        feed.next()
        val plans = (1 to 10).map { batch =>
          val executed = feed.next().head
          assertEquals(Feed.expected(Feed.averages, batch), executed.rows)
          val line = feed.lines.head
          assertEquals("dyno", line.get("chosen_by").asText)
          assertEquals(line.get("chosen"), line.get("ran"))
          assertEquals(strings(line.get("ran")).values.count(_ == "native"), natives(executed))
          executed.classes
        }
        assertTrue(plans.distinct.size >= 3, plans.toString)
        assertEquals(Seq(feed.job), phost.jobs.map(_.get("name").asText))
        assertEquals(Nil, feed.warnings, "phost takes every report")
      }
      eventually("the job detaches")(phost.jobs.isEmpty)
    }

  private def natives(executed: Executed): Int =
    executed.classes.count(c => c.startsWith("Comet") && !c.contains("Columnar"))

  @Test def killingAndRestartingPhostFailsNoBatch(): Unit =
    Using.resource(new Phost("--policy", "all-cpu")) { phost =>
      Using.resource(new Feed(WithComet.andPhost(phost.settings), Feed.averages)) { feed =>
        val batches = Iterator.from(0).map { batch =>
          val executed = feed.next().head
          assertEquals(Feed.expected(Feed.averages, batch), executed.rows)
          executed
        }
        batches.next()
        assertEquals(Feed.cometAlone, batches.next().classes, "phost only observes")
        assertTrue(feed.lines.head.get("observing").asBoolean)
        assertEquals(Set("jvm"), strings(feed.lines.head.get("chosen")).values.toSet)

        phost.close()
        for (_ <- 1 to 2) assertEquals(Feed.cometAlone, batches.next().classes)

        phost.startAgain("--policy", "all-cpu", "--mode", "act")
        eventually("phost places a batch")(natives(batches.next()) == 0)
        assertEquals(1, feed.warnings.size, feed.warnings.toString)
      }
    }
}
