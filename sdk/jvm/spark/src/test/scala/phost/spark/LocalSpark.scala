package phost.spark

import java.nio.file.{Files, Path}
import java.util.concurrent.{ConcurrentLinkedQueue, TimeUnit}

import scala.jdk.CollectionConverters._

import com.fasterxml.jackson.databind.{JsonNode, ObjectMapper}
import org.apache.commons.io.FileUtils
import org.apache.logging.log4j.{Level, LogManager}
import org.apache.logging.log4j.core.{LogEvent, Logger}
import org.apache.logging.log4j.core.appender.AbstractAppender
import org.apache.logging.log4j.core.config.Property
import org.apache.spark.sql.{SparkSession, SparkSessionExtensions}
import org.junit.jupiter.api.Assertions.assertTrue

/** One real Spark for all the tests, with sessions that have different extensions. */
object LocalSpark {
  val json = new ObjectMapper

  private val scratch = Files.createTempDirectory("phost-spark")
  sys.addShutdownHook(FileUtils.deleteQuietly(scratch.toFile): Unit)

  def folder(): Path = Files.createTempDirectory(scratch, "")

  def session(extensions: (SparkSessionExtensions => Unit)*): SparkSession = {
    SparkSession.clearActiveSession()
    SparkSession.clearDefaultSession()
    extensions
      .foldLeft(SparkSession.builder())(_.withExtensions(_))
      .master("local[2]")
      .appName("tests")
      .config("spark.driver.host", "127.0.0.1")
      .config("spark.ui.enabled", "false")
      .config("spark.sql.shuffle.partitions", "2")
      .config("spark.sql.warehouse.dir", scratch.resolve("warehouse").toString)
      .getOrCreate()
  }

  /** The deadline is long so that no test depends on the machine's speed. */
  def configure(spark: SparkSession, settings: Map[String, String]): SparkSession = {
    for ((key, value) <- Map("deadline" -> "60s") ++ settings) {
      spark.conf.set(s"spark.phost.$key", value)
    }
    spark
  }

  /** Returns once the plug-in has heard of all that has happened. */
  def drainEvents(spark: SparkSession): Unit = {
    val bus = spark.sparkContext.getClass.getMethod("listenerBus").invoke(spark.sparkContext)
    bus.getClass.getMethod("waitUntilEmpty", classOf[Long]).invoke(bus, Long.box(60000))
  }

  def eventually(what: String)(condition: => Boolean): Unit = {
    val end = System.nanoTime + TimeUnit.MINUTES.toNanos(1)
    while (!condition) {
      assertTrue(System.nanoTime < end, s"never happened: $what")
      Thread.sleep(2)
    }
  }

  private val logged = new ConcurrentLinkedQueue[(Level, String)]

  locally {
    val appender = new AbstractAppender("tests", null, null, true, Property.EMPTY_ARRAY) {
      override def append(event: LogEvent): Unit =
        logged.add(event.getLevel -> event.getMessage.getFormattedMessage)
    }
    appender.start()
    LogManager.getLogger("phost.spark").asInstanceOf[Logger].addAppender(appender)
  }

  def warnings(about: String): Seq[String] =
    logged.asScala.collect { case (Level.WARN, line) if line.contains(about) => line }.toSeq

  def batchLines(job: String): Seq[JsonNode] =
    logged.asScala.collect { case (Level.INFO, line) if line.contains(s""""$job"""") => json.readTree(line) }.toSeq

  def strings(node: JsonNode): Map[String, String] =
    node.properties.asScala.map(entry => entry.getKey -> entry.getValue.asText).toMap
}
