package topn;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** Stands in for a real job's work, with the same CPU time on any machine. */
final class Work {
  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
  private static final long NANOS = 1_200_000;

  private Work() {}

  static void spend() {
    long end = THREADS.getCurrentThreadCpuTime() + NANOS;
    while (THREADS.getCurrentThreadCpuTime() < end) {
      Thread.onSpinWait();
    }
  }
}
