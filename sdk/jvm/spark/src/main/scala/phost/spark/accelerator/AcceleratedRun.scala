package phost.spark.accelerator

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.trees.TreeNode
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.adaptive.{AdaptiveSparkPlanExec, QueryStageExec}

import phost.spark.{Mark, MicroBatch, Queries, Run, Shape}

/**
 * A run beside an accelerator. It marks the plan's nodes with their operators, to know them again
 * after Spark and the accelerator have rewritten the plan.
 *
 * @param placed whether each operator is to be accelerated; none to leave the plan alone
 */
private[spark] final class AcceleratedRun(
    val batch: MicroBatch,
    val shape: PhysicalShape,
    placed: Option[Vector[Boolean]],
    val waitedNanos: Long)
    extends Run {
  import AcceleratedRun._

  private val accelerator = shape.accelerator
  private val rootHeld = shape.operators.last.inputs.exists(input => placed.exists(!_(input.from)))

  /** Marks the plan that the shape was made from, and the logical nodes that it came from. */
  private def mark(plan: SparkPlan): Unit =
    for ((node, i) <- Nodes.bottomUp(plan).zipWithIndex) {
      Mark.set(node, markFor(i))
      // Of the operators that one logical node became, the topmost is marked last, and stays.
      node.logicalLink.foreach(Mark.set(_, markFor(i)))
    }

  /**
   * Marks the nodes that adaptive execution has made anew from the logical plan. Those that the
   * first plan did not have, such as a late broadcast, go where their parent goes, and a new root
   * goes where the old one did.
   */
  private def markAgain(plan: SparkPlan): Unit = {
    def visit(node: SparkPlan, position: Int, parent: Option[Place], above: Option[LogicalPlan]): Unit = {
      val link = node.logicalLink.orElse(above)
      val own = if (!Nodes.isOperator(node)) parent else markOf(node).orElse {
        val operator =
          if (link.exists(l => !above.exists(_ eq l))) link.flatMap(placeOf).flatMap(_.operator)
          else parent.flatMap(_.operator).flatMap(shape.operators(_).inputs.lift(position)).map(_.from)
        val mark = operator
          .filter(shape.operators(_).kind == Nodes.kind(node))
          .fold(new Place(this, None, parent.fold(rootHeld)(_.held)))(markFor)
        Mark.set(node, mark)
        Some(mark)
      }
      for ((child, i) <- node.children.zipWithIndex) visit(child, i, own, link)
    }
    visit(plan, 0, None, None)
  }

  private def steer(plan: SparkPlan): SparkPlan =
    if (placed.isEmpty) plan
    else accelerator.hold(plan, node => Nodes.isOperator(node) && placeOf(node).exists(_.held))

  override def finish(executed: SparkPlan, seconds: Double): Shape.Devices = {
    val nodes = Nodes.executed(executed).filter(Nodes.isOperator)
    val found = nodes.flatMap(n => markOf(n).flatMap(_.operator).map(_ -> accelerator.accelerated(n))).toMap
    val replaced = nodes.filter(n => markOf(n).isEmpty && accelerator.accelerated(n)).map(Nodes.kind).toSet
    shape.operators.zipWithIndex.map { case (op, i) =>
      // Spark drops an operator whose input is empty or reused. It counts as where it was bound.
      shape.device(found.getOrElse(i, op.movable && (replaced(op.kind) || placed.forall(_(i)))))
    }
  }

  private def markFor(operator: Int): Place = new Place(this, Some(operator), placed.exists(!_(operator)))

  private def markOf(node: SparkPlan): Option[Place] = placeOf(accelerator.original(node))
}

private[spark] object AcceleratedRun {
  private final class Place(run: Run, val operator: Option[Int], val held: Boolean) extends Mark(run)

  private def placeOf(node: TreeNode[_]): Option[Place] = Mark.of(node).collect { case place: Place => place }

  /** Takes any plan that is about to reach the accelerator, and may wait for phost's answer. */
  def place(session: SparkSession, plan: SparkPlan): SparkPlan =
    if (plan.exists(_.isInstanceOf[AdaptiveSparkPlanExec])) plan
    else Mark.runOf(plan) match {
      case Some(run: AcceleratedRun) =>
        run.markAgain(plan)
        run.steer(plan)
      case None if !plan.exists(_.isInstanceOf[QueryStageExec]) => start(session, plan).getOrElse(plan)
      case _ => plan
    }

  private def start(session: SparkSession, plan: SparkPlan): Option[SparkPlan] =
    for ((query, batch) <- Queries.current(session); accelerator <- query.settings.accelerator)
      yield query.trouble.guard(plan) {
        if (plan.exists(accelerator.accelerated)) {
          throw new IllegalArgumentException("list phost.spark.Extension first in spark.sql.extensions")
        }
        val fingerprint = Shape.fingerprint(plan)
        val shape = query.shape(fingerprint)(PhysicalShape(plan, fingerprint, accelerator))
        val (devices, waitedNanos) = query.placement(batch, shape)
        val run = new AcceleratedRun(batch, shape, devices.map(_.map(_ == accelerator.device.name)), waitedNanos)
        run.mark(plan)
        run.steer(plan)
      }
}
