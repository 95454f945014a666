package phost.spark

import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.execution.SparkPlan

/**
 * One query of a batch, from planning to its end. It marks the plan's nodes with their operators,
 * to know them again after Spark and the accelerator have rewritten the plan.
 *
 * @param placed whether each operator is to be accelerated; none to leave the plan alone
 */
private[spark] final class Run(
    val batch: MicroBatch,
    val shape: Shape,
    val placed: Option[Vector[Boolean]],
    val waitedNanos: Long) {
  import Run._

  private val binding = shape.binding
  private val rootHeld = shape.operators.last.inputs.exists(input => placed.exists(!_(input.from)))

  /** Marks the plan that the shape was made from, and the logical nodes that it came from. */
  def mark(plan: SparkPlan): Unit =
    for ((node, i) <- Nodes.bottomUp(plan).zipWithIndex) {
      node.setTagValue(Tag, markFor(i))
      // Of the operators that one logical node became, the topmost is marked last, and stays.
      node.logicalLink.foreach(_.setTagValue(Tag, markFor(i)))
    }

  /**
   * Marks the nodes that adaptive execution has made anew from the logical plan. Those that the
   * first plan did not have, such as a late broadcast, go where their parent goes, and a new root
   * goes where the old one did.
   */
  def markAgain(plan: SparkPlan): Unit = {
    def visit(node: SparkPlan, position: Int, parent: Option[Mark], above: Option[LogicalPlan]): Unit = {
      val link = node.logicalLink.orElse(above)
      val own = if (!Nodes.isOperator(node)) parent else markOf(node).orElse {
        val operator =
          if (link.exists(l => !above.exists(_ eq l))) link.flatMap(_.getTagValue(Tag)).flatMap(_.operator)
          else parent.flatMap(_.operator).flatMap(shape.operators(_).inputs.lift(position)).map(_.from)
        val mark = operator
          .filter(shape.operators(_).kind == Nodes.kind(node))
          .fold(new Mark(this, None, parent.fold(rootHeld)(_.held)))(markFor)
        node.setTagValue(Tag, mark)
        Some(mark)
      }
      for ((child, i) <- node.children.zipWithIndex) visit(child, i, own, link)
    }
    visit(plan, 0, None, None)
  }

  def steer(plan: SparkPlan): SparkPlan =
    if (placed.isEmpty) plan
    else binding.hold(plan, node => Nodes.isOperator(node) && node.getTagValue(Tag).exists(_.held))

  /** Returns whether each operator ran on the accelerator. */
  def ran(executed: SparkPlan): Vector[Boolean] = {
    val nodes = Nodes.executed(executed).filter(Nodes.isOperator)
    val found = nodes.flatMap(n => markOf(n).flatMap(_.operator).map(_ -> binding.accelerated(n))).toMap
    val replaced = nodes.filter(n => markOf(n).isEmpty && binding.accelerated(n)).map(Nodes.kind).toSet
    shape.operators.zipWithIndex.map { case (op, i) =>
      // Spark drops an operator whose input is empty or reused. It counts as where it was bound.
      found.getOrElse(i, op.movable && (replaced(op.kind) || placed.forall(_(i))))
    }
  }

  private def markFor(operator: Int): Mark = new Mark(this, Some(operator), placed.exists(!_(operator)))

  private def markOf(node: SparkPlan): Option[Mark] = binding.original(node).getTagValue(Tag)
}

private[spark] object Run {

  /** Tags travel to the executors with their nodes, and the run stays behind. */
  private final class Mark(@transient val run: Run, val operator: Option[Int], val held: Boolean)
      extends Serializable

  private val Tag = TreeNodeTag[Mark]("phost.operator")

  /** Finds the run that a plan, or a part or a new version of one, belongs to. */
  def of(plan: SparkPlan): Option[Run] =
    plan
      .flatMap(node => node.getTagValue(Tag).orElse(node.logicalLink.flatMap(_.getTagValue(Tag))))
      .headOption
      .map(_.run)
}
