package phost.spark

import java.nio.charset.StandardCharsets.UTF_8
import java.security.MessageDigest
import java.util.{HexFormat, IdentityHashMap, Locale}

import scala.jdk.CollectionConverters._

import org.apache.spark.sql.catalyst.expressions.{Attribute, AttributeSeq, Expression}
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.joins.BaseJoinExec

import phost.client.Plan

/**
 * A physical plan as phost knows it, the same in every batch. Operators are numbered as in
 * [[Nodes.bottomUp]], and the last is a sink. It refers to no node, since those hold a batch's data.
 */
private[spark] final class Shape(
    val fingerprint: String,
    val binding: Binding,
    val operators: Vector[Shape.Operator]) {

  val plan: Plan = new Plan(
    Seq(binding.host, binding.accelerator).asJava,
    operators.map { op =>
      val allowed = if (op.movable) Nil else Seq(binding.host.name)
      new Plan.Operator(op.name, op.kind, allowed.asJava)
    }.asJava,
    (for (op <- operators; input <- op.inputs) yield {
      val forbidden = input.forbidden.map { case (a, b) => new Plan.Transition(device(a), device(b)) }
      new Plan.Edge(operators(input.from).name, op.name, forbidden.asJava)
    }).asJava)

  def hasChoice: Boolean = operators.exists(_.movable)

  def device(accelerated: Boolean): String =
    (if (accelerated) binding.accelerator else binding.host).name

  /** Returns whether each operator is accelerated, or else what is wrong with phost's answer. */
  def read(devices: collection.Map[String, String]): Either[String, Vector[Boolean]] = {
    val placed = operators.map(op => devices.get(op.name).contains(device(true)))
    val faults = operators.lazyZip(placed).flatMap { (op, accelerated) =>
      if (!devices.get(op.name).contains(device(accelerated && op.movable))) {
        Some(s"it gives ${op.name} no device that is allowed")
      } else {
        op.inputs
          .find(input => input.forbidden.contains(placed(input.from) -> accelerated))
          .map(input => s"it feeds ${op.name} from ${device(placed(input.from))}, which is forbidden")
      }
    }
    faults.headOption.toLeft(placed)
  }
}

private[spark] object Shape {
  final case class Operator(name: String, kind: String, movable: Boolean, inputs: Seq[Input])

  /** Each forbidden pair says whether the input, and then the operator, is accelerated. */
  final case class Input(from: Int, forbidden: Seq[(Boolean, Boolean)])

  private val pairs = Seq(false -> false, false -> true, true -> false, true -> true)

  def apply(plan: SparkPlan, fingerprint: String, binding: Binding): Shape = {
    val survey = binding.survey(plan)
    val nodes = Nodes.bottomUp(plan)
    val index = new IdentityHashMap[SparkPlan, Int]
    for ((node, i) <- nodes.zipWithIndex) index.put(node, i)

    // The model tells operators apart by name, so two plans of a job must not share one.
    def name(kind: String, i: Int): String =
      s"${fingerprint.take(8)}.${kind.toLowerCase(Locale.ROOT)}$i"

    val operators = nodes.zipWithIndex.map { case (node, i) =>
      val inputs = node.children.map { child =>
        Input(index.get(child), pairs.filterNot { case (a, b) => survey.allows(child, a, node, b) })
      }
      val kind = Nodes.kind(node)
      Operator(name(kind, i), kind, survey.movable(node), inputs)
    }
    val sink = Option.when(operators.last.kind != Nodes.Sink) {
      val last = Input(nodes.size - 1, Nil)
      Operator(name(Nodes.Sink, nodes.size), Nodes.Sink, movable = false, Seq(last))
    }
    new Shape(fingerprint, binding, operators ++ sink)
  }

  /** Leaves out what changes from batch to batch: ids, constants, and the names made from those. */
  def fingerprint(plan: SparkPlan): String = {
    val text = new StringBuilder
    def add(expression: Expression, input: AttributeSeq): Unit = expression match {
      case column: Attribute => text ++= s" #${input.indexOf(column.exprId)}"
      case _ =>
        text ++= s" ${expression.getClass.getSimpleName}("
        expression.children.foreach(add(_, input))
        text += ')'
    }
    plan.foreach { node =>
      text ++= s"\n${node.getClass.getName} ${node.children.size}"
      node match {
        case _ if node.children.isEmpty => text ++= s" ${node.schema.catalogString}"
        case join: BaseJoinExec => text ++= s" ${join.joinType.getClass.getSimpleName}"
        case _ =>
      }
      val input = node.allAttributes
      node.expressions.foreach(add(_, input))
    }
    HexFormat.of.formatHex(MessageDigest.getInstance("SHA-256").digest(text.result().getBytes(UTF_8)))
  }
}
