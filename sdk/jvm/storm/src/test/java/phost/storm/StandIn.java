package phost.storm;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/** A phost that answers as a test tells it to. At first it moves and places nothing. */
final class StandIn implements AutoCloseable {
  private static final ObjectMapper JSON = new ObjectMapper();

  final AtomicInteger attached = new AtomicInteger();
  volatile JsonNode report;
  volatile String held;
  volatile Callable<String> answer;

  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpServer server;

  StandIn() throws IOException {
    System.setProperty("sun.net.httpserver.nodelay", "true");
    moves(Map.of());
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setExecutor(threads);
    server.createContext("/", this::handle);
    server.start();
  }

  String address() {
    return "http://localhost:" + server.getAddress().getPort();
  }

  /** Answers with the cluster as reported, but for these tasks. */
  void moves(Map<String, String> changes) {
    answer =
        () -> {
          Map<String, String> nodes = new HashMap<>();
          for (JsonNode task : report.path("tasks")) {
            if (task.has("node")) {
              nodes.put(task.get("name").asText(), task.get("node").asText());
            }
          }
          nodes.putAll(changes);
          return JSON.writeValueAsString(
              Map.of("chosen_by", "test", "schedule", Map.of("assignment", nodes)));
        };
  }

  /** Returns a node or a task of the last report, or null. */
  JsonNode reported(String list, String name) {
    for (JsonNode item : report.path(list)) {
      if (item.get("name").asText().equals(name)) {
        return item;
      }
    }
    return null;
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      JsonNode cluster = JSON.readTree(exchange.getRequestBody()).path("schedule");
      String reply = "{}";
      switch (exchange.getRequestURI().getPath().replaceFirst(".*/", "")) {
        case "Attach" -> reply = "{\"job\":\"j" + attached.incrementAndGet() + "\"}";
        case "Report" -> report = cluster;
        case "Decide" -> {
          held = cluster.path("held").asText(null);
          reply = answer.call();
        }
        default -> {}
      }
      byte[] bytes = reply.getBytes(UTF_8);
      exchange.sendResponseHeaders(200, bytes.length);
      exchange.getResponseBody().write(bytes);
    } catch (Exception e) {
      throw new IOException(e);
    }
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }
}
