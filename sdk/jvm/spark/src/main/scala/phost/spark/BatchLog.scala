package phost.spark

import scala.jdk.CollectionConverters._

import com.fasterxml.jackson.databind.ObjectMapper
import org.slf4j.LoggerFactory

/** Logs what was chosen and what ran, as a line of JSON for each plan of each batch. */
private[spark] object BatchLog {
  private val log = LoggerFactory.getLogger("phost.spark.batches")
  private val mapper = new ObjectMapper

  def write(job: String, outcome: Outcome, rows: Long, latencySeconds: Double): Unit =
    if (log.isInfoEnabled) {
      val run = outcome.run
      val answer = run.batch.answer(run.shape).flatten
      val line = mapper.createObjectNode
        .put("job", job)
        .put("batch", run.batch.number)
        .put("plan", run.shape.fingerprint.take(8))
        .put("rows", rows)
        .put("expected_rows", run.batch.expectedRows)
        .put("chosen_by", answer.map(_.chosenBy).orNull)
        .put("observing", answer.exists(_.observing))
        .put("waited_ms", run.waitedNanos / 1e6)
        .put("query_ms", math.round(outcome.seconds * 1e6) / 1e3)
        .put("latency_ms", math.round(latencySeconds * 1e3))
      val operators = run.batch.plan(run.shape).operators.asScala
      for ((key, placed) <- Seq("chosen" -> answer.flatMap(_.devices), "ran" -> Some(outcome.ran))) {
        val devices = line.putObject(key)
        for ((op, device) <- operators.zip(placed.getOrElse(Nil))) devices.put(op.name.dropWhile(_ != '.').tail, device)
      }
      log.info(line.toString)
    }
}
