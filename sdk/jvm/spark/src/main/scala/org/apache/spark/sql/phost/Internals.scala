package org.apache.spark.sql.phost

import java.util.UUID

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.execution.QueryExecution
import org.apache.spark.sql.execution.streaming.runtime.StreamExecution
import org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionEnd

/** What the plug-in reads of Spark that only Spark's own packages may. */
object Internals {

  /** `session.streams` will not do: a batch has a clone of the session that started its query. */
  def activeQuery(session: SparkSession, id: UUID): Option[StreamExecution] =
    Option(session.sharedState.activeStreamingQueries.get(id))

  /** Returns an execution that succeeded, and its nanoseconds. */
  def succeeded(end: SparkListenerSQLExecutionEnd): Option[(QueryExecution, Long)] =
    Option(end.qe).filter(_ => end.executionFailure.isEmpty).map(_ -> end.duration)
}
