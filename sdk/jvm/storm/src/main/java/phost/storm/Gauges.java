package phost.storm;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;
import java.lang.management.MemoryType;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a running worker's threads, memory and counts. */
final class Gauges {
  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

  /** Hooks are prepared on another thread, and an idle executor never calls one. */
  private static final Pattern EXECUTOR = Pattern.compile("-executor\\[(\\d{1,9}), (\\d{1,9})]$");

  private static final double MB = 1 << 20;

  private record Runner(int first, int last, long thread) {}

  private final List<Runner> runners;
  private final Map<Integer, Counts> counts;
  private final long startedNanos = System.nanoTime();
  private final double[] threadSeconds;
  private double processSeconds;
  private long readNanos = startedNanos;

  private Gauges(List<Runner> runners, Map<Integer, Counts> counts) {
    this.runners = runners;
    this.counts = counts;
    threadSeconds = new double[runners.size()];
  }

  /** Returns null until each of the tasks has a thread, and has been opened or prepared. */
  static Gauges ifStarted(Set<Integer> tasks, Map<Integer, Counts> counts) {
    List<Runner> runners = new ArrayList<>();
    Set<Integer> missing = new HashSet<>(tasks);
    for (ThreadInfo thread : THREADS.getThreadInfo(THREADS.getAllThreadIds())) {
      Matcher name = EXECUTOR.matcher(thread == null ? "" : thread.getThreadName());
      if (name.find()) {
        int first = Integer.parseInt(name.group(1));
        int last = Integer.parseInt(name.group(2));
        if (!starting(thread.getThreadId()) && missing.removeIf(t -> t >= first && t <= last)) {
          runners.add(new Runner(first, last, thread.getThreadId()));
        }
      }
    }
    return missing.isEmpty() && counts.keySet().equals(tasks) ? new Gauges(runners, counts) : null;
  }

  /** An executor's init waits for the other workers, and then opens or prepares its tasks. */
  private static boolean starting(long id) {
    ThreadInfo thread = THREADS.getThreadInfo(id, Integer.MAX_VALUE);
    return thread == null
        || Arrays.stream(thread.getStackTrace())
            .anyMatch(
                frame ->
                    frame.getMethodName().equals("init")
                        && frame.getClassName().startsWith("org.apache.storm.executor."));
  }

  /** Returns what has happened since the last call. The first result means nothing. */
  Reading read() {
    long now = System.nanoTime();
    double seconds = Math.max(1, now - readNanos) / 1e9;
    readNanos = now;
    List<Reading.Part> parts = new ArrayList<>();
    Reading.Latency latency = Reading.Latency.NONE;
    for (int i = 0; i < runners.size(); i++) {
      Runner runner = runners.get(i);
      Map<Integer, Double> sent = new HashMap<>();
      for (int task = runner.first; task <= runner.last; task++) {
        counts.get(task).drainSent(sent, seconds);
        latency = latency.plus(counts.get(task).drainLatency());
      }
      double before = threadSeconds[i];
      boolean timed = THREADS.isThreadCpuTimeSupported();
      threadSeconds[i] = seconds(timed ? THREADS.getThreadCpuTime(runner.thread) : -1);
      double cpu = (threadSeconds[i] - before) / seconds;
      parts.add(new Reading.Part(runner.first, runner.last, cpu, sent));
    }
    double before = processSeconds;
    processSeconds =
        seconds(
            ManagementFactory.getOperatingSystemMXBean() instanceof OperatingSystemMXBean system
                ? system.getProcessCpuTime()
                : -1);
    double cpu = (processSeconds - before) / seconds;
    return new Reading(
        seconds, (now - startedNanos) / 1e9, cpu, committedMb(), keptMb(), latency, parts);
  }

  private static double seconds(long nanos) {
    return nanos < 0 ? Double.NaN : nanos / 1e9;
  }

  private static double committedMb() {
    MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
    long heap = memory.getHeapMemoryUsage().getCommitted();
    return (heap + memory.getNonHeapMemoryUsage().getCommitted()) / MB;
  }

  /** Eden fills and empties whatever the tasks hold. Before a collection, all is in Eden. */
  private static double keptMb() {
    long bytes =
        ManagementFactory.getMemoryPoolMXBeans().stream()
            .filter(pool -> pool.getType() == MemoryType.HEAP && !pool.getName().contains("Eden"))
            .mapToLong(pool -> pool.getUsage().getUsed())
            .sum();
    return bytes == 0 ? Double.NaN : bytes / MB;
  }
}
