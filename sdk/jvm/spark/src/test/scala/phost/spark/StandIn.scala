package phost.spark

import java.net.{InetAddress, InetSocketAddress}
import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.Files
import java.util.concurrent.{ConcurrentLinkedQueue, Executors}

import scala.jdk.CollectionConverters._

import com.fasterxml.jackson.databind.JsonNode
import com.sun.net.httpserver.HttpServer

/** Answers for phost as a test tells it to, and keeps the requests. It gives no plan an id. */
final class StandIn extends AutoCloseable {

  /** From a query to the response's text. */
  @volatile var decide: JsonNode => String = StandIn.placing(_ => "jvm")

  private val received = new ConcurrentLinkedQueue[(String, JsonNode)]
  private val threads = Executors.newCachedThreadPool()
  private val server = HttpServer.create(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0), 0)

  server.setExecutor(threads)
  server.createContext("/", exchange => {
    val method = exchange.getRequestURI.getPath.split('/').last
    val request = LocalSpark.json.readTree(exchange.getRequestBody)
    received.add(method -> request)
    val response = method match {
      case "Attach" => """{"job": "id"}"""
      case "Decide" => decide(request.get("place"))
      case _ => "{}"
    }
    exchange.getResponseHeaders.add("Content-Type", "application/json")
    exchange.sendResponseHeaders(200, 0)
    exchange.getResponseBody.write(response.getBytes(UTF_8))
    exchange.close()
  })
  server.start()

  val settings: Map[String, String] = Map(
    "server" -> s"127.0.0.1:${server.getAddress.getPort}",
    "tokenFile" -> Files.writeString(LocalSpark.folder().resolve("token"), "t" * 32).toString)

  def requests(method: String): Seq[JsonNode] = received.asScala.collect { case (`method`, r) => r }.toSeq

  override def close(): Unit = {
    server.stop(0)
    threads.shutdownNow()
  }
}

object StandIn {

  /** Takes the device of each of the query's operators. */
  def placing(device: JsonNode => String): JsonNode => String = query =>
    answer(query.get("operators").asScala.map(op => op.get("name").asText -> device(op)).toMap)

  def answer(devices: Map[String, String]): String =
    s"""{"chosen_by": "test", "place": {"devices": ${LocalSpark.json.writeValueAsString(devices.asJava)}}}"""

  /** Lists every placement that a query allows, by brute force. */
  def legal(query: JsonNode): Seq[Map[String, String]] = {
    val all = query.get("operators").asScala.foldLeft(Seq(Map.empty[String, String])) { (placements, op) =>
      val devices =
        if (op.path("allowed").isEmpty) query.get("devices").asScala.map(_.get("name").asText)
        else op.get("allowed").asScala.map(_.asText)
      for (placement <- placements; device <- devices) yield placement + (op.get("name").asText -> device)
    }
    all.filter { placement =>
      query.path("edges").asScala.forall { edge =>
        val used = Seq("from", "to").map(end => end -> placement(edge.get(end).asText)).toMap
        !edge.path("forbidden").asScala.exists(LocalSpark.strings(_) == used)
      }
    }
  }
}
