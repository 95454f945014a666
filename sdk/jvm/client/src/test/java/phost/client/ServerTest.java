package phost.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static phost.client.Cases.AMPLE;
import static phost.client.Cases.PLAN;
import static phost.client.Cases.QUERY;
import static phost.client.Cases.REPORT;
import static phost.client.Cases.assertSays;
import static phost.client.Cases.eventually;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The client against the real program. */
@Timeout(90)
class ServerTest {
  @TempDir Path folder;

  /** Returns a job that is attached, since a new server may still be starting. */
  private static Job ready(Client client) throws Exception {
    Job job = client.attach("tolls");
    eventually(() -> job.decide(new Batch(0), QUERY) != null);
    return job;
  }

  /** Sums the server's own counts of a call that ended with a code. */
  private static int counted(Server server, String method, String code) throws Exception {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(server.address() + "/metrics"))
            .header("Authorization", "Bearer " + Files.readString(server.token("viewer")).strip())
            .build();
    HttpClient http = HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();
    return http.send(request, HttpResponse.BodyHandlers.ofLines())
        .body()
        .filter(line -> line.startsWith("phost_requests_total"))
        .filter(line -> line.contains(method + '"') && line.contains('"' + code + '"'))
        .mapToInt(line -> Integer.parseInt(line.substring(line.lastIndexOf(' ') + 1)))
        .sum();
  }

  @Test
  void aJobOutlivesAKilledServer() throws Exception {
    try (Server server = new Server(folder)) {
      server.start();
      try (Client client = new Client(server.options())) {
        Job job = ready(client);
        Decision<Placement> seen = job.decide(new Batch(1, 1.5, Map.of("lag_Rows", 3.0)), QUERY);
        assertTrue(seen.observing());
        assertEquals(Map.of(), seen.answer().devices());
        assertEquals(3, seen.answer().advice().size());
        job.report(new Batch(1, 1.5, Map.of()), REPORT);

        server.kill();
        assertThrows(UnavailableException.class, () -> job.decide(new Batch(2), QUERY));
        assertThrows(UnavailableException.class, () -> job.report(new Batch(2), REPORT));

        server.start("--mode", "act", "--policy", "all-gpu");
        eventually(
            () -> {
              job.report(new Batch(3), REPORT);
              return true;
            });
        Decision<Placement> acted = job.decide(new Batch(4), QUERY);
        assertEquals("all-gpu", acted.chosenBy());
        assertFalse(acted.observing());
        assertEquals(
            Map.of("scan", "cpu", "work \"é\"", "gpu", "sink", "cpu"), acted.answer().devices());
        assertEquals(1, counted(server, "Attach", "ok"));
        assertEquals(1, counted(server, "Report", "ok"));
      }
      assertEquals(1, counted(server, "Detach", "ok"));
    }
  }

  @Test
  void manyPlansAndBadOnes() throws Exception {
    try (Server server = new Server(folder)) {
      server.start();
      try (Client client = new Client(server.options())) {
        Job job = ready(client);
        // Whole reports push the first plan out of the host's memory, but not out of the client's.
        for (int i = 0; i < 40; i++) {
          job.report(new Batch(i), Cases.report(Cases.plan("Kind" + i), 0.01));
        }
        job.report(new Batch(1), REPORT);
        assertEquals(1, counted(server, "Report", "failed_precondition"));

        Plan loose =
            new Plan(PLAN.devices(), PLAN.operators(), List.of(new Plan.Edge("scan", "x")));
        BadInputException e =
            assertThrows(
                BadInputException.class,
                () -> job.decide(new Batch(2), new PlaceQuery(loose, 1, false)));
        assertEquals("invalid_argument", e.code());
        assertSays("\"x\"", e);
        for (double seconds : new double[] {-1, Double.NaN, Double.POSITIVE_INFINITY}) {
          assertThrows(
              BadInputException.class, () -> job.report(new Batch(3), Cases.report(PLAN, seconds)));
        }
        Job named = client.attach("n".repeat(201));
        assertSays(
            "200", assertThrows(BadInputException.class, () -> named.decide(new Batch(1), QUERY)));
      }
    }
  }

  @Test
  void theTokenMayAppearAndChange() throws Exception {
    Path copy = folder.resolve("copy");
    try (Server server = new Server(folder)) {
      server.start();
      try (Client client = new Client(new Options(server.address(), copy, null, AMPLE))) {
        Job job = client.attach("tolls");
        assertSays(copy + ": there is no such file", refusal(job));
        Files.writeString(copy, "a-token-that-nobody-knows");
        assertEquals("unauthenticated", refusal(job).code());
        Files.writeString(copy, Files.readString(server.token("viewer")));
        assertSays("refuses the token in " + copy, refusal(job));
        Files.writeString(copy, Files.readString(server.token("engine")), StandardCharsets.UTF_16);
        eventually(() -> job.decide(new Batch(1), QUERY).observing());
      }
    }
  }

  private static UnavailableException refusal(Job job) {
    return assertThrows(UnavailableException.class, () -> job.decide(new Batch(1), QUERY));
  }

  @Test
  void tlsTrustsOnlyTheCaFileAndTheNamedHost() throws Exception {
    Path store = folder.resolve("keys.p12");
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
    command.addAll(List.of("-genkeypair", "-keystore", store.toString(), "-storepass", "secret"));
    command.addAll(List.of("-keyalg", "EC", "-dname", "CN=test", "-ext", "san=ip:127.0.0.1"));
    assertEquals(0, new ProcessBuilder(command).start().waitFor());
    char[] password = "secret".toCharArray();
    KeyStore keys = KeyStore.getInstance(store.toFile(), password);
    Path cert = pem("CERTIFICATE", keys.getCertificate("mykey").getEncoded());
    Path key = pem("PRIVATE KEY", keys.getKey("mykey", password).getEncoded());

    try (Server server = new Server(folder)) {
      server.start("--tls-cert", cert.toString(), "--tls-key", key.toString());
      Path token = server.token("engine");
      String otherName = server.address().replace("127.0.0.1", "localhost");
      try (Client trusting = new Client(new Options(server.address(), token, cert, AMPLE));
          Client wary = new Client(server.options());
          Client misled = new Client(new Options(otherName, token, cert, AMPLE))) {
        ready(trusting);
        assertSays("SSLHandshakeException", refusal(wary.attach("tolls")));
        assertSays("localhost found", refusal(misled.attach("tolls")));
      }
    }
  }

  private Path pem(String type, byte[] der) throws IOException {
    String text = Base64.getMimeEncoder().encodeToString(der);
    return Files.writeString(
        folder.resolve(type + ".pem"),
        "-----BEGIN %s-----\n%s\n-----END %1$s-----\n".formatted(type, text));
  }
}
