package phost.spark.planner

import org.apache.spark.SparkContext
import org.apache.spark.sql.catalyst.optimizer.JoinSelectionHelper
import org.apache.spark.sql.catalyst.plans.logical.{Join, LogicalPlan}

import phost.spark.Size

/** The largest batch for which each of an operator's choices is safe. One that is left out never is. */
private[planner] final case class Limits(mostRows: Map[Choice, Long]) {
  def allows(choice: Choice, size: Size): Boolean =
    mostRows.get(choice).exists(most => most == Limits.AnySize || size.exact && size.distance <= most)
}

private[planner] object Limits extends JoinSelectionHelper {
  val AnySize: Long = Long.MaxValue

  /** A task that may spill gets this many times the bytes of a broadcast. */
  private val SpillFactor = 8

  /** A broadcast that outlasts Spark's timeout fails the query, so a whole run must be this many times quicker. */
  private val TimeoutFactor = 4.0

  def inputs(operators: Vector[LogicalPlan]): Seq[Input] = operators.zipWithIndex.flatMap {
    // A threshold below zero is how a user forbids broadcasts.
    case (join: Join, i) if join.conf.autoBroadcastJoinThreshold >= 0 =>
      Seq(Input(i, Choice.BroadcastLeft, join.left)).filter(_ => canBuildBroadcastLeft(join.joinType)) ++
        Seq(Input(i, Choice.BroadcastRight, join.right)).filter(_ => canBuildBroadcastRight(join.joinType))
    case _ => Nil
  }

  def of(operators: Vector[LogicalPlan], bounds: Bounds, observed: Observed, maxBytes: Long, context: SparkContext): Vector[Limits] = {
    val quick = observed.mostRowsWithin(operators.head.conf.broadcastTimeout / TimeoutFactor)
    val broadcasts = for {
      input <- inputs(operators)
      fitting <- bounds.hashTable(input.plan, observed.measured(input)).flatMap(_.mostRows(maxBytes))
      inTime <- quick
      // The time of an input that does not depend on the batch does not grow with it.
    } yield (input, if (fitting == AnySize) AnySize else fitting.min(inTime))

    operators.zipWithIndex.map { case (operator, i) =>
      val read = bounds.bytesRead(operator)
      val perCore = read match {
        case Some(bytes) => bytes.mostRows(SpillFactor * maxBytes * context.defaultParallelism)
        // Spark adds executors when tasks queue, which a task for each core never does.
        case None => Some(AnySize).filterNot(_ => operator.conf.getConfString("spark.dynamicAllocation.enabled", "false").toBoolean)
      }
      val shuffles = Map(Choice.Spark -> Some(AnySize), Choice.PerCore -> perCore, Choice.OneTask -> read.flatMap(_.mostRows(maxBytes)))
      Limits(
        shuffles.collect { case (choice, Some(rows)) => (choice: Choice) -> rows } ++
          broadcasts.collect { case (input, rows) if input.join == i => input.choice -> rows })
    }
  }
}
