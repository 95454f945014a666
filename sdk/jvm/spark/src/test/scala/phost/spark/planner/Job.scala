package phost.spark.planner

import java.util.concurrent.atomic.AtomicInteger

import scala.jdk.CollectionConverters._

import com.fasterxml.jackson.databind.JsonNode
import org.apache.spark.sql.{DataFrame, SparkSession}
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanHelper
import org.junit.jupiter.api.Assertions.assertEquals

import phost.spark.{Extension, LocalSpark, StandIn}

/**
 * A streaming query with no binding set, whose batches a test sizes and whose choices it makes.
 *
 * @param streaming what the stream itself does
 * @param perBatch what `foreachBatch` does with that
 */
final class Job(
    streaming: DataFrame => DataFrame = identity,
    perBatch: DataFrame => DataFrame = identity,
    conf: Map[String, String] = Map.empty,
    outputMode: String = "append")
    extends AutoCloseable with AdaptiveSparkPlanHelper {
  private val name = s"job-${Job.names.incrementAndGet()}."
  private val phost = new StandIn
  private val spark = LocalSpark.configure(LocalSpark.session(new Extension), phost.settings)
  for ((key, value) <- Map("spark.sql.shuffle.partitions" -> "5") ++ conf) spark.conf.set(key, value)

  private var batches = 0
  private var ids = (0L, 0L)
  @volatile private var result: DataFrame = _

  /** What the last batch gave, in order. */
  @volatile var rows: Seq[String] = Nil

  private val query = streaming(Job.events(spark.readStream.format(classOf[Topic].getName).option("name", name).load()))
    .writeStream
    .queryName(name)
    .outputMode(outputMode)
    .option("checkpointLocation", LocalSpark.folder().toString)
    .foreachBatch { (batch: DataFrame, _: Long) =>
      result = perBatch(batch)
      rows = Job.collect(result)
    }
    .start()

  /** Runs a batch, with a choice for each operator in order. The last stands for any more. */
  def next(size: Long, choices: String*): Unit = {
    phost.decide = question => {
      val names = question.get("operators").asScala.map(_.get("name").asText).toList
      StandIn.answer(names.zip(choices.padTo(names.size, choices.lastOption.getOrElse("spark"))).toMap)
    }
    ids = Topic.append(name, size)
    query.processAllAvailable()
    LocalSpark.drainEvents(spark)
    batches += 1
  }

  /** Runs until the plug-in has timed the plan, and has told phost what it measured. */
  def warmUp(size: Long): Unit = for (_ <- 1 to 4) next(size)

  /** What a Spark without the plug-in gives for the last batch, or for all so far. */
  def expected(whole: Boolean = false): Seq[String] =
    Job.collect(perBatch(streaming(Job.events(Job.plain.range(if (whole) 0 else ids._1, ids._2, 1, 3).toDF()))))

  /** What phost was asked about the last batch. */
  def question: Option[JsonNode] = phost.requests("Decide").find(_.get("batch").asInt == batches - 1).map(_.get("place"))

  def allowed: Seq[Seq[String]] = question.toList.flatMap(_.get("operators").asScala).map(_.get("allowed").asScala.map(_.asText).toList)

  /** What the plug-in says that the last batch ran as. */
  def ran: Seq[String] =
    LocalSpark.batchLines(s"tests/$name").filter(_.get("batch").asInt == batches - 1).flatMap(_.get("ran").asScala.map(_.asText))

  /** The nodes that `foreachBatch` executed last. */
  def nodes: Seq[SparkPlan] = flatMap(result.queryExecution.executedPlan)(Seq(_))

  /** The nodes that the stream itself executed last. */
  def streamNodes: Seq[SparkPlan] = {
    def call(target: AnyRef, method: String) = target.getClass.getMethod(method).invoke(target)
    flatMap(Seq("streamingQuery", "lastExecution", "executedPlan").foldLeft[AnyRef](query)(call).asInstanceOf[SparkPlan])(Seq(_))
  }

  def warnings: Seq[String] = LocalSpark.warnings(name)

  def assertQuiet(): Unit = assertEquals(Nil, warnings ++ LocalSpark.warnings("Spark goes on"))

  override def close(): Unit = {
    query.stop()
    phost.close()
  }
}

object Job {
  private val names = new AtomicInteger
  private lazy val plain: SparkSession = LocalSpark.session()

  private def events(ids: DataFrame): DataFrame =
    ids.selectExpr("id", "nullif(id * 7 % 53, 3) as user", "id % 11 as amount", "concat('page-', id % 4) as page")

  private def collect(frame: DataFrame): Seq[String] = frame.collect().map(_.toString).toList

  /** A table that Spark takes to be too large to broadcast, since it cannot tell how much a filter keeps. */
  def users(beside: DataFrame, kept: Int = 40): DataFrame =
    beside.sparkSession.range(0, 1400000, 1, 2).where(s"id < $kept").selectExpr("id as user", "concat('user-', id) as name")
}
