package phost.spark

import java.util.concurrent.atomic.AtomicInteger

import scala.collection.mutable
import scala.util.{Random, Using}

import com.fasterxml.jackson.databind.JsonNode
import org.apache.spark.sql.{DataFrame, Encoder, SparkSession}
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.streaming.runtime.MemoryStream
import org.apache.spark.sql.functions.{avg, col, collect_set, count_distinct, sort_array}

import phost.spark.accelerator.Nodes

/** What one query of a batch gave, and the plan that Spark executed for it. */
final case class Executed(rows: Seq[String], plan: SparkPlan) {
  def classes: Seq[String] = Nodes.executed(plan).map(_.getClass.getSimpleName)
}

/** A streaming query that runs each of `queries` inside `foreachBatch`, one batch at a time. */
final class Feed(spark: SparkSession, queries: (DataFrame => DataFrame)*) extends AutoCloseable {
  val name = s"feed-${Feed.names.incrementAndGet()}."
  val job = s"tests/$name"

  private implicit val encoder: Encoder[(Int, Int, Int)] = spark.implicits.newProductEncoder
  private val source = MemoryStream[(Int, Int, Int)](spark, 2)
  private val executed = mutable.Buffer.empty[Executed]
  private var fed = 0

  private val query = source
    .toDF()
    .toDF(Feed.columns: _*)
    .writeStream
    .queryName(name)
    .option("checkpointLocation", LocalSpark.folder().toString)
    .foreachBatch { (batch: DataFrame, _: Long) =>
      executed.clear()
      executed ++= queries.map(q => Feed.execute(q(batch))): Unit
    }
    .start()

  /** Returns once the plug-in has heard that the batch is over. */
  def next(): Seq[Executed] = {
    source.addData(Feed.rows(fed))
    query.processAllAvailable()
    // Spark posts a batch's progress before it finds that there is no more to do.
    LocalSpark.drainEvents(spark)
    fed += 1
    executed.toSeq
  }

  /** The log's lines about the last batch. */
  def lines: Seq[JsonNode] = LocalSpark.batchLines(job).filter(_.get("batch").asInt == fed - 1)

  def warnings: Seq[String] = LocalSpark.warnings(name)

  override def close(): Unit = query.stop()
}

object Feed {
  private val names = new AtomicInteger
  private val columns = Seq("vehicle", "segment", "speed")

  def rows(batch: Int): Seq[(Int, Int, Int)] = {
    val random = new Random(batch)
    Seq.fill(100 + batch)((random.nextInt(40), random.nextInt(8), random.nextInt(100)))
  }

  def execute(frame: DataFrame): Executed =
    Executed(frame.collect().map(_.toString).toSeq.sorted, frame.queryExecution.executedPlan)

  private lazy val plain = LocalSpark.session()

  def frame(spark: SparkSession, batch: Int): DataFrame =
    spark.createDataFrame(spark.sparkContext.parallelize(rows(batch), 2)).toDF(columns: _*)

  /** The result on a Spark with neither phost nor Comet. */
  def expected(query: DataFrame => DataFrame, batch: Int): Seq[String] = execute(query(frame(plain, batch))).rows

  val fast: DataFrame => DataFrame =
    _.filter(col("speed") > 50).select((col("vehicle") + col("segment")).as("sum"))

  val averages: DataFrame => DataFrame =
    _.filter(col("speed") > 5).groupBy("segment").agg(avg("speed").as("mean")).filter(col("mean") > 45)

  /** Comet and Spark lay out these partial aggregates differently. */
  val sets: DataFrame => DataFrame =
    _.groupBy("segment").agg(sort_array(collect_set("speed")), count_distinct(col("vehicle")))

  val pairs: DataFrame => DataFrame = batch => {
    val slow = batch.filter(col("speed") < 20).select(col("vehicle"), (col("segment") * 2).as("where"))
    batch.join(slow, "vehicle").select(col("vehicle"), col("where") + col("speed"))
  }

  /** What Comet makes of `averages` when there is no plug-in. */
  lazy val cometAlone: Seq[String] = Using.resource(new Feed(WithComet.alone(), averages))(_.next().head.classes)
}
