package phost.spark.accelerator

import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.{AQEShuffleReadExec, AdaptiveSparkPlanExec, QueryStageExec}
import org.apache.spark.sql.execution.command.DataWritingCommandExec
import org.apache.spark.sql.execution.datasources.v2.V2TableWriteExec
import org.apache.spark.sql.execution.exchange.ReusedExchangeExec

/** Reads Spark's plans as operators. */
private[spark] object Nodes {
  val Sink = "Sink"

  private val kinds = Seq("Project", "Filter", "Exchange", "Aggregate", "Join", "Sort")

  /** Goes by the class's name, so an accelerator's node has the kind of the one it replaced. */
  def kind(node: SparkPlan): String = node match {
    case _: V2TableWriteExec | _: DataWritingCommandExec => Sink
    case _ if node.children.isEmpty => "Scan"
    case _: TakeOrderedAndProjectExec => "TakeOrdered"
    case _ =>
      val name = node.getClass.getSimpleName
      kinds.find(name.contains).getOrElse(name.stripSuffix("Exec"))
  }

  /** False for the wrappers and conversions that Spark adds as it prepares and runs a plan. */
  def isOperator(node: SparkPlan): Boolean = node match {
    case _: WholeStageCodegenExec | _: InputAdapter | _: ColumnarToRowTransition |
        _: RowToColumnarTransition | _: AdaptiveSparkPlanExec | _: QueryStageExec |
        _: AQEShuffleReadExec | _: ReusedExchangeExec =>
      false
    case _ => true
  }

  /** Returns every node of an executed plan, with those inside its adaptive stages. */
  def executed(plan: SparkPlan): Seq[SparkPlan] = plan.flatMap {
    case adaptive: AdaptiveSparkPlanExec => executed(adaptive.executedPlan)
    case stage: QueryStageExec => executed(stage.plan)
    case node => Seq(node)
  }

  /** Returns the nodes with each after its children. */
  def bottomUp(plan: SparkPlan): Vector[SparkPlan] = {
    val nodes = Vector.newBuilder[SparkPlan]
    plan.foreachUp(nodes += _)
    nodes.result()
  }
}
