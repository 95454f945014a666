package phost.spark.planner

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.plans.physical.{AllTuples, ClusteredDistribution, OrderedDistribution}
import org.apache.spark.sql.execution.{SortExec, SparkPlan, SparkStrategy}
import org.apache.spark.sql.execution.exchange.{REPARTITION_BY_NUM, ShuffleExchangeExec}

import phost.spark.Trouble

/**
 * Asks phost when Spark begins to plan a query, and then plans each operator as chosen.
 *
 * It acts before Spark checks what each operator requires of its input. A later rewrite would be unsafe, since by
 * then Spark has dropped the sorts and repartitions that its own plan made needless.
 */
private[spark] final class Strategy(session: SparkSession, trouble: Trouble) extends SparkStrategy {

  override def apply(plan: LogicalPlan): Seq[SparkPlan] = trouble.guard(Seq.empty[SparkPlan]) {
    plan match {
      case ReturnAnswer(root) =>
        PlannedRun.start(session, root, bySpark)
        Nil
      case _ => PlannedRun.choiceFor(plan).filter(_ != Choice.Spark).map(steer(plan, _)).toList
    }
  }

  /** Plans one operator, and leaves its inputs for later. */
  private def bySpark(node: LogicalPlan): SparkPlan =
    session.sessionState.planner.strategies.iterator.filterNot(_.isInstanceOf[Strategy]).flatMap(_(node)).next()

  private def steer(node: LogicalPlan, choice: Choice): SparkPlan = {
    def hint(strategy: JoinStrategyHint) = Some(HintInfo(Some(strategy)))
    (node, choice) match {
      case (join: Join, Choice.BroadcastLeft) => bySpark(join.copy(hint = JoinHint(hint(BROADCAST), None)))
      case (join: Join, Choice.BroadcastRight) => bySpark(join.copy(hint = JoinHint(None, hint(BROADCAST))))
      case _ => bySpark(node).transformUp { case part => distribute(part, choice) }
    }
  }

  /** Gives an operator its inputs as it requires them, so that Spark adds no shuffle of its own. */
  private def distribute(node: SparkPlan, choice: Choice): SparkPlan =
    node.withNewChildren(node.children.zip(node.requiredChildDistribution.zip(node.requiredChildOrdering)).map {
      case (child, (required @ (AllTuples | _: ClusteredDistribution | _: OrderedDistribution), order)) =>
        val cores = required.requiredNumPartitions.getOrElse(session.sparkContext.defaultParallelism)
        val moved =
          if (choice == Choice.OneTask) OneTaskExec(required.createPartitioning(1), child)
          // Spark drops a shuffle of this origin if its input is partitioned so already.
          else ShuffleExchangeExec(required.createPartitioning(cores), child, REPARTITION_BY_NUM)
        // Spark would widen a shuffle that feeds a join directly, but it respects one beneath a sort.
        if (order.isEmpty) moved else SortExec(order, global = false, moved)
      case (child, _) => child
    })
}
