package phost.spark

import java.util.concurrent.CountDownLatch

import scala.util.Using

import com.fasterxml.jackson.databind.JsonNode
import org.apache.comet.CometSparkSessionExtensions
import org.apache.spark.sql.SparkSession
import org.junit.jupiter.api.Assertions._
import org.junit.jupiter.api.Test

import phost.spark.LocalSpark.eventually

/** Whatever is wrong, a query runs as it would without the plug-in, and logs one line. */
class FailureTest {

  private def runsAsWithoutPhost(feed: Feed, batch: Int): Unit = {
    val executed = feed.next().head
    assertEquals(Feed.cometAlone, executed.classes)
    assertEquals(Feed.expected(Feed.averages, batch), executed.rows)
  }

  private def warnsOnce(feed: Feed, cause: String): Unit = {
    eventually("a warning")(feed.warnings.nonEmpty)
    assertEquals(Seq(true), feed.warnings.map(_.contains(cause)), feed.warnings.toString)
  }

  private def failsWith(spark: SparkSession, cause: String): Unit =
    Using.resource(new Feed(spark, Feed.averages)) { feed =>
      for (batch <- 0 to 1) runsAsWithoutPhost(feed, batch)
      warnsOnce(feed, cause)
    }

  @Test def wrongAnswersChangeNothing(): Unit = Using.resource(new StandIn) { phost =>
    val wrong = Seq[JsonNode => String](
      StandIn.placing(op => if (op.get("kind").asText == "Aggregate") "native" else "jvm"),
      StandIn.placing(_ => "native"),
      StandIn.placing(_ => "abacus"),
      StandIn.placing(_ => "jvm").andThen(_.replace("filter", "sieve")),
      _ => "<html>",
      _ => """{"place": {"devices": 7}}""")
    Using.resource(new Feed(WithComet.andPhost(phost.settings), Feed.averages)) { feed =>
      feed.next()
      for ((answer, i) <- wrong.zipWithIndex) {
        phost.decide = answer
        runsAsWithoutPhost(feed, i + 1)
        eventually("the question")(phost.requests("Decide").size == i + 1)
      }
      warnsOnce(feed, "which is forbidden")
    }
  }

  @Test def aSilentPhostIsWaitedForOnce(): Unit = Using.resource(new StandIn) { phost =>
    val never = new CountDownLatch(1)
    phost.decide = _ => { never.await(); "" }
    Using.resource(new Feed(WithComet.andPhost(phost.settings + ("deadline" -> "2s")), Feed.averages)) { feed =>
      for (batch <- 0 to 1) runsAsWithoutPhost(feed, batch)
      warnsOnce(feed, "unavailable")
      eventually("the question")(phost.requests("Decide").nonEmpty)
      runsAsWithoutPhost(feed, 2)
      assertTrue(feed.lines.head.get("waited_ms").asDouble < 1000, feed.lines.toString)
      warnsOnce(feed, "unavailable")
    }
  }

  @Test def badSettingsAreNamed(): Unit = Using.resource(new StandIn) { phost =>
    failsWith(WithComet.andPhost(Map.empty), "spark.phost.server is not set")
    failsWith(WithComet.andPhost(phost.settings + ("binding" -> "meteor")), "give planner, comet or rapids")
    failsWith(WithComet.andPhost(phost.settings + ("deadline" -> "soon")), "spark.phost.deadline")
  }

  @Test def theWrongOrderOfExtensionsIsNamed(): Unit = Using.resource(new StandIn) { phost =>
    val spark = LocalSpark.session(new CometSparkSessionExtensions, new Extension)
    failsWith(LocalSpark.configure(spark, phost.settings + ("binding" -> "comet")), "first in spark.sql.extensions")
  }

  @Test def aQueryThatDoesNotStreamIsLeftAlone(): Unit = Using.resource(new StandIn) { phost =>
    val spark = WithComet.andPhost(phost.settings)
    Using.resource(new Feed(spark, Feed.averages)) { feed =>
      feed.next()
      assertNotEquals(Feed.cometAlone, feed.next().head.classes)
      def classes(session: SparkSession): Seq[String] = Feed.execute(Feed.averages(Feed.frame(session, 0))).classes
      for (_ <- 1 to 2) assertEquals(classes(WithComet.alone()), classes(spark))
      assertEquals(1, phost.requests("Decide").size)
    }
  }
}
