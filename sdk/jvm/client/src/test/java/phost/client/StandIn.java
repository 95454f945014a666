package phost.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonObject;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/** A server that answers as a test tells it to, and notes what it was asked. */
final class StandIn implements AutoCloseable {
  static final String THREAD = "stand-in";
  static final String OBSERVED = "{\"observing\":true,\"place\":{\"plan\":\"p1\"}}";

  record Request(String method, String authorization, JsonObject body) {}

  private final HttpServer server;
  private final ExecutorService threads =
      Executors.newCachedThreadPool(work -> new Thread(work, THREAD));
  private final Map<String, HttpHandler> handlers = new ConcurrentHashMap<>();
  private final List<Request> requests = new CopyOnWriteArrayList<>();
  private final ThreadLocal<Request> current = new ThreadLocal<>();
  private final CountDownLatch released = new CountDownLatch(1);

  StandIn() throws IOException {
    System.setProperty("sun.net.httpserver.nodelay", "true");
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setExecutor(threads);
    server.createContext("/", this::handle);
    server.start();
    AtomicInteger jobs = new AtomicInteger();
    on("Attach", x -> reply(x, 200, "{\"job\":\"j" + jobs.incrementAndGet() + "\"}"));
    on("Decide", 200, OBSERVED);
  }

  private void handle(HttpExchange exchange) throws IOException {
    String method = exchange.getRequestURI().getPath().replaceFirst(".*/", "");
    String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
    String authorization = exchange.getRequestHeaders().getFirst("Authorization");
    current.set(new Request(method, authorization, Json.parse(body)));
    requests.add(current.get());
    try (exchange) {
      handlers.getOrDefault(method, x -> reply(x, 200, "{}")).handle(exchange);
    }
  }

  void on(String method, HttpHandler handler) {
    handlers.put(method, handler);
  }

  void on(String method, int status, String body) {
    on(method, x -> reply(x, status, body));
  }

  static void reply(HttpExchange exchange, int status, String body) throws IOException {
    byte[] bytes = body.getBytes(UTF_8);
    exchange.sendResponseHeaders(status, bytes.length == 0 ? -1 : bytes.length);
    exchange.getResponseBody().write(bytes);
  }

  /** Returns the body of the request that this thread is handling. */
  JsonObject body() {
    return current.get().body();
  }

  /** Holds a handler until {@link #release}. */
  void hold() throws IOException {
    try {
      released.await();
    } catch (InterruptedException e) {
      throw new IOException(e);
    }
  }

  void release() {
    released.countDown();
  }

  List<Request> requests() {
    return requests;
  }

  List<Request> requests(String method) {
    return requests.stream().filter(r -> r.method().equals(method)).toList();
  }

  InetSocketAddress socket() {
    return server.getAddress();
  }

  String address() {
    return "http://localhost:" + socket().getPort();
  }

  @Override
  public void close() {
    release();
    server.stop(0);
    threads.shutdownNow();
  }
}
