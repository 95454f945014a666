package phost.spark

import scala.jdk.CollectionConverters._
import scala.util.{Random, Using}

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.functions.{broadcast, col, lit}
import org.junit.jupiter.api.Assertions._
import org.junit.jupiter.api.Test

import phost.spark.LocalSpark.{eventually, strings}
import phost.spark.accelerator.{Fence, Nodes}

/** Every placement that the binding offers must run as chosen, and give Spark's own results. */
class CometPlacementTest {

  /** Tries up to `most` legal placements, one to a batch, and returns what each executed. */
  private def tryPlacements(query: DataFrame => DataFrame, most: Int, conf: (String, String)*)(
      check: (Map[String, String], Executed) => Unit): Seq[Executed] =
    Using.resource(new StandIn) { phost =>
      val spark = WithComet.andPhost(phost.settings)
      for ((key, value) <- conf) spark.conf.set(key, value)
      Using.resource(new Feed(spark, query)) { feed =>
        feed.next()
        val allJvm = feed.next().head
        assertEquals(Nil, allJvm.classes.filter(_.startsWith("Comet")), feed.warnings.toString)
        assertEquals(Feed.expected(query, 1), allJvm.rows)

        val legal = StandIn.legal(phost.requests("Decide").head.get("place"))
        val tried = new Random(1).shuffle(legal.tail).take(most).zipWithIndex.map { case (placement, i) =>
          phost.decide = _ => StandIn.answer(placement)
          val executed = feed.next().head
          val story = s"$placement\n${executed.plan}"
          assertEquals(Feed.expected(query, i + 2), executed.rows, story)
          assertFalse(Nodes.executed(executed.plan).exists(_.isInstanceOf[Fence]), story)
          eventually("a report")(phost.requests("Report").size == i + 2)
          val report = phost.requests("Report").find(_.get("batch").asInt == i + 2).get.get("place")
          val ran = report.get("operators").asScala.map(op => op.get("name").asText -> op.get("device").asText)
          assertEquals(placement, ran.toMap, story)
          check(placement, executed)
          executed
        }
        assertEquals(Nil, feed.warnings)
        tried
      }
    }

  /** Counts by class in the executed plan, without the plug-in's marks. */
  private def counts(kinds: String*)(placement: Map[String, String], executed: Executed): Unit =
    for (kind <- kinds) {
      val devices = placement.collect { case (name, device) if name.contains(kind.toLowerCase) => device }
      val classes = executed.classes.filter(c => c.endsWith(s"${kind}Exec") && !c.startsWith("Reused"))
      assertEquals(
        devices.toSeq.sorted,
        classes.map(c => if (c.startsWith("Comet")) "native" else "jvm").sorted,
        s"$kind in $placement\n${executed.plan}")
    }

  private val everyKind = counts("Project", "Filter", "Exchange", "Aggregate", "Join", "Sort") _

  @Test def aChainCanLeaveNativeCodeAfterAnyOperator(): Unit =
    assertEquals(2, tryPlacements(Feed.fast, 9)(everyKind).map(_.classes).distinct.size)

  @Test def aPlacementOutlastsAdaptiveReplanning(): Unit =
    assertEquals(4, tryPlacements(Feed.averages, 9)(everyKind).map(_.classes).distinct.size)

  @Test def partialAggregatesAreNeverMixed(): Unit =
    assertTrue(tryPlacements(Feed.sets, 4)(everyKind).nonEmpty)

  @Test def aJoinIsPlacedWithoutAdaptiveExecution(): Unit = {
    val conf = Seq("spark.sql.adaptive.enabled" -> "false", "spark.sql.autoBroadcastJoinThreshold" -> "-1")
    assertEquals(8, tryPlacements(Feed.pairs, 8, conf: _*)(everyKind).size)
  }

  @Test def aJoinKeepsItsDeviceWhenItsStrategyChanges(): Unit = {
    val conf =
      Seq("spark.sql.autoBroadcastJoinThreshold" -> "-1", "spark.sql.adaptive.autoBroadcastJoinThreshold" -> "10m")
    val joins = tryPlacements(Feed.pairs, 12, conf: _*)(counts("Project", "Filter", "Join"))
    assertEquals(
      Set("BroadcastHashJoinExec", "CometBroadcastHashJoinExec"),
      joins.flatMap(_.classes).filter(_.contains("Join")).toSet)
  }

  @Test def aBroadcastFromParquetGoesWithItsJoin(): Unit = {
    val table = LocalSpark.folder().resolve("tolls").toString
    LocalSpark.session().range(8).selectExpr("int(id) as segment", "id * 3 as toll").write.parquet(table)
    val query = (batch: DataFrame) => {
      val tolls = batch.sparkSession.read.schema("segment int, toll long").parquet(table)
      batch.join(broadcast(tolls), "segment")
    }
    val tried = tryPlacements(query, 9)(everyKind)
    assertTrue(tried.forall(_.classes.contains("CometNativeScanExec")))
    assertEquals(Set(true, false), tried.map(_.classes.contains("CometBroadcastHashJoinExec")).toSet)
  }

  @Test def whatCometCannotRunIsNotOffered(): Unit = {
    val opaque = (batch: DataFrame) => Feed.fast(batch).mapPartitions(identity)(Feed.fast(batch).encoder)
    assertEquals(2, tryPlacements(opaque, 9)(everyKind).size)
  }

  @Test def operatorsThatSparkDropsKeepTheirDevices(): Unit = {
    val nothing = (batch: DataFrame) => Feed.averages(batch.filter(col("speed") > 1000))
    val tried = tryPlacements(nothing, 4)((_, executed) => assertEquals(Nil, executed.rows))
    assertTrue(tried.exists(!_.classes.exists(_.contains("Aggregate"))))
  }

  @Test def writesArePlacedButSubqueriesAndCachedPlansAreNot(): Unit = Using.resource(new StandIn) { phost =>
    val table = LocalSpark.folder().resolve("out").toString
    val query = (batch: DataFrame) => {
      val spark = batch.sparkSession
      val cached = batch.filter(col("speed") > 1).persist()
      Feed.averages(cached).write.mode("overwrite").parquet(table)
      Feed.fast(batch).write.format("noop").mode("append").save()
      cached.unpersist()
      batch.createOrReplaceTempView("reports")
      spark.sql("select vehicle from reports where speed > (select avg(speed) from reports)")
    }
    val spark = WithComet.andPhost(phost.settings)
    Using.resource(new Feed(spark, query)) { feed =>
      feed.next()
      val result = feed.next().head.rows
      val written = Feed.execute(spark.read.parquet(table)).rows
      assertEquals(Seq.fill(3)(Set("jvm")), feed.lines.map(line => strings(line.get("ran")).values.toSet))
      assertEquals(3, phost.requests("Decide").size)
      assertEquals(Feed.expected(Feed.averages, 1), written)
      assertEquals(Feed.expected(query, 1), result)
    }
  }

  @Test def phostIsAskedBeforeThePlanIsMade(): Unit = Using.resource(new StandIn) { phost =>
    val batches = Iterator.from(0)
    val patient = (batch: DataFrame) => {
      val number = batches.next()
      eventually("the question")(phost.requests("Decide").size == number)
      Feed.fast(batch)
    }
    Using.resource(new Feed(WithComet.andPhost(phost.settings), patient))(feed => for (_ <- 0 to 2) feed.next())
    eventually("the job detaches")(phost.requests("Detach").nonEmpty)
    def rows(method: String): Seq[Int] = phost.requests(method).map(_.at("/place/rows").asInt).sorted
    assertEquals(Seq(0, 1).map(Feed.rows(_).size), rows("Decide"))
    assertEquals(Seq(1, 2).map(Feed.rows(_).size), rows("Report"))
  }

  @Test def queriesOfOneBatchAreAskedAboutAndReportedApart(): Unit = Using.resource(new StandIn) { phost =>
    var limit = 0
    val changing = (batch: DataFrame) => {
      limit += 1
      batch.filter(col("speed") > limit).select(col("speed") + lit(limit))
    }
    Using.resource(new Feed(WithComet.andPhost(phost.settings), changing, Feed.averages, changing)) { feed =>
      for (_ <- 0 to 2) feed.next()
      assertEquals(Seq(Set("jvm"), Set("jvm")), feed.lines.map(line => strings(line.get("ran")).values.toSet))
    }
    eventually("the job detaches")(phost.requests("Detach").nonEmpty)

    val plans = phost.requests("Decide").groupMap(_.at("/place/operators"))(_.get("batch").asInt)
    assertEquals(Seq(Seq(1, 2), Seq(1, 2)), plans.values.toSeq, "a new constant makes no new plan")
    val names = plans.keys.toSeq.flatMap(_.findValuesAsText("name").asScala)
    assertEquals(names.distinct, names)

    val reports = phost.requests("Report").filter(_.get("batch").asInt == 2).map(_.get("place"))
    assertEquals(2, reports.size)
    val latencies = reports.filter(_.hasNonNull("latency_seconds")).map(_.get("latency_seconds").asDouble)
    assertEquals(1, latencies.size)
    val seconds = reports.map(_.at("/groups/0/seconds").asDouble)
    assertTrue(seconds.min > 0 && seconds.sum < latencies.head, s"$seconds within $latencies")
  }
}
