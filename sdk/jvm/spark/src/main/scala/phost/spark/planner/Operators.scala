package phost.spark.planner

import org.apache.spark.sql.catalyst.expressions.SubqueryExpression
import org.apache.spark.sql.catalyst.expressions.aggregate.{CollectList, First, Last}
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.datasources.LogicalRelation
import org.apache.spark.sql.execution.joins.{BroadcastHashJoinExec, BroadcastNestedLoopJoinExec, SortMergeJoinExec}
import org.apache.spark.sql.internal.SQLConf

/** Finds the operators of a logical plan that phost may plan. */
private[planner] object Operators {

  /**
   * Returns them with each after its inputs. It returns none if any part of the plan should be left to Spark.
   *
   * @param bySpark how Spark would plan an operator
   */
  def of(root: LogicalPlan, bySpark: LogicalPlan => SparkPlan): Vector[LogicalPlan] = {
    var found = Vector.empty[LogicalPlan]
    var hasOtherJoin = false
    root.foreachUp {
      case join: Join if join.left.isStreaming && join.right.isStreaming => // it has state
      case join: Join =>
        bySpark(join) match {
          case _: SortMergeJoinExec if join.hint == JoinHint.NONE => found :+= join
          // It keeps its other input in order, as a user may expect.
          case _: BroadcastHashJoinExec | _: BroadcastNestedLoopJoinExec =>
          // The user has asked for a shuffle, or a hash table must fit in memory for each partition.
          case _ => hasOtherJoin = true
        }
      case node if node.isStreaming => // it has state, or else no shuffle
      case node @ (_: Aggregate | _: Window | _: WindowGroupLimit | _: MapGroups | _: FlatMapGroupsInPandas) => found :+= node
      // Spark does not shuffle to sort under a limit.
      case sort: Sort if sort.global && !root.exists(_.isInstanceOf[LocalLimit]) => found :+= sort
      case _ =>
    }
    def followsAChoice(node: LogicalPlan) = node.children.exists(_.exists(below => found.exists(_ eq below)))
    def unsafe(node: LogicalPlan) = isSparksToPlan(node) || dependsOnOrder(node) && followsAChoice(node)
    if (found.isEmpty || hasOtherJoin || root.exists(unsafe) || found.exists(_.exists(isPartitionedByUser))) Vector.empty else found
  }

  /** Spark promises no order after a shuffle. But it does give one to small batches, and jobs come to rely on that. */
  private def dependsOnOrder(node: LogicalPlan): Boolean = node match {
    case LocalLimit(_, _: Sort | Project(_, _: Sort)) => false
    case _: LocalLimit | _: Offset | _: Tail | _: MapGroups | _: FlatMapGroupsInPandas => true
    case _: Aggregate => node.expressions.exists(_.exists(e => e.isInstanceOf[First] || e.isInstanceOf[Last] || e.isInstanceOf[CollectList]))
    case _ => false
  }

  /** Spark may need no shuffle after these, which is what their user meant. */
  private def isPartitionedByUser(node: LogicalPlan): Boolean = node match {
    case _: RepartitionByExpression => true
    case table: LogicalRelation => table.catalogTable.exists(_.bucketSpec.nonEmpty)
    case _ => false
  }

  private def isSparksToPlan(node: LogicalPlan): Boolean = node match {
    // These count on adaptive execution to size their partitions.
    case _: RebalancePartitions => true
    case repartition: RepartitionByExpression if repartition.optNumPartitions.isEmpty => true
    // Its rows depend on how its input is partitioned, as do those of rand() and the like.
    case _: Sample => true
    // State from before Spark 3.3 is partitioned as whichever join came before it.
    case _ if node.isStreaming && !node.conf.getConf(SQLConf.STATEFUL_OPERATOR_USE_STRICT_DISTRIBUTION) => true
    // A subquery is planned for adaptive execution, along with its plan.
    case _ => node.expressions.exists(e => !e.deterministic || SubqueryExpression.hasSubquery(e))
  }
}
