package phost.spark.rapids

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, Expression, NamedExpression, SortOrder}
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression
import org.apache.spark.sql.catalyst.optimizer.BuildSide
import org.apache.spark.sql.catalyst.plans.JoinType
import org.apache.spark.sql.catalyst.plans.physical.{BroadcastMode, Partitioning}
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.aggregate.{HashAggregateExec, ObjectHashAggregateExec}
import org.apache.spark.sql.execution.exchange.{BroadcastExchangeExec, ShuffleExchangeExec, ShuffleOrigin}
import org.apache.spark.sql.execution.joins.{BroadcastHashJoinExec, SortMergeJoinExec}

/** Spark's own operator under a GPU's name. It must not equal the plain one, or Spark would keep that. */
trait OnGpu extends SparkPlan {
  override def canEqual(other: Any): Boolean = other.isInstanceOf[OnGpu]
  override def equals(other: Any): Boolean = other.asInstanceOf[AnyRef] eq this
  override def hashCode: Int = System.identityHashCode(this)
}

object OnGpu {
  val classes: Map[Class[_], Class[_]] = Seq(
    classOf[GpuProjectExec],
    classOf[GpuFilterExec],
    classOf[GpuSortExec],
    classOf[GpuHashAggregateExec],
    classOf[GpuObjectHashAggregateExec],
    classOf[GpuShuffleExchangeExec],
    classOf[GpuBroadcastExchangeExec],
    classOf[GpuSortMergeJoinExec]).map(c => (c.getSuperclass: Class[_]) -> (c: Class[_])).toMap[Class[_], Class[_]]
    .updated(classOf[BroadcastHashJoinExec], classOf[GpuBroadcastHashJoinExec])

  /** Like RAPIDS, it gives the replacement none of the node's tags. */
  def apply[P <: SparkPlan](node: P): P =
    classes(node.getClass).getConstructors.head.newInstance(node.productIterator.toSeq: _*).asInstanceOf[P]
}

class GpuProjectExec(a: Seq[NamedExpression], b: SparkPlan) extends ProjectExec(a, b) with OnGpu {
  override def withNewChildInternal(child: SparkPlan): ProjectExec = OnGpu(copy(child = child))
}

class GpuFilterExec(a: Expression, b: SparkPlan) extends FilterExec(a, b) with OnGpu {
  override def withNewChildInternal(child: SparkPlan): FilterExec = OnGpu(copy(child = child))
}

class GpuSortExec(a: Seq[SortOrder], b: Boolean, c: SparkPlan, d: Int) extends SortExec(a, b, c, d) with OnGpu {
  override def withNewChildInternal(child: SparkPlan): SortExec = OnGpu(copy(child = child))
}

class GpuHashAggregateExec(
    a: Option[Seq[Expression]], b: Boolean, c: Option[Int], d: Seq[NamedExpression], e: Seq[AggregateExpression],
    f: Seq[Attribute], g: Int, h: Seq[NamedExpression], i: SparkPlan)
    extends HashAggregateExec(a, b, c, d, e, f, g, h, i) with OnGpu {
  override def withNewChildInternal(child: SparkPlan): HashAggregateExec = OnGpu(copy(child = child))
}

class GpuObjectHashAggregateExec(
    a: Option[Seq[Expression]], b: Boolean, c: Option[Int], d: Seq[NamedExpression], e: Seq[AggregateExpression],
    f: Seq[Attribute], g: Int, h: Seq[NamedExpression], i: SparkPlan)
    extends ObjectHashAggregateExec(a, b, c, d, e, f, g, h, i) with OnGpu {
  override def withNewChildInternal(child: SparkPlan): ObjectHashAggregateExec = OnGpu(copy(child = child))
}

class GpuShuffleExchangeExec(a: Partitioning, b: SparkPlan, c: ShuffleOrigin, d: Option[Long])
    extends ShuffleExchangeExec(a, b, c, d) with OnGpu {
  override def withNewChildInternal(child: SparkPlan): ShuffleExchangeExec = OnGpu(copy(child = child))
}

class GpuBroadcastExchangeExec(a: BroadcastMode, b: SparkPlan) extends BroadcastExchangeExec(a, b) with OnGpu {
  override def withNewChildInternal(child: SparkPlan): BroadcastExchangeExec = OnGpu(copy(child = child))
}

/** Spark's class cannot be extended, so this one makes it when it runs. */
case class GpuBroadcastHashJoinExec(
    leftKeys: Seq[Expression], rightKeys: Seq[Expression], joinType: JoinType, side: BuildSide,
    condition: Option[Expression], left: SparkPlan, right: SparkPlan, nullAware: Boolean)
    extends BinaryExecNode with OnGpu {
  private def plain = BroadcastHashJoinExec(leftKeys, rightKeys, joinType, side, condition, left, right, nullAware)

  override def output: Seq[Attribute] = plain.output
  override def outputPartitioning: Partitioning = plain.outputPartitioning
  override def doExecute(): RDD[InternalRow] = plain.execute()
  override def withNewChildrenInternal(newLeft: SparkPlan, newRight: SparkPlan): SparkPlan =
    copy(left = newLeft, right = newRight)
}

class GpuSortMergeJoinExec(
    a: Seq[Expression], b: Seq[Expression], c: JoinType, d: Option[Expression], e: SparkPlan, f: SparkPlan, g: Boolean)
    extends SortMergeJoinExec(a, b, c, d, e, f, g) with OnGpu {
  override def withNewChildrenInternal(left: SparkPlan, right: SparkPlan): SortMergeJoinExec =
    OnGpu(copy(left = left, right = right))
}
