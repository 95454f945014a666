package phost.spark.accelerator

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, SortOrder}
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.execution.{LeafExecNode, SparkPlan, UnaryExecNode}

/**
 * A node that no accelerator knows, and so will not convert across. Fences are put up just before
 * its rules and taken down just after, so Spark's own rules never meet one.
 */
private[spark] sealed trait Fence extends SparkPlan {
  def inner: SparkPlan

  override def output: Seq[Attribute] = inner.output
  override def outputPartitioning: Partitioning = inner.outputPartitioning
  override def outputOrdering: Seq[SortOrder] = inner.outputOrdering
  override protected def doExecute(): RDD[InternalRow] = inner.execute()
}

private[spark] object Fence {

  /** Parts a node from its parent. */
  final case class Above(child: SparkPlan) extends UnaryExecNode with Fence {
    override def inner: SparkPlan = child
    override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = Above(newChild)
  }

  /** Hides a leaf. */
  final case class Around(inner: SparkPlan) extends LeafExecNode with Fence

  def removeAll(plan: SparkPlan): SparkPlan = plan match {
    case fence: Fence => removeAll(fence.inner)
    case _ => plan.mapChildren(removeAll)
  }
}
