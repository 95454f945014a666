package phost.spark.rapids

import scala.jdk.CollectionConverters._
import scala.util.{Random, Using}

import com.fasterxml.jackson.databind.JsonNode
import org.apache.spark.sql.{DataFrame, Encoders}
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.aggregate.SortAggregateExec
import org.apache.spark.sql.execution.exchange.EnsureRequirements
import org.apache.spark.sql.execution.joins.BroadcastHashJoinExec
import org.apache.spark.sql.execution.streaming.runtime.{MemoryStream, StreamingQueryWrapper}
import org.apache.spark.sql.functions.{broadcast, col, collect_list, max, sum}
import org.junit.jupiter.api.Assertions._
import org.junit.jupiter.api.Test
import org.junit.jupiter.params.ParameterizedTest
import org.junit.jupiter.params.provider.ValueSource

import phost.spark._
import phost.spark.LocalSpark.{eventually, strings}
import phost.spark.accelerator.{Accelerator, Nodes, PhysicalShape}

/** The binding in real Spark, with a stand-in for RAPIDS. */
class RapidsBindingTest {

  private def session(adaptive: Boolean, settings: Map[String, String] = Map.empty): SparkSession = {
    val spark = LocalSpark.session(new Extension, new StandInRapids)
    spark.conf.set("spark.sql.adaptive.enabled", adaptive)
    spark.conf.set("spark.sql.autoBroadcastJoinThreshold", "-1")
    LocalSpark.configure(spark, settings + ("binding" -> "rapids"))
  }

  private def segments(batch: DataFrame, n: Long): DataFrame = batch.sparkSession.range(n).toDF("segment")

  /** Has a broadcast join, an aggregate and a sort-merge join. */
  private val joins: DataFrame => DataFrame = batch =>
    batch
      .filter(col("speed") > 3)
      .join(broadcast(segments(batch, 6)), "segment")
      .groupBy("segment").agg(sum("speed"))
      .join(segments(batch, 4), "segment")

  private def unconverted(spark: SparkSession, query: DataFrame => DataFrame): SparkPlan =
    spark.withActive(EnsureRequirements().apply(query(Feed.frame(spark, 0)).queryExecution.sparkPlan))

  private def onGpu(executed: SparkPlan): Seq[String] =
    Nodes.executed(executed).filter(_.isInstanceOf[OnGpu]).map(Nodes.kind).sorted

  /** Returns each way to place the plan's movable nodes, and whether the binding allows it. */
  private def placements(plan: SparkPlan): Seq[(Vector[Boolean], Boolean)] = {
    val shape = PhysicalShape(plan, Shape.fingerprint(plan), Accelerator.named("Rapids"))
    val all = shape.operators.foldLeft(Seq(Vector.empty[Boolean])) { (starts, op) =>
      for (start <- starts; gpu <- Seq(false, op.movable).distinct) yield start :+ gpu
    }
    // The last operator is the sink, which is no node.
    all.map(p => p.init -> Shape.read(shape.plan(Size(0, exact = false)), shape.operators.map(_.name).zip(p.map(shape.device)).toMap).isRight)
  }

  @ParameterizedTest @ValueSource(booleans = Array(true, false))
  def theBindingForbidsWhatRapidsWouldOverrule(adaptive: Boolean): Unit = {
    val spark = session(adaptive)
    val plan = unconverted(spark, joins)
    val binding = Accelerator.named("Rapids")
    val sample = new Random(1).shuffle(placements(plan)).groupBy(_._2).values.flatMap(_.take(500))
    assertEquals(1000, sample.size)
    assertFalse(plan.exists(_.getTagValue(StandInRapids.Reasons).nonEmpty), "the survey left tags")

    for ((placed, allowed) <- sample) spark.withActive {
      val copy = plan.clone()
      val held = Nodes.bottomUp(copy).zip(placed).collect { case (node, false) => node }
      val nodes = Nodes.bottomUp(StandInRapids(binding.hold(copy, node => held.exists(_ eq node))))
      val overruled = nodes.zip(placed).collect { case (node, gpu) if node.isInstanceOf[OnGpu] != gpu => node.nodeName }
      // Without adaptive execution a shuffle needs either neighbour, which no rule on pairs can say.
      val unforeseen = if (adaptive || !allowed) overruled else overruled.filter(_ != "Exchange")
      assertEquals(allowed, unforeseen.isEmpty, () => s"$placed gave\n${nodes.last}")
    }
  }

  @Test def opaqueBuffersStayOnOneDevice(): Unit = {
    val plan = unconverted(session(adaptive = false), _.groupBy("segment").agg(collect_list("speed")))
    assertEquals(Seq("Aggregate", "Exchange", "Aggregate"), Nodes.bottomUp(plan).takeRight(3).map(Nodes.kind))
    val stages = placements(plan).collect { case (placed, true) => placed.takeRight(3) }
    assertEquals(Set(Vector.fill(3)(false), Vector.fill(3)(true)), stages.toSet)
  }

  @Test def aSortOnTheCpuKeepsItsAggregateThere(): Unit = {
    val plan = unconverted(session(adaptive = false), _.groupBy("segment").agg(max(col("speed").cast("string"))))
    val (aggregate, sort) = (plan.asInstanceOf[SortAggregateExec], plan.children.head)
    val survey = Accelerator.named("Rapids").survey(plan)
    assertFalse(survey.allows(sort, false, aggregate, true))
    assertTrue(survey.allows(sort, true, aggregate, false))
  }

  @Test def holdingKeepsOtherReasons(): Unit = {
    val plan = unconverted(session(adaptive = false), Feed.fast)
    plan.setTagValue(StandInRapids.Reasons, Set("theirs"))
    Accelerator.named("Rapids").hold(plan, _ => true)
    assertEquals(Some(Set("theirs", "phost placed it on the CPU")), plan.getTagValue(StandInRapids.Reasons))
  }

  @Test def aMissingRapidsIsNamed(): Unit = {
    val plan = unconverted(LocalSpark.session(), Feed.fast)
    val error = assertThrows(classOf[IllegalArgumentException], () => Accelerator.named("Rapids").survey(plan))
    assertTrue(error.getMessage.contains("spark.plugins"))
  }

  /** Returns a legal placement, the same for the same plan and seed. */
  private def deal(query: JsonNode, seed: Int): Map[String, String] = {
    val random = new Random(seed)
    def draw() = query.get("operators").asScala.map { op =>
      op.get("name").asText -> (if (!op.has("allowed") && random.nextInt(3) > 0) "gpu" else "cpu")
    }.toMap
    def legal(devices: Map[String, String]) = query.get("edges").asScala.forall { edge =>
      val used = Seq("from", "to").map(end => end -> devices(edge.get(end).asText)).toMap
      !edge.path("forbidden").asScala.exists(strings(_) == used)
    }
    Iterator.continually(draw()).filter(legal).next()
  }

  /** Waits for a batch's report of the plan with an aggregate, and returns that plan and what ran. */
  private def reported(phost: StandIn, batch: Int): (JsonNode, Map[String, String]) = {
    def found = phost.requests("Report").find(r => r.get("batch").asInt == batch && r.toString.contains("Aggregate"))
    eventually("a report")(found.nonEmpty)
    val report = found.get.get("place")
    val ran = report.get("operators").asScala.map(op => op.get("name").asText -> op.get("device").asText)
    report.get("whole_plan") -> ran.toMap
  }

  @Test def adaptiveBatchesRunWherePhostSays(): Unit = Using.resource(new StandIn) { phost =>
    Using.resource(new Feed(session(adaptive = true, phost.settings + ("card" -> " GPU-1234 ")), joins)) { feed =>
      feed.next()
      val seen = for (batch <- 1 to 4) yield {
        phost.decide = query => StandIn.answer(deal(query, batch))
        val executed = feed.next().head
        val (plan, ran) = reported(phost, batch)
        val dealt = deal(plan, batch)
        val kinds = plan.get("operators").asScala.collect {
          case op if dealt(op.get("name").asText) == "gpu" => op.get("kind").asText
        }
        assertEquals(kinds.toSeq.sorted, onGpu(executed.plan), s"$dealt\n${executed.plan}")
        assertEquals(dealt, ran)
        assertEquals(Feed.expected(joins, batch), executed.rows)
        assertEquals(Map("name" -> "gpu", "kind" -> "gpu", "card" -> "GPU-1234"), strings(plan.at("/devices/1")))
        dealt
      }
      assertEquals(4, seen.distinct.size)
      assertEquals(Nil, feed.warnings)
    }
  }

  @Test def phostHoldsAJoinThatIsPlannedAgainUntilItIsKilled(): Unit =
    Using.resource(new Phost("--mode", "act", "--policy", "all-cpu")) { phost =>
      val spark = session(adaptive = true, phost.settings)
      spark.conf.set("spark.sql.adaptive.autoBroadcastJoinThreshold", "1m")
      Using.resource(new Feed(spark, joins)) { feed =>
        val alone = onGpu(feed.next().head.plan)
        assertEquals(2, alone.count(_ == "Join"))

        val held = feed.next().head
        assertEquals(Nil, onGpu(held.plan), held.plan.toString)
        assertEquals(2, Nodes.executed(held.plan).count(_.isInstanceOf[BroadcastHashJoinExec]))
        assertEquals(Feed.expected(joins, 1), held.rows)

        phost.close()
        assertEquals(alone, onGpu(feed.next().head.plan))
      }
    }

  @Test def stateStaysOnTheCpuWhileItsNeighboursMove(): Unit = Using.resource(new StandIn) { phost =>
    val spark = session(adaptive = false, phost.settings)
    val source = MemoryStream[Long](spark)(Encoders.scalaLong)
    val query = source.toDF().groupBy(col("value") % 3).agg(sum("value"))
      .writeStream.outputMode("complete").format("memory").queryName("sums")
      .option("checkpointLocation", LocalSpark.folder().toString).start()
    try {
      val seen = for (batch <- 0 to 3) yield {
        phost.decide = query => StandIn.answer(deal(query, batch))
        source.addData(10L * batch until 10L * batch + 10)
        query.processAllAvailable()
        val bus = spark.sparkContext.getClass.getMethod("listenerBus").invoke(spark.sparkContext)
        bus.getClass.getMethod("waitUntilEmpty", classOf[Long]).invoke(bus, Long.box(60000))
        val gpu = onGpu(query.asInstanceOf[StreamingQueryWrapper].streamingQuery.lastExecution.executedPlan)
        if (batch > 0) {
          val (plan, ran) = reported(phost, batch)
          val stateful = plan.get("operators").asScala.filter(_.get("kind").asText.startsWith("StateStore"))
          assertEquals(Seq.fill(2)("""["cpu"]"""), stateful.map(_.path("allowed").toString).toSeq)
          // RAPIDS may leave a shuffle behind, so it is the report that must match what ran.
          assertEquals(gpu.size, ran.values.count(_ == "gpu"))
        }
        gpu
      }
      assertTrue(seen.distinct.size > 1, "the plans do not change")
      val sums = spark.table("sums").collect().map(row => row.getLong(0) -> row.getLong(1)).toMap
      assertEquals((0L until 40L).groupMapReduce(_ % 3)(identity)(_ + _), sums)
    } finally query.stop()
  }
}
