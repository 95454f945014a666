package phost.spark

import java.util.{UUID, WeakHashMap}
import java.util.concurrent.{CompletableFuture, ConcurrentHashMap, TimeUnit}

import scala.jdk.CollectionConverters._

import org.apache.spark.SparkContext
import org.apache.spark.scheduler.{SparkListener, SparkListenerApplicationEnd, SparkListenerEvent}
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionEnd
import org.apache.spark.sql.phost.Internals
import org.apache.spark.sql.streaming.StreamingQueryListener.{QueryProgressEvent, QueryTerminatedEvent}

/**
 * The streaming queries of an application. One listener hears of both executions and progress, so a
 * batch's executions come before its progress.
 */
private[spark] final class Queries private () extends SparkListener {
  private val trouble = new Trouble("Spark")

  /** By the id of the run. A query whose settings are wrong has none. */
  private val queries = new ConcurrentHashMap[UUID, Option[Query]]

  private def follow(session: SparkSession, stream: Internals.Stream): Option[Query] =
    queries.computeIfAbsent(stream.runId, _ => {
      val own = new Trouble(s"The streaming query ${stream.name}")
      own.guard(Option.empty[Query])(Some(new Query(stream, Settings.read(session, stream.name), own)))
    })

  override def onOtherEvent(event: SparkListenerEvent): Unit = trouble.guard(()) {
    event match {
      case end: SparkListenerSQLExecutionEnd if !queries.isEmpty =>
        for ((execution, nanos) <- Internals.succeeded(end)) {
          val run =
            if (Internals.isWrite(execution)) queries.values.asScala.flatten.flatMap(_.runInside(end.executionId)).headOption
            else Mark.runOf(execution.sparkPlan)
          for (r <- run) {
            val seconds = math.max(0, nanos - r.waitedNanos) / 1e9
            r.batch.add(Outcome(r, r.finish(execution.executedPlan, seconds), seconds))
          }
        }
      case event: QueryProgressEvent =>
        queries.getOrDefault(event.progress.runId, None).foreach(_.finish(event.progress))
      case event: QueryTerminatedEvent =>
        queries.getOrDefault(event.runId, None) match {
          case Some(query) => query.closed.whenComplete((_, _) => queries.remove(event.runId))
          case None => queries.remove(event.runId)
        }
      case _ =>
    }
  }

  /** Gives the last reports a moment. An attachment that is left behind expires. */
  override def onApplicationEnd(end: SparkListenerApplicationEnd): Unit = trouble.guard(()) {
    val closing = queries.values.asScala.flatten.map(_.closed).toSeq
    CompletableFuture.allOf(closing: _*).completeOnTimeout(null, 2, TimeUnit.SECONDS).join()
  }
}

private[spark] object Queries {
  private val byContext = new WeakHashMap[SparkContext, Queries]

  /** Returns the batch that this thread works for, if any. */
  def current(session: SparkSession): Option[(Query, MicroBatch)] = {
    def property(key: String): Option[String] = Option(session.sparkContext.getLocalProperty(key))
    for {
      id <- property("sql.streaming.queryId")
      number <- property("streaming.sql.batchId")
      stream <- Internals.activeStream(session, UUID.fromString(id))
      query <- of(session.sparkContext).follow(session, stream)
      batch <- query.begin(number.toLong)
    } yield (query, batch)
  }

  private def of(context: SparkContext): Queries = synchronized {
    byContext.computeIfAbsent(context, _ => {
      val queries = new Queries
      context.addSparkListener(queries)
      queries
    })
  }
}
