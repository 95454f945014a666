package phost.storm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.storm.scheduler.ExecutorDetails;
import org.junit.jupiter.api.Test;

/** What phost is told. */
class ReportTest extends SchedulerCase {
  private void assertReport(String json) throws Exception {
    assertEquals(new ObjectMapper().readTree(json), phost.report);
  }

  private static Reading.Part part(int task, double cpu) {
    return new Reading.Part(task, task, cpu, Map.of());
  }

  @Test
  void executorsAreTasksAndWhatIsUnmeasuredIsLeftOut() throws Exception {
    nimbus.supervisor("a", 1);
    nimbus.topology(
        "t", 1, Map.of(new ExecutorDetails(1, 1), "__acker", new ExecutorDetails(2, 3), "count"));
    round();
    round();
    assertReport(
        """
        {"nodes": [{"name": "a", "cpu": 1.0, "memory_mb": 4096.0}],
         "tasks": [{"name": "t/__acker/1", "node": "a", "operator": "t/__acker"},
                   {"name": "t/count/2-3", "node": "a", "operator": "t/count"}],
         "held": "workers are still starting, for 2 executors"}""");

    Reading.Part acker = new Reading.Part(1, 1, 0.125, Map.of(2, 5.0, 3, 7.0, 99, 1.0));
    post("t", "w", 0.75, List.of(acker, new Reading.Part(2, 3, 0.25, Map.of(1, 20.0))));
    round();
    assertReport(
        """
        {"nodes": [{"name": "a", "cpu": 1.0, "memory_mb": 4096.0,
                    "used_cpu": 0.75, "used_memory_mb": 300.0}],
         "tasks": [{"name": "t/__acker/1", "node": "a", "operator": "t/__acker",
                    "cpu": 0.25, "memory_mb": 30.0},
                   {"name": "t/count/2-3", "node": "a", "operator": "t/count",
                    "cpu": 0.5, "memory_mb": 30.0}],
         "traffic": [{"from": "t/count/2-3", "to": "t/__acker/1", "tuples_per_second": 20.0},
                     {"from": "t/__acker/1", "to": "t/count/2-3", "tuples_per_second": 12.0}],
         "latency_seconds": 0.025}""");
  }

  @Test
  void movesAreHeldUntilTheNewWorkerItselfIsHeard() {
    nimbus.supervisor("a", 1).supervisor("b", 1).supervisor("c", 1);
    nimbus.topology("t", 2, 2).running("t", "a:1=1 b:1=2");
    post("t", "stays", 0.3, List.of(part(1, 0.3)));
    post("t", "old", 0.2, List.of(part(2, 0.2)));
    phost.moves(Map.of("t/c/2", "c"));
    round();
    assertNull(phost.held);

    pass(10);
    post("t", "stays", 0, List.of(part(1, 0)));
    post("t", "old", 0, List.of(part(2, 0)));
    round();
    assertNotNull(phost.held);
    assertEquals(0.3, phost.reported("nodes", "a").get("used_cpu").asDouble(), "not its idling");
    assertEquals(0.2, phost.reported("nodes", "c").get("used_cpu").asDouble());
    assertFalse(phost.report.has("move_seconds"));

    pass(32);
    post("t", "stays", 0.3, List.of(part(1, 0.3)));
    post("t", "new", 0.25, List.of(part(2, 0.25)));
    round();
    assertNull(phost.held);
    assertEquals(0.25, phost.reported("tasks", "t/c/2").get("cpu").asDouble());
    assertEquals(12, phost.report.get("move_seconds").asDouble());
  }

  @Test
  void aSilentWorkerHoldsMovesOnlyForAsLongAsAStartMayTake() {
    nimbus.supervisor("a", 1).topology("t", 1, 1).running("t", "a:1=1");
    measuredRound(0.1);
    pass(149);
    round();
    assertNotNull(phost.held);
    pass(2);
    round();
    assertNull(phost.held);
    assertFalse(phost.reported("tasks", "t/c/1").has("cpu"));
  }

  @Test
  void aTopologyThatNeverStartsHoldsMovesOnlyOnce() {
    nimbus.supervisor("a", 1).supervisor("b", 1).topology("t", 1, 1);
    for (int attempt = 0; attempt < 4; attempt++) {
      // Nimbus gives up on a worker after 120 s, and its executors get another slot.
      nimbus.assignments.clear();
      phost.moves(Map.of("t/c/1", attempt % 2 == 0 ? "a" : "b"));
      round();
      pass(120);
      round();
      assertEquals(attempt == 0, phost.held != null, "attempt " + attempt);
    }
  }

  @Test
  void aWorkerThatARebalanceLeavesAsItWasIsStillHeard() {
    nimbus.supervisor("a", 1).topology("t", 1, 1).running("t", "a:1=1");
    measuredRound(0.1);
    nimbus.assignments.clear();
    round();
    measuredRound(0.2);
    assertNull(phost.held);
    assertEquals(0.2, phost.reported("tasks", "t/c/1").get("cpu").asDouble());
  }

  @Test
  void theRealPhostTakesAnyNamesAndPutsTalkersTogether() throws Exception {
    Path program = Path.of(System.getenv().getOrDefault("PHOST", "../../../bin/phost"));
    Path state = folder.resolve("state");
    Path log = folder.resolve("log");
    Process process =
        new ProcessBuilder(
                program.toString(), "serve", "--listen=127.0.0.1:0", "--state=" + state,
                "--mode=act", "--cool-down=0", "--policy=pcstream",
                // On nodes this idle, no move would repay its pause.
                "--set=pcstream.horizon=0s")
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    try {
      Path address = state.resolve("address");
      while (!Files.exists(address) || Files.size(address) == 0) {
        assertTrue(process.isAlive(), Files.readString(log, UTF_8));
        Thread.sleep(20);
      }
      nimbus.conf.put("phost.server", Files.readString(address));
      nimbus.conf.put("phost.token.file", state.resolve("engine.token").toString());
      restart();
      String odd = "数据😀\n".repeat(60);
      nimbus.supervisor("a", 1).supervisor("b", 1);
      nimbus.topology(
          odd, 2, Map.of(new ExecutorDetails(1, 1), odd, new ExecutorDetails(2, 2), "__acker"));
      nimbus.running(odd, "a:1=1 b:1=2");
      post(odd, "a", 0.1, List.of(new Reading.Part(1, 1, 0.1, Map.of(2, 1000.0))));
      post(odd, "b", 0.1, List.of(part(2, 0.1)));
      // A new server may still be starting, and a busy machine can make a policy late.
      for (int i = 0; i < 600 && nimbus.slots(odd).size() > 1; i++) {
        round();
        Thread.sleep(50);
      }
      assertStatus(odd, "Scheduled by phost (pcstream)");
      assertEquals(1, nimbus.slots(odd).size());
    } finally {
      process.destroyForcibly().waitFor();
    }
  }
}
