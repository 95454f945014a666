package phost.client;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;

/** Messages and waits that the tests share. */
final class Cases {
  /** A deadline that only a hang would pass. */
  static final Duration AMPLE = Duration.ofSeconds(30);

  static final Plan PLAN = plan("Join");
  static final PlaceQuery QUERY = new PlaceQuery(PLAN, 1000, true);
  static final PlaceReport REPORT = report(PLAN, 0.01);

  private Cases() {}

  static Plan plan(String kind) {
    return new Plan(
        List.of(new Plan.Device("cpu", "cpu"), new Plan.Device("gpu", "gpu", "GPU-1")),
        List.of(
            new Plan.Operator("scan", "Scan", List.of("cpu")),
            new Plan.Operator("work \"é\"", kind),
            new Plan.Operator("sink", "Sink", List.of("cpu"))),
        List.of(
            new Plan.Edge("scan", "work \"é\"", List.of(new Plan.Transition("gpu", "cpu"))),
            new Plan.Edge("work \"é\"", "sink")));
  }

  static PlaceReport report(Plan plan, double seconds) {
    return new PlaceReport(
        plan,
        1000,
        List.of(
            new PlaceReport.OperatorRun("scan", "cpu", 0.001),
            new PlaceReport.OperatorRun("work \"é\"", "gpu", null),
            new PlaceReport.OperatorRun("sink", "cpu", null)),
        List.of(new PlaceReport.GroupRun(List.of("work \"é\"", "sink"), seconds)),
        List.of(new PlaceReport.EdgeRun("scan", "work \"é\"", 0.002)),
        0.02);
  }

  /** Repeats a step until it is true, and not for want of phost. */
  static void eventually(Callable<Boolean> step) throws Exception {
    long end = System.nanoTime() + AMPLE.toNanos();
    String last = "it stayed false";
    while (true) {
      try {
        if (step.call()) {
          return;
        }
      } catch (UnavailableException e) {
        last = e.getMessage();
      }
      assertTrue(System.nanoTime() < end, last);
      Thread.sleep(10);
    }
  }

  static void assertSays(String part, Exception e) {
    assertTrue(e.getMessage().contains(part), e.getMessage());
  }
}
