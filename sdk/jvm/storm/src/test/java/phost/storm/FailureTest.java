package phost.storm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import org.apache.storm.scheduler.EvenScheduler;
import org.junit.jupiter.api.Test;

/** Whatever goes wrong, running work stays and new work is spread. */
class FailureTest extends SchedulerCase {
  private void assertFallsBack(String status) {
    nimbus.assignments.clear();
    nimbus.supervisor("a", 2).supervisor("b", 2);
    nimbus.topology("old", 4, 3).running("old", "a:1=1,2 b:1=3");
    nimbus.topology("new", 2, 4);
    measuredRound(0.1);
    assertEquals("a:1=1,2 b:1=3", nimbus.workers("old"));
    assertEquals("a:2=1,3 b:2=2,4", nimbus.workers("new"));
    assertEquals(List.of(), nimbus.freed);
    assertStatus("new", status);
  }

  @Test
  void phostIsAway() {
    phost.close();
    assertFallsBack("Without phost");
  }

  @Test
  void phostNeverAnswers() {
    nimbus.conf.put("phost.deadline.secs", 0.2);
    restart();
    CountDownLatch asked = new CountDownLatch(1);
    CountDownLatch never = new CountDownLatch(1);
    phost.answer =
        () -> {
          asked.countDown();
          never.await();
          return "";
        };
    // On a busy machine, the first rounds can end before the question is sent.
    while (asked.getCount() > 0) {
      assertFallsBack("Without phost");
    }
    never.countDown();
  }

  @Test
  void phostOnlyObserves() {
    phost.answer = () -> "{\"observing\":true,\"schedule\":{\"advice\":{\"old/c/1\":\"b\"}}}";
    assertFallsBack("only observes");
  }

  @Test
  void phostIsWrong() {
    phost.moves(Map.of("new/c/1", "nowhere"));
    assertFallsBack("not offered");
    phost.moves(Map.of("other/c/1", "a"));
    assertFallsBack("has tasks that the cluster does not");
    phost.moves(Map.of("old/c/1", "b"));
    assertFallsBack("though workers are still starting");
    phost.answer = () -> "{\"schedule\":{}}";
    assertFallsBack("loses old/c/1");
    phost.answer = () -> "{\"schedule\":{\"assignment\":{\"old/c/1\":null}}}";
    assertFallsBack("garbled");
    phost.answer = () -> "<html>";
    assertFallsBack("garbled");
  }

  @Test
  void whatFitsNowhereStillRuns() {
    phost.answer =
        () ->
            """
            {"schedule": {"assignment": {"old/c/1": "a", "old/c/2": "a", "old/c/3": "b"},
              "unplaced": ["new/c/1", "new/c/2", "new/c/3", "new/c/4"], "short_cpu": 1.5}}""";
    assertFallsBack("short of 1.5 cores");
  }

  @Test
  void theSettingsAreWrong() {
    nimbus.conf.put("phost.server", "ftp://localhost");
    restart();
    assertFallsBack("ftp://localhost");
    nimbus.conf.remove("phost.token.file");
    restart();
    assertFallsBack("phost.token.file is not set");
    nimbus.conf.put("phost.deadline.secs", "soon");
    restart();
    assertFallsBack("phost.deadline.secs is \"soon\"");
  }

  @Test
  void aFailureHalfwayThroughAMoveIsUndone() {
    nimbus.supervisor("a", 1).supervisor("b", 1);
    nimbus.topology("t", 2, 3).running("t", "a:1=1,2 b:1=3").failing = true;
    phost.moves(Map.of("t/c/1", "b"));
    measuredRound(0.1);
    assertStatus("t", "NoSuchMethodError");
    assertEquals("a:1=1,2 b:1=3", nimbus.workers("t"));
  }

  @Test
  void thereAreNoSupervisors() {
    nimbus.topology("t", 1, 1);
    round();
    assertEquals("", nimbus.workers("t"));
    assertStatus("t", "No supervisor");
  }

  @Test
  void lostExecutorsFindAWorkerWhereEvenSchedulerWouldGiveNone() {
    phost.close();
    nimbus.supervisor("a", 1).supervisor("b", 1).supervisor("c", 1);
    nimbus.topology("t", 1, 5).running("t", "a:1=1 b:1=2");
    round();
    assertEquals("a:1=1 b:1=2 c:1=3,4,5", nimbus.workers("t"));

    nimbus.running("t", "a:1=1,3 b:1=2").supervisors.remove("c");
    round();
    assertEquals("a:1=1,3,5 b:1=2,4", nimbus.workers("t"));
  }

  private static Nimbus random(long seed) {
    Random random = new Random(seed);
    Nimbus made = new Nimbus();
    for (int i = 1 + random.nextInt(5); i > 0; i--) {
      made.supervisor("s" + i, 1 + random.nextInt(4));
      if (random.nextInt(6) == 0) {
        made.blacklist.add("s" + i);
      }
    }
    for (String topology : List.of("t", "u", "v")) {
      made.topology(topology, 1 + random.nextInt(5), 1 + random.nextInt(12));
    }
    return made;
  }

  @Test
  void newWorkGoesExactlyWhereEvenSchedulerPutsIt() {
    phost.close();
    int placed = 0;
    for (int seed = 0; seed < 100; seed++) {
      Nimbus twin = random(seed);
      twin.round(new EvenScheduler());
      nimbus = random(seed);
      round();
      for (String topology : List.of("t", "u", "v")) {
        assertEquals(twin.workers(topology), nimbus.workers(topology), "seed " + seed);
        placed += nimbus.slots(topology).size();
      }
    }
    assertTrue(placed > 300, placed + " workers");
  }
}
