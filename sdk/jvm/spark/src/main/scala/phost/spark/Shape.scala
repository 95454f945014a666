package phost.spark

import java.nio.charset.StandardCharsets.UTF_8
import java.security.MessageDigest
import java.util.{HexFormat, Locale}

import scala.jdk.CollectionConverters._

import org.apache.spark.sql.catalyst.expressions.{Attribute, AttributeSeq, Expression}
import org.apache.spark.sql.catalyst.plans.QueryPlan
import org.apache.spark.sql.catalyst.plans.logical.Join
import org.apache.spark.sql.execution.joins.BaseJoinExec

import phost.client.Plan

/** What one of Spark's plans has in common in every batch. It refers to no node, since those hold a batch's data. */
private[spark] trait Shape {
  def fingerprint: String

  /** What phost is asked about for a batch of that size. */
  def plan(size: Size): Plan
}

private[spark] object Shape {

  /** A device's name for each operator of a plan, in order. */
  type Devices = Vector[String]

  /** The model tells operators apart by name, so two plans of a job must not share one. */
  def operatorName(fingerprint: String, kind: String, index: Int): String =
    s"${fingerprint.take(8)}.${kind.toLowerCase(Locale.ROOT)}$index"

  /** Returns a placement in the plan's order, or else what is wrong with it. */
  def read(plan: Plan, devices: collection.Map[String, String]): Either[String, Devices] = {
    val operators = plan.operators.asScala.toVector
    def allowed(op: Plan.Operator) = if (op.allowed.isEmpty) plan.devices.asScala.map(_.name) else op.allowed.asScala
    def forbidden(edge: Plan.Edge) = edge.forbidden.contains(new Plan.Transition(devices(edge.from), devices(edge.to)))
    operators
      .find(op => !devices.get(op.name).exists(allowed(op).contains))
      .map(op => s"it gives ${op.name} no device that is allowed")
      .orElse(plan.edges.asScala.find(forbidden).map(e => s"it feeds ${e.to} from ${devices(e.from)}, which is forbidden"))
      .toLeft(operators.map(op => devices(op.name)))
  }

  /** Leaves out what changes from batch to batch: ids, constants, and the names made from those. */
  def fingerprint[P <: QueryPlan[P]](plan: P, remark: String = ""): String = {
    val text = new StringBuilder(remark)
    def add(expression: Expression, input: AttributeSeq): Unit = expression match {
      case column: Attribute => text ++= s" #${input.indexOf(column.exprId)}"
      case _ =>
        text ++= s" ${expression.getClass.getSimpleName}("
        expression.children.foreach(add(_, input))
        text += ')'
    }
    plan.foreach { node =>
      text ++= s"\n${node.getClass.getName} ${node.children.size}"
      (node: Any) match {
        case _ if node.children.isEmpty => text ++= s" ${node.schema.catalogString}"
        case join: BaseJoinExec => text ++= s" ${join.joinType.getClass.getSimpleName}"
        case join: Join => text ++= s" ${join.joinType.getClass.getSimpleName}"
        case _ =>
      }
      val input = node.allAttributes
      node.expressions.foreach(add(_, input))
    }
    HexFormat.of.formatHex(MessageDigest.getInstance("SHA-256").digest(text.result().getBytes(UTF_8)))
  }
}
