package phost.spark.accelerator

import org.apache.comet.rules.{CometExecRule, CometRule}
import org.apache.spark.sql.catalyst.expressions.aggregate.{Partial, PartialMerge}
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.comet._
import org.apache.spark.sql.comet.execution.shuffle.CometShuffleExchangeExec
import org.apache.spark.sql.execution.{SortExec, SparkPlan}
import org.apache.spark.sql.execution.adaptive.BroadcastQueryStageExec
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec
import org.apache.spark.sql.execution.exchange.{BroadcastExchangeLike, ShuffleExchangeExec}

import phost.client.Plan.Device

/**
 * Comet has no switch for one operator. But it converts one only if its children are native, so a
 * fence beneath an operator keeps it on the JVM.
 */
private[spark] final class Comet extends Accelerator {
  override val host: Device = new Device("jvm", "cpu")
  override val device: Device = new Device("native", "native")

  private val Position = TreeNodeTag[Int]("phost.comet.position")

  /** Lets Comet convert a copy, since what it takes depends on types, expressions and settings. */
  override def survey(plan: SparkPlan): Survey = {
    val nodes = Nodes.bottomUp(plan)
    val copy = plan.clone()
    for ((node, i) <- Nodes.bottomUp(copy).zipWithIndex) node.setTagValue(Position, i)
    val converted = Nodes.bottomUp(CometRule(plan.session).apply(copy))
    def among(found: Seq[SparkPlan]): SparkPlan => Boolean = {
      val same = found.flatMap(_.getTagValue(Position)).map(nodes)
      node => same.exists(_ eq node)
    }
    val native = among(converted.filter(n => Nodes.isOperator(n) && accelerated(n)).map(original))
    val bridged = among(converted.collect { case bridge: CometSparkToColumnarExec => bridge.child })

    new Survey {
      override def movable(node: SparkPlan): Boolean = native(node)

      override def allows(child: SparkPlan, from: Boolean, parent: SparkPlan, to: Boolean): Boolean =
        if (!from && !to) true
        // The two engines lay out some partial aggregates differently, so mix them only as Comet does.
        else if (emitsPartialAggregates(child)) from == native(child) && to == native(parent)
        else if (child.isInstanceOf[BroadcastExchangeLike]) from == to
        else if (from) true
        else bridged(child) || parent.isInstanceOf[ShuffleExchangeExec] && !nativeScan(child)

      private def nativeScan(node: SparkPlan): Boolean = node.children.isEmpty && native(node)
    }
  }

  private def emitsPartialAggregates(node: SparkPlan): Boolean = node match {
    case aggregate: BaseAggregateExec =>
      aggregate.aggregateExpressions.exists(e => e.mode == Partial || e.mode == PartialMerge)
    case _: ShuffleExchangeExec | _: SortExec => node.children.exists(emitsPartialAggregates)
    case _ => false
  }

  override def hold(plan: SparkPlan, held: SparkPlan => Boolean): SparkPlan = {
    // A scan that feeds a native operator stays in sight, for Comet to bridge.
    def fenced(node: SparkPlan, parentHeld: Boolean): SparkPlan = node match {
      case _ if !held(node) || accelerated(node) => node.mapChildren(fenced(_, parentHeld = false))
      case _ if node.children.isEmpty => if (parentHeld) Fence.Around(node) else node
      case _ =>
        if (node.isInstanceOf[ShuffleExchangeExec]) {
          node.setTagValue(CometExecRule.SKIP_COMET_SHUFFLE_TAG, ())
        }
        node.mapChildren {
          // A broadcast follows its join, which the fence on its other side holds.
          case child @ (_: BroadcastExchangeLike | _: BroadcastQueryStageExec) =>
            fenced(child, parentHeld = true)
          case child => Fence.Above(fenced(child, parentHeld = true))
        }
    }
    fenced(plan, parentHeld = true)
  }

  override def accelerated(node: SparkPlan): Boolean = node.isInstanceOf[CometPlan]

  override def original(node: SparkPlan): SparkPlan = node match {
    case exec: CometExec => Option(exec.originalPlan).getOrElse(node)
    case shuffle: CometShuffleExchangeExec => shuffle.originalPlan
    case broadcast: CometBroadcastExchangeExec => broadcast.originalPlan
    case _ => node
  }
}
