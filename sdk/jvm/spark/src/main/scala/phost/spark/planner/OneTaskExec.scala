package phost.spark.planner

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.execution.{SparkPlan, UnaryExecNode}

/**
 * Puts all rows in one partition, with no shuffle. Spark's `CoalesceExec` does that too, but Spark shuffles its
 * output again before a join, unless statistics say that it is small.
 *
 * @param outputPartitioning any that has one partition
 */
private[spark] final case class OneTaskExec(override val outputPartitioning: Partitioning, child: SparkPlan)
    extends UnaryExecNode {
  override def output: Seq[Attribute] = child.output

  override protected def doExecute(): RDD[InternalRow] = {
    val rows = child.execute()
    // An aggregate with no keys owes a row even if there is no input.
    if (rows.getNumPartitions == 0) sparkContext.parallelize(Seq.empty[InternalRow], 1) else rows.coalesce(1)
  }

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(child = newChild)
}
