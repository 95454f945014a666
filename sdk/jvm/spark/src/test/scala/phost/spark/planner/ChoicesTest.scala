package phost.spark.planner

import scala.jdk.CollectionConverters._
import scala.util.{Random, Using}

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.catalyst.optimizer.{BuildLeft, BuildRight}
import org.apache.spark.sql.execution.{SortExec, SparkPlan}
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec
import org.apache.spark.sql.execution.joins.{BroadcastHashJoinExec, SortMergeJoinExec}
import org.apache.spark.sql.functions._
import org.junit.jupiter.api.Assertions._
import org.junit.jupiter.api.Test
import org.junit.jupiter.params.ParameterizedTest
import org.junit.jupiter.params.provider.ValueSource

import phost.spark.StandIn

/** Every choice that the binding offers must run as chosen, and give Spark's own results. */
class ChoicesTest {
  private val enriched: DataFrame => DataFrame = events => events.join(Job.users(events), "user")
  private val everyChoice = Seq("spark", "per-core", "one-task", "broadcast-left", "broadcast-right")

  private def shuffles(nodes: Seq[SparkPlan]): Seq[Int] = nodes.collect { case s: ShuffleExchangeExec => s.numPartitions }

  /** Reads a join's choice from the executed plan, without the plug-in's marks. */
  private def joinedBy(nodes: Seq[SparkPlan]): String = (nodes.collect {
    case join: BroadcastHashJoinExec => join.buildSide
    case _: SortMergeJoinExec => shuffles(nodes)
  }: Seq[Any]) match {
    case Seq(BuildLeft) => "broadcast-left"
    case Seq(BuildRight) => "broadcast-right"
    case Seq(Seq(2, 2)) => "per-core"
    case Seq(Seq()) => "one-task"
    case other => other.toString
  }

  /** Tries up to `most` legal placements, one to a batch, and returns how many there are. */
  private def tryChoices(job: Job, most: Int, inOrder: Boolean = false)(check: Seq[String] => Unit): Int =
    Using.resource(job) { _ =>
      job.warmUp(200)
      val question = job.question.get
      val names = question.get("operators").asScala.map(_.get("name").asText).toList
      val legal = StandIn.legal(question).map(names.map(_)).filterNot(_.contains("spark"))
      for (choices <- new Random(1).shuffle(legal).take(most)) {
        job.next(200, choices: _*)
        assertEquals(choices, job.ran)
        assertFalse(job.nodes.exists(_.isInstanceOf[AdaptiveSparkPlanExec]), choices.toString)
        if (inOrder) assertEquals(job.expected(), job.rows, choices.toString)
        else assertEquals(job.expected().sorted, job.rows.sorted, choices.toString)
        check(choices)
      }
      job.assertQuiet()
      legal.size
    }

  @ParameterizedTest @ValueSource(booleans = Array(true, false))
  def aJoinRunsAsChosen(adaptive: Boolean): Unit = {
    val job = new Job(perBatch = enriched, conf = Map("spark.sql.adaptive.enabled" -> adaptive.toString))
    assertEquals(4, tryChoices(job, 4)(choices => assertEquals(choices.head, joinedBy(job.nodes))))
  }

  @Test def aStreamStaticJoinRunsAsChosen(): Unit = {
    val job = new Job(streaming = enriched)
    assertEquals(4, tryChoices(job, 4)(choices => assertEquals(choices.head, joinedBy(job.streamNodes))))
  }

  @Test def anOuterJoinIsBroadcastOnlyFromItsInnerSide(): Unit =
    for ((kind, choices) <- Seq("left" -> 3, "full" -> 2, "left_anti" -> 3)) {
      val job = new Job(perBatch = events => events.join(Job.users(events), Seq("user"), kind))
      assertEquals(choices, tryChoices(job, 3)(choices => assertEquals(choices.head, joinedBy(job.nodes))))
    }

  @Test def anAggregateShufflesAsChosen(): Unit =
    for (keys <- Seq(Seq(col("page")), Nil)) {
      val job = new Job(perBatch = _.groupBy(keys: _*).agg(sum("amount"), count_distinct(col("user"))))
      val perCore = Seq(keys.size + 1, 2)
      assertEquals(2, tryChoices(job, 2)(choices => assertEquals(if (choices.head == "per-core") perCore else Nil, shuffles(job.nodes))))
    }

  @ParameterizedTest @ValueSource(strings = Array("jdbc", "kafka"))
  def aQueryIsTimedByTheWriteThatRunsIt(sink: String): Unit = {
    val saved = (events: DataFrame) => {
      events.groupBy("page").count().write.format(classOf[Database].getName).option("as", sink).mode("append").save()
      events
    }
    Using.resource(new Job(perBatch = saved)) { job =>
      job.warmUp(200)
      for ((choice, partitions) <- Seq("per-core" -> 2, "one-task" -> 1)) {
        job.next(200, choice)
        assertEquals(Seq(choice), job.ran)
        assertEquals((partitions, 4L), Database.written)
      }
      job.assertQuiet()
    }
  }

  @Test def choicesCombine(): Unit = {
    val ranked = (events: DataFrame) =>
      enriched(events)
        .groupBy("page", "name").agg(sum("amount").as("spent"))
        .selectExpr("*", "rank() over (partition by page order by spent desc) as rank")
        .where("rank < 9")
        .orderBy("rank", "page", "name")
    assertEquals(64, tryChoices(new Job(perBatch = ranked), 6, inOrder = true)(_ => ()))
  }

  @ParameterizedTest @ValueSource(booleans = Array(true, false))
  def bothSidesOfASelfJoinAreOfKnownSize(cached: Boolean): Unit = {
    val paired = (events: DataFrame) => {
      val numbers = if (cached) events.drop("page").persist() else events.drop("page")
      numbers.join(numbers.selectExpr("id as user"), "user")
    }
    assertEquals(4, tryChoices(new Job(perBatch = paired), 4)(_ => ()))
  }

  /** Spark's own join on the same key would make both needless. */
  @Test def aUsersRepartitionAndSortSurvive(): Unit = {
    val job = new Job(perBatch = enriched.andThen(_.repartition(5, col("user")).sortWithinPartitions("user")))
    tryChoices(job, 4) { _ =>
      assertEquals(5, shuffles(job.nodes).head)
      assertTrue(job.nodes.takeWhile(!_.isInstanceOf[ShuffleExchangeExec]).exists(_.isInstanceOf[SortExec]))
    }
  }

  /** The table is an RDD, as a batch is, and both sides of the join are too large for Spark to broadcast. */
  @Test def aWatermarkAdvancesAfterAJoinWithAnRdd(): Unit = {
    val windows = (events: DataFrame) => {
      val users = Job.users(events)
      events
        .withColumn("time", timestamp_seconds(col("id")))
        .withWatermark("time", "0 seconds")
        .join(events.sparkSession.createDataFrame(users.rdd, users.schema), "user")
        .groupBy(window(col("time"), "100 seconds")).count()
    }
    Using.resource(new Job(windows, conf = Map("spark.sql.streaming.noDataMicroBatches.enabled" -> "false"))) { job =>
      job.warmUp(200)
      job.next(200, "broadcast-left")
      assertEquals(Seq("broadcast-left"), job.ran)
      assertEquals(2, job.rows.size)
      assertEquals(Nil, job.rows.diff(job.expected(whole = true)))
      job.assertQuiet()
    }
  }

  /** Spark's own join would leave the rows partitioned as the state is. */
  @Test def stateKeepsItsPartitions(): Unit =
    Using.resource(new Job(enriched.andThen(_.groupBy("user").agg(sum("amount"))), outputMode = "complete")) { job =>
      job.warmUp(200)
      assertEquals(Seq(everyChoice), job.allowed)
      for (choice <- everyChoice.reverse) {
        job.next(200, choice)
        assertEquals(Seq(choice), job.ran)
        assertEquals(job.expected(whole = true).sorted, job.rows.sorted, choice)
        assertEquals(Set(5), job.streamNodes.filter(_.nodeName.startsWith("StateStore")).map(_.outputPartitioning.numPartitions).toSet)
      }
      job.assertQuiet()
    }
}
