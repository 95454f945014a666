package phost.spark

import java.util.concurrent.CompletableFuture

import scala.collection.mutable

import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.streaming.StreamingQueryProgress

/** Follows one run of a streaming query, batch by batch. It is safe for concurrent use. */
private[spark] final class Query(settings: Settings, val trouble: Trouble) {
  import Query._

  private val link = new Link(settings, trouble)

  /** By fingerprint, with the least recently used first. */
  private val shapes = mutable.LinkedHashMap.empty[String, Shape]

  /**
   * The shapes that Spark has timed. Only those are placed: subqueries and cached plans are never
   * timed, so phost could learn nothing from placing them.
   */
  private val timed = mutable.Set.empty[Shape]

  private val unreported = mutable.Map.empty[Long, MicroBatch]
  private var latest: Option[MicroBatch] = None
  private var lastRows = 0L
  private var rowsPerOffset: Option[Double] = None

  /**
   * Returns the batch of that number, unless it is past. If it is new, asks about the plans of the
   * one before, so that the answers come while Spark is still planning.
   */
  def begin(number: Long, size: => Size): Option[MicroBatch] = synchronized {
    if (latest.forall(_.number < number)) {
      val batch = sized(number, size)
      for (before <- latest; shape <- before.planned if timed(shape)) batch.ask(shape, link)
      latest = Some(batch)
      unreported(number) = batch
      // Spark drops events when its listeners fall behind.
      unreported.filterInPlace((n, _) => n > number - MostUnreported)
    }
    latest.filter(_.number == number)
  }

  private def sized(number: Long, size: Size): MicroBatch = {
    val rows =
      if (size.exact) size.distance
      else rowsPerOffset.fold(lastRows)(ratio => math.round(ratio * size.distance))
    new MicroBatch(number, size, rows)
  }

  /** Takes a plan that the accelerator has not seen, and may wait for phost's answer. */
  def start(batch: MicroBatch, plan: SparkPlan): Run = {
    if (plan.exists(settings.binding.accelerated)) {
      throw new IllegalArgumentException("list phost.spark.Extension first in spark.sql.extensions")
    }
    val shape = shapeOf(plan)
    val began = System.nanoTime
    val answer = batch.answer(shape).getOrElse {
      val placeable = synchronized(timed(shape))
      batch.settle(shape, if (placeable) link.await(batch.ask(shape, link)) else None)
    }
    new Run(batch, shape, answer.filterNot(_.observing).flatMap(_.placed), System.nanoTime - began)
  }

  private def shapeOf(plan: SparkPlan): Shape = {
    val fingerprint = Shape.fingerprint(plan)
    synchronized {
      val shape = shapes.remove(fingerprint).getOrElse(Shape(plan, fingerprint, settings.binding))
      shapes(fingerprint) = shape
      if (shapes.size > MostShapes) timed --= shapes.remove(shapes.head._1)
      shape
    }
  }

  def finish(progress: StreamingQueryProgress): Unit = synchronized {
    // An idle query reports progress too, under the number of its next batch.
    if (progress.durationMs.containsKey("addBatch")) unreported.remove(progress.batchId).foreach { batch =>
      // Spark counts an input row once for each time that the batch is read.
      val rows = if (batch.size.exact) batch.size.distance else progress.numInputRows
      lastRows = rows
      if (batch.size.distance > 0) rowsPerOffset = Some(rows.toDouble / batch.size.distance)

      val latencySeconds = progress.batchDuration / 1e3
      val outcomes = batch.finished.filter(_.run.shape.hasChoice)
      // A shape's first run loads classes and compiles code, which says nothing of its devices.
      val warm = outcomes.filter(o => timed(o.run.shape))
      // Phost's hooks count a batch for each latency that they hear of.
      for (o <- warm) link.report(batch, o, rows, Option.when(o eq warm.last)(latencySeconds))
      timed ++= outcomes.map(_.run.shape).filter(s => shapes.get(s.fingerprint).contains(s))
      outcomes.foreach(BatchLog.write(settings.job, _, rows, latencySeconds))
    }
  }

  lazy val closed: CompletableFuture[Void] = link.close()
}

private object Query {
  private val MostShapes = 256
  private val MostUnreported = 64
}
