package phost.spark.planner

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.adaptive.{AdaptiveSparkPlanExec, AdaptiveSparkPlanHelper, LogicalQueryStage}
import org.apache.spark.sql.execution.joins.BaseJoinExec
import org.apache.spark.sql.phost.Internals

import phost.spark.{Mark, MicroBatch, Queries, Query, Run, Shape}

/** A run whose joins and shuffles phost chooses. */
private[spark] final class PlannedRun private (
    val batch: MicroBatch,
    val shape: LogicalShape,
    val waitedNanos: Long,
    operators: Vector[LogicalPlan],
    choices: Vector[Choice],
    bounds: Bounds,
    maxBytes: Long)
    extends Run with AdaptiveSparkPlanHelper {

  /** Inside a write, this is all that can be had of the executed plan. */
  @volatile private var adaptive: Option[SparkPlan] = None

  override def finish(executed: SparkPlan, seconds: Double): Shape.Devices = {
    shape.observed.ran(batch.expectedRows, seconds)
    for (input <- Limits.inputs(operators); join <- find(adaptive.getOrElse(executed))(isJoin(_, input.join))) {
      val side = if (input.choice == Choice.BroadcastLeft) join.children.head else join.children.last
      shape.observed.measure(input, side, bounds.stamp(input.plan), maxBytes)
    }
    choices.map(_.name)
  }

  private def isJoin(node: SparkPlan, operator: Int): Boolean =
    node.isInstanceOf[BaseJoinExec] && node.logicalLink.flatMap(PlannedRun.stepOf).exists(_.operator == operator)
}

private[spark] object PlannedRun {
  private final class Step(run: Run, val operator: Int, val choice: Choice) extends Mark(run)

  private def stepOf(node: LogicalPlan): Option[Step] = Mark.of(node).collect { case step: Step => step }

  def choiceFor(node: LogicalPlan): Option[Choice] = stepOf(node).map(_.choice)

  /** Marks the operators of a plan with phost's choices, for which it may wait. Spark has cloned the plan to plan it. */
  def start(session: SparkSession, root: LogicalPlan, bySpark: LogicalPlan => SparkPlan): Unit =
    for ((query, batch) <- Queries.current(session) if query.settings.accelerator.isEmpty) query.trouble.guard(()) {
      val replanned = root.exists(node => node.isInstanceOf[LogicalQueryStage] || stepOf(node).nonEmpty)
      val operators = if (replanned) Vector.empty else Operators.of(root, bySpark)
      if (operators.nonEmpty) choose(session, query, batch, root, operators)
    }

  private def choose(session: SparkSession, query: Query, batch: MicroBatch, root: LogicalPlan, operators: Vector[LogicalPlan]): Unit = {
    // Which joins Spark would broadcast by itself depends on statistics, which may change.
    val fingerprint = Shape.fingerprint(root, root.map(node => if (operators.exists(_ eq node)) '1' else '0').mkString)
    val shape = query.shape(fingerprint)(LogicalShape(fingerprint, operators))
    val (bounds, maxBytes) = (new Bounds(root, query.stream), query.settings.maxBytes)
    val limits = Limits.of(operators, bounds, shape.observed, maxBytes, session.sparkContext)
    shape.limits = limits

    val (answer, waitedNanos) = query.placement(batch, shape)
    // Phost was told the limits of the batch before, and a table may have grown since.
    val choices = answer
      .map(_.map(Choice.named))
      .filter(_.zip(limits).forall { case (choice, limit) => limit.allows(choice, batch.size) })
      .getOrElse(operators.map(_ => Choice.Spark))
    val run = new PlannedRun(batch, shape, waitedNanos, operators, choices, bounds, maxBytes)
    for ((operator, i) <- operators.zipWithIndex) Mark.set(operator, new Step(run, i, choices(i)))
    Internals.enclosingWrite(session).foreach(batch.enclose(_, run))
  }

  /** Adaptive execution would plan again after each stage, which takes time and could undo the choices. It stays for Spark's own. */
  def withoutAdaptation(plan: SparkPlan): SparkPlan = plan.transformDown {
    case adaptive: AdaptiveSparkPlanExec if isSteered(adaptive.inputPlan) => adaptive.executedPlan
    case adaptive: AdaptiveSparkPlanExec =>
      Mark.runOf(adaptive.inputPlan).collect { case run: PlannedRun => run.adaptive = Some(adaptive) }
      adaptive
  }

  private def isSteered(plan: SparkPlan): Boolean =
    plan.exists(_.logicalLink.flatMap(choiceFor).exists(_ != Choice.Spark))
}
