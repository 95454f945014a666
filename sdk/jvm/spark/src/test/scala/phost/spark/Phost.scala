package phost.spark

import java.nio.file.Files

import scala.jdk.CollectionConverters._

import com.fasterxml.jackson.databind.JsonNode
import org.junit.jupiter.api.Assertions.assertTrue

/** The real `phost serve`, on a free port that it keeps when it is started again. */
final class Phost(flags: String*) extends AutoCloseable {
  private val program = sys.env.getOrElse("PHOST", "../../../bin/phost")
  private val state = LocalSpark.folder()
  private val address = state.resolve("address")
  private var process = launch("127.0.0.1:0", flags)

  val settings: Map[String, String] =
    Map("server" -> Files.readString(address).trim, "tokenFile" -> state.resolve("engine.token").toString)

  private def launch(listen: String, flags: Seq[String]): Process = {
    Files.deleteIfExists(address)
    val log = state.resolve("log")
    val command = Seq(program, "serve", "--state", state.toString, "--listen", listen) ++ flags
    val started = new ProcessBuilder(command.asJava).redirectErrorStream(true).redirectOutput(log.toFile).start()
    LocalSpark.eventually("phost starts") {
      assertTrue(started.isAlive, () => Files.readString(log))
      Files.exists(address) && status.nonEmpty
    }
    started
  }

  private def status: Option[JsonNode] = {
    val asking = new ProcessBuilder(program, "status", "--json", "--state", state.toString).start()
    val text = asking.getInputStream.readAllBytes()
    if (asking.waitFor() == 0) Some(LocalSpark.json.readTree(text)) else None
  }

  def jobs: Seq[JsonNode] = status.get.path("jobs").asScala.toSeq

  def startAgain(flags: String*): Unit = process = launch(settings("server").stripPrefix("http://"), flags)

  /** Kills it. */
  override def close(): Unit = process.destroyForcibly().waitFor()
}
