package phost.spark.planner

import scala.util.Using

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.functions._
import org.junit.jupiter.api.Assertions._
import org.junit.jupiter.api.Test

/** What the binding does not offer, whatever a policy would like. */
class SafetyTest {
  private def allowedFor(job: Job): Seq[Seq[String]] = Using.resource(job) { _ =>
    job.warmUp(100)
    job.assertQuiet()
    job.allowed
  }

  private def enriched(events: DataFrame): DataFrame = events.join(Job.users(events), "user")
  private def counted(events: DataFrame): DataFrame = events.groupBy("page").count()

  @Test def somePlansAreLeftToSpark(): Unit = {
    val plans = Map[String, DataFrame => DataFrame](
      "a broadcast hint" -> (e => e.join(broadcast(Job.users(e)), "user")),
      "a merge hint" -> (e => counted(e.join(Job.users(e).hint("merge"), "user"))),
      "a table that Spark broadcasts" -> (e => e.join(e.sparkSession.range(9).toDF("user"), "user")),
      "a repartition for Spark to size" -> (e => counted(e).repartition(col("count"))),
      "a user's partitions by key" -> (e => counted(e.repartition(4, col("page")))),
      "ids by partition" -> (e => counted(e).withColumn("n", monotonically_increasing_id())),
      "a sample" -> (e => counted(e).sample(0.5, 1L)),
      "the first of sorted rows" -> (_.orderBy(desc("id")).dropDuplicates("page")),
      "a limit in no order" -> (e => counted(e).limit(2)),
      "a subquery" -> (e => counted(e).where("count > (select max(id) from range(3))")))
    for ((what, plan) <- plans) assertEquals(Nil, allowedFor(new Job(perBatch = plan)), what)
  }

  @Test def aUserCanForbidBroadcasts(): Unit = {
    val job = new Job(perBatch = enriched, conf = Map("spark.sql.autoBroadcastJoinThreshold" -> "-1"))
    assertEquals(Seq(Seq("spark", "per-core", "one-task")), allowedFor(job))
  }

  @Test def aUsersTasksAreNotMerged(): Unit =
    assertEquals(Seq(Seq("spark", "per-core")), allowedFor(new Job(perBatch = e => counted(e.repartition(4)))))

  @Test def rowsThatMayMultiplyAreNotBroadcast(): Unit = {
    val exploded = new Job(_.withColumn("n", explode(sequence(lit(0L), col("amount")))), enriched)
    assertFalse(allowedFor(exploded).head.contains("broadcast-left"))
    val doubled = new Job(perBatch = e => enriched(e.union(e).localCheckpoint()))
    assertFalse(allowedFor(doubled).head.contains("broadcast-left"))
    val fromState = new Job(_.groupBy("user").count(), enriched, outputMode = "complete")
    assertEquals(Seq(Seq("spark", "per-core", "broadcast-right")), allowedFor(fromState))
  }

  @Test def aPlanThatMightOutlastTheTimeoutIsNotBroadcast(): Unit = {
    val slow = udf { (id: Long) => Thread.sleep(8); id }
    val job = new Job(perBatch = e => enriched(e.withColumn("id", slow(col("id")))), conf = Map("spark.sql.broadcastTimeout" -> "1"))
    assertEquals(Seq(Seq("spark", "per-core", "one-task")), allowedFor(job))
  }

  @Test def aTableThatHasChangedIsMeasuredAgain(): Unit = {
    var kept = 40
    Using.resource(new Job(perBatch = e => e.join(Job.users(e, kept), "user"))) { job =>
      job.warmUp(100)
      kept = 1000000
      job.next(100, "broadcast-right")
      assertTrue(job.allowed.head.contains("broadcast-right"), "phost was asked before the plan was known")
      assertEquals(Seq("spark"), job.ran)
      for (_ <- 1 to 2) job.next(100)
      assertEquals(Seq(Seq("spark", "per-core", "one-task", "broadcast-left")), job.allowed)
    }
  }

  /** The large batch has 2.4 GB, and the tests' heap 2. */
  @Test def aBatchAHundredTimesTheUsualIsNotBroadcast(): Unit = {
    val wide = (events: DataFrame) => enriched(events.withColumn("body", expr("repeat(page, 4000)"))).select(max("body"))
    Using.resource(new Job(perBatch = wide)) { job =>
      job.warmUp(1000)
      job.next(1000, "broadcast-left", "per-core")
      assertEquals(Seq("broadcast-left", "per-core"), job.ran)
      job.next(100000, "broadcast-left", "per-core")
      assertFalse(job.allowed.head.contains("broadcast-left"))
      assertEquals(Seq("spark", "spark"), job.ran)
      assertEquals(Seq(s"[${"page-3" * 4000}]"), job.rows)
    }
  }
}
