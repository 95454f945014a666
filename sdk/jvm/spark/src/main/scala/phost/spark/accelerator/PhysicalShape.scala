package phost.spark.accelerator

import java.util.IdentityHashMap

import scala.jdk.CollectionConverters._

import org.apache.spark.sql.execution.SparkPlan

import phost.client.Plan
import phost.spark.{Shape, Size}

/** A physical plan. Operators are numbered as in [[Nodes.bottomUp]], and the last is a sink. */
private[spark] final class PhysicalShape(
    val fingerprint: String,
    val accelerator: Accelerator,
    val operators: Vector[PhysicalShape.Operator])
    extends Shape {

  private val atAnySize = new Plan(
    Seq(accelerator.host, accelerator.device).asJava,
    operators.map { op =>
      val allowed = if (op.movable) Nil else Seq(accelerator.host.name)
      new Plan.Operator(op.name, op.kind, allowed.asJava)
    }.asJava,
    (for (op <- operators; input <- op.inputs) yield {
      val forbidden = input.forbidden.map { case (a, b) => new Plan.Transition(device(a), device(b)) }
      new Plan.Edge(operators(input.from).name, op.name, forbidden.asJava)
    }).asJava)

  override def plan(size: Size): Plan = atAnySize

  def device(accelerated: Boolean): String = (if (accelerated) accelerator.device else accelerator.host).name
}

private[spark] object PhysicalShape {
  final case class Operator(name: String, kind: String, movable: Boolean, inputs: Seq[Input])

  /** Each forbidden pair says whether the input, and then the operator, is accelerated. */
  final case class Input(from: Int, forbidden: Seq[(Boolean, Boolean)])

  private val pairs = Seq(false -> false, false -> true, true -> false, true -> true)

  def apply(plan: SparkPlan, fingerprint: String, accelerator: Accelerator): PhysicalShape = {
    val survey = accelerator.survey(plan)
    val nodes = Nodes.bottomUp(plan)
    val index = new IdentityHashMap[SparkPlan, Int]
    for ((node, i) <- nodes.zipWithIndex) index.put(node, i)

    val operators = nodes.zipWithIndex.map { case (node, i) =>
      val inputs = node.children.map { child =>
        Input(index.get(child), pairs.filterNot { case (a, b) => survey.allows(child, a, node, b) })
      }
      val kind = Nodes.kind(node)
      Operator(Shape.operatorName(fingerprint, kind, i), kind, survey.movable(node), inputs)
    }
    val last = Input(nodes.size - 1, Nil)
    val sink = Operator(Shape.operatorName(fingerprint, Nodes.Sink, nodes.size), Nodes.Sink, movable = false, Seq(last))
    new PhysicalShape(fingerprint, accelerator, if (operators.last.kind == Nodes.Sink) operators else operators :+ sink)
  }
}
