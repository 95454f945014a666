package phost.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static phost.client.Cases.AMPLE;
import static phost.client.Cases.QUERY;
import static phost.client.Cases.REPORT;
import static phost.client.Cases.eventually;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

/** Slow hosts, the queue, and threads. */
class WaitingTest extends StandInCase {
  private void holdThenAnswer(String method, String body) {
    host.on(
        method,
        x -> {
          host.hold();
          StandIn.reply(x, 200, body);
        });
  }

  @Test
  void aTrickledAnswerEndsAtTheDeadlineAndIsHungUpOn() throws Exception {
    Job job = attach(SHORT);
    recovers(job);
    CountDownLatch hungUp = new CountDownLatch(1);
    host.on(
        "Decide",
        x -> {
          try {
            x.sendResponseHeaders(200, 0);
            while (true) {
              x.getResponseBody().write(' ');
              x.getResponseBody().flush();
              Thread.sleep(10);
            }
          } catch (IOException | InterruptedException e) {
            hungUp.countDown();
          }
        });
    eventually(() -> unavailable(job).code().equals("deadline_exceeded") && hungUp.getCount() == 0);
    host.on("Decide", 200, StandIn.OBSERVED);
    recovers(job);
  }

  @Test
  void attachingOutlastsTheCallsThatGiveUp() throws Exception {
    holdThenAnswer("Attach", "{\"job\":\"slow\"}");
    Job job = attach(SHORT);
    assertEquals("deadline_exceeded", unavailable(job).code());
    assertEquals("deadline_exceeded", unavailable(job).code());
    host.release();
    recovers(job);
    assertEquals(1, host.requests("Attach").size());
  }

  @Test
  void callsToASilentHostSoonFailWithoutBeingSent() throws Exception {
    Job job = attach(SHORT);
    recovers(job);
    holdThenAnswer("Decide", StandIn.OBSERVED);
    holdThenAnswer("healthz", "ok");
    eventually(() -> unavailable(job).code().equals("unavailable"));
    int sent = host.requests("Decide").size();
    for (int i = 0; i < 100; i++) {
      unavailable(job);
    }
    assertEquals(sent, host.requests("Decide").size());
    assertNull(host.requests("healthz").get(0).authorization());
    host.release();
    recovers(job);
  }

  @Test
  void aFullQueueRefusesAtOnceAndCancellingMakesRoom() throws Exception {
    holdThenAnswer("Report", "{}");
    Job job = attach(AMPLE);
    List<CompletableFuture<Void>> calls = new ArrayList<>();
    for (int i = 0; i < Workers.CALLS_AT_ONCE + Workers.CALLS_WAITING; i++) {
      calls.add(job.reportAsync(new Batch(i), REPORT));
    }
    assertEquals("resource_exhausted", unavailable(job).code());
    calls.remove(calls.size() - 1).cancel(true);
    calls.add(job.reportAsync(BATCH, REPORT));
    host.release();
    calls.forEach(CompletableFuture::join);
    assertEquals(calls.size(), host.requests("Report").size());
  }

  @Test
  void anInterruptEndsTheWaitAndStaysSet() throws Exception {
    holdThenAnswer("Decide", StandIn.OBSERVED);
    Job job = attach(AMPLE);
    Thread.currentThread().interrupt();
    assertEquals("canceled", unavailable(job).code());
    assertTrue(Thread.interrupted());
  }

  @Test
  void aCallbackThatBlocksDelaysNoDeadline() throws Exception {
    holdThenAnswer("Decide", StandIn.OBSERVED);
    Job job = attach(SHORT);
    CompletableFuture<Void> gate = new CompletableFuture<>();
    CountDownLatch blocked = new CountDownLatch(1);
    job.decideAsync(BATCH, QUERY)
        .whenComplete(
            (decision, error) -> {
              blocked.countDown();
              gate.join();
            });
    blocked.await();
    assertEquals("deadline_exceeded", unavailable(job).code());
    gate.complete(null);
  }

  @Test
  void detachingFollowsTheReportsUnderWay() throws Exception {
    holdThenAnswer("Attach", "{\"job\":\"slow\"}");
    Job job = attach(AMPLE);
    job.reportAsync(BATCH, REPORT);
    CompletableFuture<Void> detached = job.detach();
    assertThrows(BadInputException.class, () -> job.decide(BATCH, QUERY));
    host.release();
    detached.join();
    client.close();
    assertEquals(
        List.of("Attach", "Report", "Detach"),
        host.requests().stream().map(StandIn.Request::method).toList());
    assertThrows(IllegalStateException.class, () -> client.attach("late"));
  }

  @Test
  void threadsAreDaemonsAndEndWithTheClient() throws Exception {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    recovers(attach(AMPLE));
    List<Thread> ours =
        Thread.getAllStackTraces().keySet().stream()
            .filter(t -> !before.contains(t) && !t.getName().startsWith(StandIn.THREAD))
            .toList();
    assertFalse(ours.isEmpty());
    ours.forEach(t -> assertTrue(t.isDaemon(), t.getName()));
    client.close();
    eventually(() -> ours.stream().noneMatch(t -> t.isAlive() && t.getName().startsWith("phost")));
  }
}
