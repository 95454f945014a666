package phost.spark.planner

import org.apache.spark.sql.catalyst.expressions.UnsafeRow
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.plans.logical.statsEstimation.EstimationUtils
import org.apache.spark.sql.execution.{LogicalRDD, SparkPlan}
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec
import org.apache.spark.sql.execution.columnar.InMemoryRelation
import org.apache.spark.sql.phost.Internals

/** A number of bytes that grows with the batch. */
private[planner] final case class Bytes(fixed: Double, perRow: Double) {
  def +(other: Bytes): Bytes = Bytes(fixed + other.fixed, perRow + other.perRow)

  /** The largest batch at which they are within the limit, if there is one. */
  def mostRows(limit: Long): Option[Long] =
    Some(if (perRow == 0) Limits.AnySize else ((limit - fixed) / perRow).toLong).filter(_ => fixed <= limit)
}

/** Says what a static input read. While it is the same, so are the rows. */
private[planner] final case class Stamp(plan: Int, leafBytes: Seq[BigInt])

/** Bounds the size of parts of a plan by the batch's rows. It takes no filter to drop any row. */
private[planner] final class Bounds(root: LogicalPlan, stream: Internals.Stream) {
  import Bounds._

  /**
   * Bounds what an operator reads from sources and tables. That is enough for one task: a join may multiply the
   * rows, but what sorts and aggregates them spills to disk.
   */
  def bytesRead(node: LogicalPlan): Option[Bytes] = node match {
    // Their statistics would say nothing of any state that they come from.
    case _: LogicalRDD | _: InMemoryRelation => origin(node).flatMap(bytesRead)
    case leaf: LeafNode if leaf.stats.sizeInBytes < UnknownBytes => Some(Bytes(leaf.stats.sizeInBytes.toDouble, 0))
    case leaf: LeafNode => Some(Bytes(0, EstimationUtils.getSizePerRow(leaf.output).toDouble)).filter(_ => leaf.isStreaming)
    // The user wants these tasks, and each partition of state needs its own.
    case _: RepartitionOperation => None
    case _ if node.isStreaming && !isStateless(node) => None
    case _ => node.children.map(bytesRead).reduce((a, b) => for (x <- a; y <- b) yield x + y)
  }

  /** Bounds the hash table of a join's input, which cannot spill. */
  def hashTable(input: LogicalPlan, measured: Option[Measured]): Option[Bytes] = rowsPerRow(input) match {
    case Some(rows) =>
      val fixedWidth = UnsafeRow.calculateBitSetWidthInBytes(input.output.size) + 8.0 * input.output.size
      val width = if (input.output.forall(c => UnsafeRow.isFixedLength(c.dataType))) Some(fixedWidth) else measured.map(_.bytesPerRow)
      width.map(w => Bytes(0, rows * (w + EntryBytes)))
    case None =>
      for (m <- measured if m.stamp.nonEmpty && m.stamp == stamp(input)) yield Bytes(m.bytes * (1 + EntryBytes / m.bytesPerRow), 0)
  }

  /** Is empty if the input could change unseen, as a database's table or the batch itself can. */
  def stamp(input: LogicalPlan): Option[Stamp] = {
    val leaves = input.collectLeaves()
    val known = leaves.forall(leaf => !leaf.isStreaming && !leaf.isInstanceOf[LogicalRDD] && leaf.stats.sizeInBytes < UnknownBytes)
    if (known) Some(Stamp(input.semanticHash(), leaves.map(_.stats.sizeInBytes))) else None
  }

  /** The most rows that a plan gives for each of the batch. */
  private def rowsPerRow(node: LogicalPlan): Option[Int] = node match {
    case leaf: LeafNode => if (leaf.isStreaming) Some(1) else origin(leaf).flatMap(rowsPerRow)
    case _: Union => node.children.map(rowsPerRow).reduce((a, b) => for (x <- a; y <- b) yield x + y)
    case aggregate: Aggregate if !aggregate.isStreaming => rowsPerRow(aggregate.child)
    case _ if addsNoRows(node) => rowsPerRow(node.children.head)
    case _ => None
  }

  /** Looks through the rows that `foreachBatch` gets, and through a cache. */
  private def origin(leaf: LogicalPlan): Option[LogicalPlan] = leaf match {
    // A self-join gives one side's columns new ids, and then the other side tells.
    case rows: LogicalRDD => (rows +: root.collect { case same: LogicalRDD if same.rdd eq rows.rdd => same }).flatMap(stream.origin).headOption
    case cache: InMemoryRelation => logical(cache.cachedPlan)
    case _ => None
  }

  /** Spark 3.5 keeps only the physical plan of a cache. What has no link is a wrapper, a shuffle or a sort. */
  private def logical(cached: SparkPlan): Option[LogicalPlan] = cached match {
    case adaptive: AdaptiveSparkPlanExec => logical(adaptive.inputPlan)
    case _ => cached.logicalLink.orElse(cached.children.headOption.filter(_ => cached.children.size == 1).flatMap(logical))
  }
}

private object Bounds {

  /** What a hash table adds to each row: its key, its place in the index, and the index's spare places. */
  private val EntryBytes = 64.0

  /** Spark gives what it cannot size nearly the largest Long. */
  private val UnknownBytes = BigInt(1L << 50)

  private def addsNoRows(node: LogicalPlan): Boolean = node match {
    case _: Project | _: Filter | _: EventTimeWatermark | _: CollectMetrics | _: BaseEvalPython | _: RepartitionOperation =>
      true
    case _ => false
  }

  private def isStateless(node: LogicalPlan): Boolean = node match {
    case join: Join => !(join.left.isStreaming && join.right.isStreaming)
    case _: Union | _: Generate => true
    case _ => addsNoRows(node)
  }
}
