package phost.spark.planner

import scala.collection.concurrent.TrieMap

import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.execution.{InputAdapter, SortExec, SparkPlan, WholeStageCodegenExec}
import org.apache.spark.sql.execution.adaptive.{AQEShuffleReadExec, AdaptiveSparkPlanHelper, QueryStageExec}
import org.apache.spark.sql.execution.exchange.{BroadcastExchangeExec, Exchange, ShuffleExchangeExec}

/**
 * An input of a join that could be broadcast, if it is small.
 *
 * @param join its index among the operators
 * @param choice the one that broadcasts it
 */
private[planner] final case class Input(join: Int, choice: Choice, plan: LogicalPlan)

/** What an earlier batch shuffled for an input. The stamp is the input's then, and the width the greatest mean so far. */
private[planner] final case class Measured(bytes: Long, bytesPerRow: Double, stamp: Option[Stamp])

/** What a plan's earlier runs have shown of its sizes and its speed. It is safe for concurrent use. */
private[planner] final class Observed extends AdaptiveSparkPlanHelper {
  private val inputs = TrieMap.empty[(Int, Choice), Measured]

  /** The rows and seconds of the largest batch, or of a later one that took longer. */
  @volatile private var pace = (0L, Double.PositiveInfinity)

  def measured(input: Input): Option[Measured] = inputs.get(input.join -> input.choice)

  /** The largest batch that should run within that time, if any should. It takes all of the time to grow with the rows. */
  def mostRowsWithin(seconds: Double): Option[Long] = Some(pace).collect {
    case (rows, took) if took <= seconds => (math.max(rows, 1) * seconds / took).toLong
  }

  def ran(rows: Long, seconds: Double): Unit = if (rows >= pace._1 || seconds >= pace._2) pace = (rows, seconds)

  /** Takes the part of an executed plan that gave an input. */
  def measure(input: Input, executed: SparkPlan, stamp: => Option[Stamp], maxBytes: Long): Unit =
    exchangeOf(executed).foreach {
      case shuffle: ShuffleExchangeExec =>
        val (bytes, rows) = (shuffle.metrics("dataSize").value, shuffle.metrics("shuffleRecordsWritten").value)
        val widest = measured(input).fold(0.0)(_.bytesPerRow)
        if (rows > 0) inputs(input.join -> input.choice) = Measured(bytes, widest.max(bytes.toDouble / rows), stamp)
      // Rows that have grown wider must go through a shuffle, and be measured, before they are broadcast again.
      case broadcast =>
        if (broadcast.metrics("dataSize").value > maxBytes + Observed.LargestPage) inputs -= input.join -> input.choice
    }

  /** Adaptive execution may broadcast what it has shuffled, and then the shuffle is the better measure. */
  private def exchangeOf(input: SparkPlan): Option[Exchange] = input match {
    case shuffle: ShuffleExchangeExec => Some(shuffle)
    case broadcast: BroadcastExchangeExec => exchangeOf(broadcast.child).orElse(Some(broadcast))
    case _: QueryStageExec | _: AQEShuffleReadExec | _: SortExec | _: InputAdapter | _: WholeStageCodegenExec =>
      exchangeOf(allChildren(input).head)
    case _ => None
  }
}

private object Observed {

  /** A hash table's size includes the unused part of its last page. */
  private val LargestPage = 64L << 20
}
