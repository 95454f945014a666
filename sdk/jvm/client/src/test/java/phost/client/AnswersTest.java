package phost.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static phost.client.Cases.AMPLE;
import static phost.client.Cases.QUERY;
import static phost.client.Cases.REPORT;
import static phost.client.Cases.assertSays;
import static phost.client.Cases.eventually;

import java.net.ProxySelector;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What the client sends, and what it makes of refusals and of nonsense. */
class AnswersTest extends StandInCase {
  private static final String ACTED =
      """
      {"chosen_by":"dyno","reason":"r","exploring":true,"observing":false,"newer":[1],
       "place":{"plan":"p1","seconds":0.5,
                "devices":{"scan":"cpu","work \\"é\\"":"gpu","sink":"cpu"}}}""";

  private List<Set<String>> keys(String method) {
    return host.requests(method).stream()
        .map(r -> r.body().getAsJsonObject("place").keySet())
        .toList();
  }

  @Test
  void aPlanGoesWholeUntilItHasAnId() throws Exception {
    Job job = attach(AMPLE);
    job.report(BATCH, REPORT);
    job.decide(BATCH, QUERY);
    job.decide(BATCH, new PlaceQuery(Cases.plan("Join"), 5, false));
    job.report(BATCH, REPORT);
    host.on("Decide", 400, "{\"code\":\"failed_precondition\"}");
    assertThrows(BadInputException.class, () -> job.decide(BATCH, QUERY));

    Set<String> whole = Set.of("devices", "operators", "edges", "rows", "estimated");
    Set<String> byId = Set.of("plan", "rows", "estimated");
    assertEquals(List.of(whole, byId, byId, whole), keys("Decide"));
    assertEquals(
        List.of(
            Set.of("whole_plan", "rows", "operators", "groups", "edges", "latency_seconds"),
            Set.of("plan", "rows", "operators", "groups", "edges", "latency_seconds")),
        keys("Report"));
  }

  @Test
  void concurrentCallsAttachAgainOnce() throws Exception {
    Job job = attach(AMPLE);
    host.on(
        "Decide",
        x -> {
          if (Json.string(host.body(), "job").equals("j1")) {
            host.hold();
            StandIn.reply(x, 404, "{\"code\":\"not_found\"}");
          } else {
            StandIn.reply(x, 200, StandIn.OBSERVED);
          }
        });
    var calls = IntStream.range(0, 40).mapToObj(i -> job.decideAsync(new Batch(i), QUERY)).toList();
    eventually(() -> host.requests("Decide").size() == Workers.CALLS_AT_ONCE);
    host.release();
    calls.forEach(call -> assertTrue(call.join().observing()));
    assertEquals(2, host.requests("Attach").size());
  }

  @Test
  void refusalsAreSorted() throws Exception {
    Job job = attach(AMPLE);
    for (String code : List.of("resource_exhausted", "unavailable", "internal")) {
      host.on("Decide", 500, "{\"code\":\"" + code + "\",\"message\":\"two\\nlines\"}");
      assertEquals(code, unavailable(job).code());
      assertSays("two lines", unavailable(job));
    }
    host.on("Decide", 404, "<html>not phost</html>");
    assertSays("HTTP 404", unavailable(job));
    host.on("Decide", 404, "{\"code\":\"not_found\"}");
    assertSays("more than one server", unavailable(job));
    assertEquals(2, host.requests("Attach").size());
  }

  @Test
  void garbledAnswersAreUnavailability() throws Exception {
    Job job = attach(AMPLE);
    for (String text :
        List.of(
            "",
            "null",
            "[]",
            "{}",
            "{\"place\":7}",
            "{\"place\":" + "[".repeat(100_000),
            ACTED + "}",
            ACTED.substring(0, 50),
            ACTED.replace("0.5", "\"NaN\""),
            ACTED.replace("\"gpu\"", "null"),
            ACTED.replace("gpu", "tpu"),
            ACTED.replace("\"scan\":\"cpu\"", "\"scan\":\"gpu\""),
            ACTED.replace("scan", "other"),
            ACTED.replace("false", "true"))) {
      host.on("Decide", 200, text);
      assertSays("garbled", unavailable(job));
    }
    host.on("Decide", 200, ACTED);
    Map<String, String> devices = Map.of("scan", "cpu", "work \"é\"", "gpu", "sink", "cpu");
    assertEquals(
        new Decision<>("dyno", "r", true, false, false, new Placement(devices, null, 0.5, "p1")),
        job.decide(BATCH, QUERY));

    host.on("Attach", 200, "{\"job\":7}");
    assertSays("no id", unavailable(client.attach("other")));
  }

  @Test
  void damagedAnswersAreWholeOrRefused() throws Exception {
    Job job = attach(AMPLE);
    Random random = new Random(1);
    String marks = "{}[]\":,\\0e-n ";
    int refused = 0;
    for (int i = 0; i < 200; i++) {
      char[] text = ACTED.toCharArray();
      text[random.nextInt(text.length)] = marks.charAt(random.nextInt(marks.length()));
      host.on("Decide", 200, new String(text));
      try {
        assertEquals("gpu", job.decide(BATCH, QUERY).answer().devices().get("work \"é\""));
      } catch (UnavailableException e) {
        assertSays("garbled", e);
        refused++;
      }
    }
    assertTrue(refused > 0 && refused < 200, "refused " + refused);
  }

  @Test
  void anEndlessAnswerIsCut() throws Exception {
    host.on(
        "Decide",
        x -> {
          x.sendResponseHeaders(200, 0);
          while (true) {
            x.getResponseBody().write(new byte[1 << 16]);
          }
        });
    assertSays("over 4 MiB", unavailable(attach(AMPLE)));
  }

  @Test
  void theTokenGoesNowhereElse() throws Exception {
    ProxySelector before = ProxySelector.getDefault();
    try (StandIn other = new StandIn()) {
      ProxySelector.setDefault(ProxySelector.of(other.socket()));
      host.on(
          "Decide",
          x -> {
            x.getResponseHeaders().set("Location", other.address() + "/Decide");
            StandIn.reply(x, 307, "");
          });
      assertSays("HTTP 307", unavailable(attach(AMPLE)));
      assertEquals("Bearer " + TOKEN, host.requests("Decide").get(0).authorization());
      assertEquals(List.of(), other.requests());
    } finally {
      ProxySelector.setDefault(before);
    }
  }
}
