package phost.spark.accelerator

import org.apache.spark.sql.catalyst.expressions.aggregate.{Partial, PartialMerge, TypedImperativeAggregate}
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.execution.{SortExec, SparkPlan}
import org.apache.spark.sql.execution.aggregate.{BaseAggregateExec, SortAggregateExec}
import org.apache.spark.sql.execution.datasources.WriteFilesExec
import org.apache.spark.sql.execution.exchange.{BroadcastExchangeExec, ShuffleExchangeExec}
import org.apache.spark.sql.execution.joins.SortMergeJoinExec
import org.apache.spark.sql.internal.SQLConf

import phost.client.Plan.Device

/**
 * RAPIDS takes every operator that it can, unless a tag gives a reason not to. Its classes are
 * known only by name, since it loads them itself, for the version of Spark that it finds.
 */
private[spark] final class Rapids extends Accelerator {
  override val host: Device = new Device("cpu", "cpu")
  override val device: Device =
    new Device("gpu", "gpu", SQLConf.get.getConfString("spark.phost.card", "").trim)

  private val Reasons = TreeNodeTag[Set[String]]("rapids.gpu.supported")
  private val Position = TreeNodeTag[Int]("phost.rapids.position")

  /** Lets RAPIDS convert a copy, since what it takes depends on types, expressions and settings. */
  override def survey(plan: SparkPlan): Survey = {
    val rapids = plan.session.sessionState.columnarRules
      .find(_.getClass.getSimpleName == "ColumnarOverrideRules")
      .getOrElse(throw new IllegalArgumentException(
        "spark.phost.binding is rapids, but RAPIDS is not loaded; add com.nvidia.spark.SQLPlugin to spark.plugins"))
    val nodes = Nodes.bottomUp(plan)
    val copy = plan.clone()
    for ((node, i) <- Nodes.bottomUp(copy).zipWithIndex) node.setTagValue(Position, i)
    // A replacement keeps no tags, so look for what stayed.
    val stayed = Nodes
      .bottomUp(rapids.preColumnarTransitions(copy))
      .filterNot(accelerated)
      .flatMap(_.getTagValue(Position))
      .map(nodes)
    val adaptive = plan.conf.adaptiveExecutionEnabled

    new Survey {
      override def movable(node: SparkPlan): Boolean = !stayed.exists(_ eq node)

      // Rows can cross either way. These are the pairs that RAPIDS would overrule.
      override def allows(child: SparkPlan, from: Boolean, parent: SparkPlan, to: Boolean): Boolean =
        (child, parent) match {
          case _ if !from && !to => true
          case _ if emitsOpaqueBuffers(child) => from == movable(child) && to == movable(parent)
          case (_: BroadcastExchangeExec | _: WriteFilesExec, _) => from == to
          case (_: SortExec, _: SortMergeJoinExec | _: SortAggregateExec) => from
          case (_, _: ShuffleExchangeExec) if adaptive => from || child.supportsColumnar
          case _ => true
        }
    }
  }

  /** Such buffers, as of collect_list, differ between the devices, and not all can be converted. */
  private def emitsOpaqueBuffers(node: SparkPlan): Boolean = node match {
    case aggregate: BaseAggregateExec =>
      aggregate.aggregateExpressions.exists { e =>
        (e.mode == Partial || e.mode == PartialMerge) && e.aggregateFunction.isInstanceOf[TypedImperativeAggregate[_]]
      }
    case _: ShuffleExchangeExec | _: SortExec => node.children.exists(emitsOpaqueBuffers)
    case _ => false
  }

  /** Keeps the reasons that RAPIDS has noted, which carry its own choices from stage to stage. */
  override def hold(plan: SparkPlan, held: SparkPlan => Boolean): SparkPlan = {
    for (node <- Nodes.bottomUp(plan) if held(node) && !accelerated(node)) {
      node.setTagValue(Reasons, node.getTagValue(Reasons).getOrElse(Set.empty) + "phost placed it on the CPU")
    }
    plan
  }

  override def accelerated(node: SparkPlan): Boolean = node.getClass.getSimpleName.startsWith("Gpu")
}
