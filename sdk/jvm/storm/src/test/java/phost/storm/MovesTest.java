package phost.storm;

import static java.util.stream.Collectors.toMap;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** How phost's answers become workers. */
class MovesTest extends SchedulerCase {
  @Test
  void aMoveRestartsItsSourceAndTargetAndNoOther() {
    nimbus.supervisor("a", 2).supervisor("b", 2).supervisor("c", 2);
    nimbus.topology("t", 3, 5).running("t", "a:2=1,2 b:2=3,4 c:1=5");
    nimbus.topology("u", 2, 2).running("u", "a:1=1 b:1=2");
    phost.moves(Map.of("t/c/2", "b"));
    measuredRound(0.1);
    assertEquals("a:2=1 b:2=2,3,4 c:1=5", nimbus.workers("t"));
    assertEquals("a:1=1 b:1=2", nimbus.workers("u"));
    assertEquals(List.of("a:2", "b:2"), nimbus.freed);
  }

  @Test
  void anAnswerThatMovesNothingTouchesNothing() {
    nimbus.supervisor("a", 4).topology("t", 4, 3).running("t", "a:3=1,2 a:4=3");
    measuredRound(0.1);
    assertEquals("a:3=1,2 a:4=3", nimbus.workers("t"));
    assertEquals(List.of(), nimbus.freed);
    assertStatus("t", "Scheduled by phost (test)");
  }

  @Test
  void anArrivalJoinsTheWorkerThatRestartsAnyway() {
    nimbus.supervisor("a", 3).supervisor("b", 1);
    nimbus.topology("t", 3, 5).running("t", "a:1=1 a:2=2,3,4 b:1=5");
    phost.moves(Map.of("t/c/2", "b", "t/c/5", "a"));
    measuredRound(0.1);
    assertEquals("a:1=1 a:2=3,4,5 b:1=2", nimbus.workers("t"));
  }

  @Test
  void aNewTopologyGetsOneWorkerOnEachNodeThatPhostNames() {
    nimbus.supervisor("a", 2).supervisor("b", 2).supervisor("c", 2).topology("t", 3, 3);
    phost.moves(Map.of("t/c/1", "c", "t/c/2", "c", "t/c/3", "a"));
    round();
    assertEquals("a:1=3 c:1=1,2", nimbus.workers("t"));
  }

  @Test
  void aTopologyCanTakeTheSlotThatAnotherLeaves() {
    for (List<String> order : List.of(List.of("t", "u"), List.of("u", "t"))) {
      String taker = order.get(0);
      String leaver = order.get(1);
      restart();
      nimbus.supervisor("a", 1).supervisor("b", 1).supervisor("c", 1);
      nimbus.topology(taker, 1, 1).running(taker, "a:1=1");
      nimbus.topology(leaver, 1, 1).running(leaver, "b:1=1");
      phost.moves(Map.of(taker + "/c/1", "b", leaver + "/c/1", "c"));
      measuredRound(0.1);
      assertEquals("b:1=1 c:1=1", nimbus.workers(taker) + " " + nimbus.workers(leaver));
    }
  }

  @Test
  void noMoveLeavesAWorkerLessHeapThanOneOfItsExecutorsMayHold() {
    nimbus.supervisor("a", 1).supervisor("b", 1).topology("t", 1, 8);
    nimbus.running("t", "a:1=1,2,3,4,5,6,7,8");
    keptMb = 200;
    for (List<Integer> leaving : List.of(List.of(1), List.of(1, 2, 3, 4, 5, 6), List.of(1, 2, 3))) {
      assertEquals("a:1=1,2,3,4,5,6,7,8", nimbus.workers("t"));
      phost.moves(leaving.stream().collect(toMap(task -> "t/c/" + task, task -> "b")));
      measuredRound(0.1);
      assertStatus("t", leaving.size() == 3 ? "Scheduled by phost" : "too little heap");
    }
    assertEquals("a:1=4,5,6,7,8 b:1=1,2,3", nimbus.workers("t"));
  }

  @Test
  void fullWorkersMayStillMerge() {
    nimbus.supervisor("a", 1).supervisor("b", 1).topology("t", 2, 2).running("t", "a:1=1 b:1=2");
    keptMb = 120;
    phost.moves(Map.of("t/c/1", "b"));
    measuredRound(0.1);
    assertEquals("b:1=1,2", nimbus.workers("t"));
  }

  @Test
  void anUnmeasuredTopologyGetsNoSmallerHeapsThanItAskedFor() {
    nimbus.supervisor("a", 2).supervisor("b", 1).topology("t", 1, 3);
    phost.moves(Map.of("t/c/1", "a", "t/c/2", "a", "t/c/3", "b"));
    round();
    assertEquals("a:1=1,2,3", nimbus.workers("t"));
  }

  @Test
  void lostExecutorsStayTogetherIfTheyNeedTheHeap() {
    nimbus.supervisor("a", 2).supervisor("b", 1).topology("t", 3, 3).running("t", "b:1=1,2,3");
    keptMb = 200;
    measuredRound(0.1);
    nimbus.assignments.clear();
    phost.moves(Map.of("t/c/1", "a", "t/c/2", "a", "t/c/3", "b"));
    round();
    assertEquals("a:1=1,2,3", nimbus.workers("t"));
  }

  private void crowd() {
    nimbus.supervisor("a", 2).supervisor("b", 1).supervisor("c", 2);
    nimbus.topology("t", 1, 2).running("t", "a:1=1,2");
    nimbus.topology("u", 2, 2).running("u", "b:1=1 c:1=2");
    phost.moves(Map.of("t/c/1", "b", "t/c/2", "c", "u/c/2", "a"));
  }

  @Test
  void aTopologyThatLacksASlotStaysWhole() {
    crowd();
    measuredRound(0.1);
    assertEquals("a:1=1,2", nimbus.workers("t"));
    assertEquals("a:2=2 b:1=1", nimbus.workers("u"));
    assertStatus("t", "needs a slot");
    assertStatus("u", "Scheduled by phost");
  }

  @Test
  void nothingMovesIntoRoomThatWasNotMade() {
    crowd();
    measuredRound(0.4);
    assertEquals(List.of(), nimbus.freed);
    assertEquals("b:1=1 c:1=2", nimbus.workers("u"));
  }

  @Test
  void workersOnBlacklistedAndSilentSupervisorsAreLeftAlone() {
    nimbus.supervisor("a", 2).supervisor("b", 2).blacklist.add("b");
    nimbus.topology("t", 3, 4).running("t", "a:1=1 b:1=2 gone:1=3");
    measuredRound(0.1);
    assertEquals(1, phost.report.get("nodes").size());
    assertNull(phost.reported("tasks", "t/c/2"));
    assertEquals("a:1=1 a:2=4 b:1=2 gone:1=3", nimbus.workers("t"));

    phost.moves(Map.of("t/c/1", "b"));
    measuredRound(0.1);
    assertEquals(List.of(), nimbus.freed);
    assertStatus("t", "not offered");
  }

  @Test
  void aSlowWorkerThatVanishesIsReplacedAndTheRestStay() {
    nimbus.supervisor("a", 2).supervisor("b", 2).topology("t", 2, 4);
    nimbus.running("t", "a:1=1,2 b:1=3,4");
    measuredRound(0.1);
    nimbus.running("t", "a:1=1,2");
    phost.moves(Map.of("t/c/3", "a", "t/c/4", "b"));
    measuredRound(0.1);
    assertEquals("workers are still starting, for 2 executors", phost.held);
    assertEquals(0.1, phost.reported("tasks", "t/c/3").get("cpu").asDouble());
    assertEquals("a:1=1,2 a:2=3 b:1=4", nimbus.workers("t"));
    assertEquals(List.of(), nimbus.freed);
  }

  @Test
  void aNewNimbusReassignsNothing() {
    nimbus.supervisor("a", 2).supervisor("b", 2).topology("t", 4, 4);
    nimbus.running("t", "a:2=1,2,3 b:1=4");
    measuredRound(0.1);
    String told = phost.report.toString();

    restart();
    assertEquals(1, phost.attached.get(), "only the leader attaches");
    round();
    assertEquals(told, phost.report.toString());

    restart();
    posts.clear();
    phost.moves(Map.of("t/c/1", "b"));
    round();
    assertStatus("t", "though workers are still starting");
    assertEquals("a:2=1,2,3 b:1=4", nimbus.workers("t"));
    assertEquals(List.of(), nimbus.freed);
  }
}
