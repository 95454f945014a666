package org.apache.spark.sql.phost

import java.util.UUID

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.execution.{LogicalRDD, QueryExecution, SQLExecution, SQLExecutionRDD}
import org.apache.spark.sql.execution.datasources.SaveIntoDataSourceCommand
import org.apache.spark.sql.execution.streaming.sources.ForeachBatchSink
import org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionEnd

/** What the plug-in reads of Spark that only Spark's own packages may. */
object Internals {

  /** A running streaming query. Spark's class for it moves from version to version, so nothing names that. */
  trait Stream {
    def runId: UUID

    /** Its name, or its id if it has none. */
    def name: String

    /** Each source's offsets before and after the current batch, as JSON. A new source has none before. */
    def offsets: Seq[(Option[String], String)]

    /** Returns the streaming plan that gives these rows, if `foreachBatch` was called with them. */
    def origin(rows: LogicalRDD): Option[LogicalPlan]
  }

  /** `session.streams` will not do: a batch has a clone of the session that started its query. */
  def activeStream(session: SparkSession, id: UUID): Option[Stream] =
    Option(session.sharedState.activeStreamingQueries.get(id)).map { stream =>
      new Stream {
        override def runId: UUID = stream.runId
        override def name: String = Option(stream.name).getOrElse(stream.id.toString)

        override def offsets: Seq[(Option[String], String)] = {
          val starts = stream.committedOffsets
          stream.availableOffsets.toList.map { case (source, end) => starts.get(source).map(_.json) -> end.json }
        }

        // Comparing with the plan's own RDD would be surer, but asking for that can run the batch again, or deadlock.
        // A checkpoint of other rows can have the same columns, but has another class of RDD.
        override def origin(rows: LogicalRDD): Option[LogicalPlan] =
          Option(stream.lastExecution)
            .filter(_ => stream.sink.isInstanceOf[ForeachBatchSink[_]] && rows.rdd.isInstanceOf[SQLExecutionRDD])
            .filter(_.logical.output.map(_.exprId) == rows.output.map(_.exprId))
            .map(_.optimizedPlan)
      }
    }

  /**
   * Returns the id of the write that this thread is inside, if that is of the kind that JDBC and Kafka have.
   * Such a write runs its query as an RDD, so Spark times only the write.
   */
  def enclosingWrite(session: SparkSession): Option[Long] =
    for {
      root <- executionId(session, SQLExecution.EXECUTION_ROOT_ID_KEY)
      innermost <- executionId(session, SQLExecution.EXECUTION_ID_KEY)
      id <- (innermost to root by -1).find(id => Option(SQLExecution.getQueryExecution(id)).exists(isWrite))
    } yield id

  def isWrite(execution: QueryExecution): Boolean = execution.logical.isInstanceOf[SaveIntoDataSourceCommand]

  private def executionId(session: SparkSession, key: String): Option[Long] =
    Option(session.sparkContext.getLocalProperty(key)).map(_.toLong)

  /** These may end before their rows are computed, so their times say nothing of a plan. */
  private val Lazy = Set("rdd", "toLocalIterator", "checkpoint", "localCheckpoint")

  /** Returns an execution that succeeded, and its nanoseconds. */
  def succeeded(end: SparkListenerSQLExecutionEnd): Option[(QueryExecution, Long)] =
    Option(end.qe).filter(_ => end.executionFailure.isEmpty && !end.executionName.exists(Lazy)).map(_ -> end.duration)
}
