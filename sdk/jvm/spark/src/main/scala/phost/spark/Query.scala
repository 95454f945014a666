package phost.spark

import java.util.concurrent.CompletableFuture

import scala.collection.mutable
import scala.jdk.CollectionConverters._

import org.apache.spark.sql.phost.Internals
import org.apache.spark.sql.streaming.StreamingQueryProgress

/** Follows one run of a streaming query, batch by batch. It is safe for concurrent use. */
private[spark] final class Query(val stream: Internals.Stream, val settings: Settings, val trouble: Trouble) {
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
  def begin(number: Long): Option[MicroBatch] = synchronized {
    if (latest.forall(_.number < number)) {
      val batch = sized(number, Size.between(stream.offsets))
      for (before <- latest; shape <- before.planned if timed(shape)) batch.ask(shape, link)
      latest = Some(batch)
      unreported(number) = batch
      // Spark drops events when its listeners fall behind.
      unreported --= unreported.keys.filter(_ <= number - MostUnreported).toList
    }
    latest.filter(_.number == number)
  }

  private def sized(number: Long, size: Size): MicroBatch = {
    val rows =
      if (size.exact) size.distance
      else rowsPerOffset.fold(lastRows)(ratio => math.round(ratio * size.distance))
    new MicroBatch(number, size, rows)
  }

  /** Returns the shape with that fingerprint, which `make` gives if it is new. A query has one binding, so one class of shape. */
  def shape[S <: Shape](fingerprint: String)(make: => S): S = synchronized {
    val shape = shapes.remove(fingerprint).getOrElse(make)
    shapes(fingerprint) = shape
    if (shapes.size > MostShapes) timed --= shapes.remove(shapes.head._1)
    shape.asInstanceOf[S]
  }

  /** Returns the placement to act on, if any, and the nanoseconds spent waiting for it. */
  def placement(batch: MicroBatch, shape: Shape): (Option[Shape.Devices], Long) = {
    val began = System.nanoTime
    val answer = batch.answer(shape).getOrElse {
      val placeable = synchronized(timed(shape))
      batch.settle(shape, if (placeable) link.await(batch.ask(shape, link)) else None)
    }
    (answer.filterNot(_.observing).flatMap(_.devices), System.nanoTime - began)
  }

  def runInside(write: Long): Option[Run] = synchronized(unreported.values.flatMap(_.runInside(write)).headOption)

  def finish(progress: StreamingQueryProgress): Unit = synchronized {
    // An idle query reports progress too, under the number of its next batch.
    if (progress.durationMs.containsKey("addBatch")) unreported.remove(progress.batchId).foreach { batch =>
      // Spark counts an input row once for each time that the batch is read.
      val rows = if (batch.size.exact) batch.size.distance else progress.numInputRows
      lastRows = rows
      if (batch.size.distance > 0) rowsPerOffset = Some(rows.toDouble / batch.size.distance)

      val latencySeconds = progress.batchDuration / 1e3
      val outcomes = batch.finished.filter(o => batch.plan(o.run.shape).operators.asScala.exists(_.allowed.size != 1))
      // A shape's first run loads classes and compiles code, which says nothing of its devices.
      val warm = outcomes.filter(o => timed(o.run.shape))
      // Phost's hooks count a batch for each latency that they hear of.
      for (o <- warm) link.report(batch, o, rows, Some(latencySeconds).filter(_ => o eq warm.last))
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
