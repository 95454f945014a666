package phost.spark

import java.nio.file.Path
import java.time.Duration

import org.apache.spark.network.util.JavaUtils
import org.apache.spark.sql.SparkSession

import phost.client.Options
import phost.spark.accelerator.Accelerator

/**
 * @param accelerator none if phost steers Spark's own planner
 * @param maxBytes the most to broadcast, or to read in one task
 */
private[spark] final case class Settings(options: Options, job: String, accelerator: Option[Accelerator], maxBytes: Long)

private[spark] object Settings {

  /** Throws an IllegalArgumentException that names the setting at fault. */
  def read(session: SparkSession, query: String): Settings = {
    def optional(key: String): Option[String] =
      Option(session.sessionState.conf.getConfString(s"spark.phost.$key", null)).map(_.trim).filter(_.nonEmpty)
    def required(key: String): String =
      optional(key).getOrElse(throw new IllegalArgumentException(s"spark.phost.$key is not set"))
    def parsed[A](key: String, wanted: String)(parse: String => A): Option[A] = optional(key).map { text =>
      try parse(text)
      catch {
        case _: IllegalArgumentException | _: MatchError =>
          throw new IllegalArgumentException(s"""spark.phost.$key is "$text"; give $wanted""")
      }
    }

    val deadline = parsed("deadline", "a time such as 100ms")(JavaUtils.timeStringAsMs).getOrElse(100L)
    val accelerator = parsed("binding", "planner, comet or rapids") {
      case "planner" => None
      case "comet" => Some(Accelerator.named("Comet"))
      case "rapids" => Some(Accelerator.named("Rapids"))
    }
    Settings(
      new Options(required("server"), Path.of(required("tokenFile")), optional("caFile").map(Path.of(_)).orNull, Duration.ofMillis(deadline)),
      optional("job").getOrElse(s"${session.sparkContext.appName}/$query"),
      accelerator.flatten,
      parsed("maxBytes", "a size such as 32m")(JavaUtils.byteStringAsBytes).getOrElse(safeBytes(session)))
  }

  /** The driver holds a broadcast's rows about four times over while it builds it, and a plan may have several. */
  private def safeBytes(session: SparkSession): Long = {
    val conf = session.sparkContext.getConf
    val driver = Runtime.getRuntime.maxMemory
    val executor = if (session.sparkContext.isLocal) driver else conf.getSizeAsMb("spark.executor.memory", "1g") << 20
    val result = Some(conf.getSizeAsBytes("spark.driver.maxResultSize", "1g")).filter(_ > 0)
    (Seq(driver / 32, executor / 32) ++ result.map(_ / 4)).min
  }
}
