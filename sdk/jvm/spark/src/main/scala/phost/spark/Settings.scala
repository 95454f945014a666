package phost.spark

import java.nio.file.Path
import java.time.Duration

import org.apache.spark.network.util.JavaUtils
import org.apache.spark.sql.internal.SQLConf

import phost.client.Options

private[spark] final case class Settings(options: Options, binding: Binding, job: String)

private[spark] object Settings {

  /** Throws an IllegalArgumentException that names the setting at fault. */
  def read(conf: SQLConf, defaultJob: String): Settings = {
    def optional(key: String): Option[String] =
      Option(conf.getConfString(s"spark.phost.$key", null)).map(_.trim).filter(_.nonEmpty)
    def required(key: String): String =
      optional(key).getOrElse(throw new IllegalArgumentException(s"spark.phost.$key is not set"))

    val options = new Options(
      required("server"),
      Path.of(required("tokenFile")),
      optional("caFile").map(Path.of(_)).orNull,
      deadline(optional("deadline").getOrElse("100ms")))
    Settings(options, Binding.named(required("binding")), optional("job").getOrElse(defaultJob))
  }

  private def deadline(text: String): Duration =
    try Duration.ofMillis(JavaUtils.timeStringAsMs(text))
    catch {
      case _: NumberFormatException =>
        throw new IllegalArgumentException(s"""spark.phost.deadline is "$text"; give a time such as 100ms""")
    }
}
