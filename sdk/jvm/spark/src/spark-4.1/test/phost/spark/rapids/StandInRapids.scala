package phost.spark.rapids

import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.execution.{ColumnarRule, SortExec, SparkPlan}
import org.apache.spark.sql.execution.adaptive.BroadcastQueryStageExec
import org.apache.spark.sql.execution.exchange.{BroadcastExchangeExec, ShuffleExchangeExec}
import org.apache.spark.sql.execution.joins.{BroadcastHashJoinExec, SortMergeJoinExec}

/** Plans as RAPIDS does, by the rules that docs/guides/spark.md lists, but runs Spark's own operators. */
final class StandInRapids extends (SparkSessionExtensions => Unit) {
  override def apply(extensions: SparkSessionExtensions): Unit = {
    extensions.injectColumnar(_ => new ColumnarOverrideRules)
    // Only the tags that this leaves tell a stage about the operators above it.
    extensions.injectQueryStagePrepRule { _ =>
      new Rule[SparkPlan] {
        override def apply(plan: SparkPlan): SparkPlan = {
          StandInRapids(plan)
          plan
        }
      }
    }
  }
}

final class ColumnarOverrideRules extends ColumnarRule {
  override def preColumnarTransitions: Rule[SparkPlan] = StandInRapids
}

object StandInRapids extends Rule[SparkPlan] {
  val Reasons: TreeNodeTag[Set[String]] = TreeNodeTag("rapids.gpu.supported")

  private def reasons(node: SparkPlan): Set[String] = node.getTagValue(Reasons).getOrElse(Set.empty)

  private def refuse(node: SparkPlan, why: String): Unit = node.setTagValue(Reasons, reasons(node) + why)

  private def taken(node: SparkPlan): Boolean = OnGpu.classes.contains(node.getClass) && reasons(node).isEmpty

  override def apply(plan: SparkPlan): SparkPlan = {
    plan.foreachUp {
      case join: BroadcastHashJoinExec =>
        join.children.foreach {
          case stage: BroadcastQueryStageExec if !stage.plan.isInstanceOf[OnGpu] => refuse(join, "its broadcast")
          case broadcast: BroadcastExchangeExec if !taken(broadcast) => refuse(join, "its broadcast")
          case broadcast: BroadcastExchangeExec if !taken(join) => refuse(broadcast, "its join")
          case _ =>
        }
      case join: SortMergeJoinExec if join.children.exists(c => c.isInstanceOf[SortExec] && !taken(c)) =>
        refuse(join, "its sort")
      case _ =>
    }
    refuseLoneShuffles(plan, parentTaken = false)
    convert(plan)
  }

  private def refuseLoneShuffles(node: SparkPlan, parentTaken: Boolean): Unit = {
    node.children.foreach(refuseLoneShuffles(_, taken(node)))
    val fed = node.children.exists(child => taken(child) || child.supportsColumnar)
    if (node.isInstanceOf[ShuffleExchangeExec] && !fed && (conf.adaptiveExecutionEnabled || !parentTaken)) {
      refuse(node, "its neighbours")
    }
  }

  private def convert(node: SparkPlan): SparkPlan = {
    val next = node.mapChildren(convert)
    if (taken(node)) OnGpu(next) else next
  }
}
