package phost.spark.planner

import scala.jdk.CollectionConverters._

import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan

import phost.client.Plan
import phost.spark.{Shape, Size}

/** The [[Operators]] of a logical plan, and what has been seen of their sizes. It is safe for concurrent use. */
private[planner] final class LogicalShape(val fingerprint: String, operators: Seq[Plan.Operator], edges: Seq[Plan.Edge])
    extends Shape {
  val observed = new Observed

  /** As of the last planning, since phost is asked before Spark has the next batch's plan. */
  @volatile var limits: Vector[Limits] = Vector.empty

  override def plan(size: Size): Plan = {
    val limited = operators.zip(limits).map { case (op, limit) =>
      new Plan.Operator(op.name, op.kind, Choice.all.filter(limit.allows(_, size)).map(_.name).asJava)
    }
    new Plan(Choice.all.map(_.device).asJava, limited.asJava, edges.asJava)
  }
}

private[planner] object LogicalShape {

  /** Each operator feeds the nearest one above it. The branches of a union are tied to the last. */
  def apply(fingerprint: String, nodes: Vector[LogicalPlan]): LogicalShape = {
    val names = nodes.indices.map(i => Shape.operatorName(fingerprint, nodes(i).nodeName, i))
    val edges = nodes.indices.init.map { i =>
      val above = nodes.indexWhere(_.exists(_ eq nodes(i)), i + 1)
      new Plan.Edge(names(i), if (above < 0) names.last else names(above), Mixed.asJava)
    }
    new LogicalShape(fingerprint, nodes.indices.map(i => new Plan.Operator(names(i), nodes(i).nodeName)), edges)
  }

  /** Adaptive execution is for a whole plan, and Spark's own choices need it. */
  private val Mixed = Choice.all.filter(_ != Choice.Spark).flatMap { choice =>
    Seq(new Plan.Transition(Choice.Spark.name, choice.name), new Plan.Transition(choice.name, Choice.Spark.name))
  }
}
