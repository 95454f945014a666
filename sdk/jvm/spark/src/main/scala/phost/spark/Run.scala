package phost.spark

import org.apache.spark.sql.catalyst.trees.{TreeNode, TreeNodeTag}
import org.apache.spark.sql.execution.SparkPlan

/** One query of a batch, from planning to its end. */
private[spark] trait Run {
  def batch: MicroBatch
  def shape: Shape

  /** How long planning waited for phost. */
  def waitedNanos: Long

  /** Takes the plan that Spark has executed in that time, and returns where each operator ran. */
  def finish(executed: SparkPlan, seconds: Double): Shape.Devices
}

/** Ties a node of Spark's to a run. Tags travel to the executors with their nodes, and the run stays behind. */
private[spark] class Mark(@transient val run: Run) extends Serializable

private[spark] object Mark {
  private val Tag = TreeNodeTag[Mark]("phost.operator")

  def set(node: TreeNode[_], mark: Mark): Unit = node.setTagValue(Tag, mark)

  def of(node: TreeNode[_]): Option[Mark] = node.getTagValue(Tag)

  /** Finds the run that a plan, or a part or a new version of one, belongs to. */
  def runOf(plan: SparkPlan): Option[Run] =
    plan.flatMap(node => of(node).orElse(node.logicalLink.flatMap(of))).headOption.map(_.run)
}
