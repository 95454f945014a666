package phost.storm;

import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;

/** What one task has done since it was last drained. A bolt may emit from any thread. */
final class Counts {
  private final AtomicLongArray sent;
  private final AtomicLong timed = new AtomicLong();
  private final AtomicLong latencyMs = new AtomicLong();

  /** Storm numbers a topology's tasks from 1. */
  Counts(int tasks) {
    sent = new AtomicLongArray(tasks + 1);
  }

  void sent(int task) {
    if (task > 0 && task < sent.length()) {
      sent.incrementAndGet(task);
    }
  }

  void completed(long milliseconds) {
    latencyMs.addAndGet(milliseconds);
    timed.incrementAndGet();
  }

  /** Adds the tuples a second that went to each task. */
  void drainSent(Map<Integer, Double> rates, double seconds) {
    for (int task = 1; task < sent.length(); task++) {
      if (sent.get(task) > 0) {
        rates.merge(task, sent.getAndSet(task, 0) / seconds, Double::sum);
      }
    }
  }

  Reading.Latency drainLatency() {
    return new Reading.Latency(timed.getAndSet(0), latencyMs.getAndSet(0) / 1e3);
  }
}
