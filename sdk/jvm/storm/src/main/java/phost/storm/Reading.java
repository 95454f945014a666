package phost.storm;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What a worker measured over one period. CPU is in cores, and what is unknown is NaN.
 *
 * @param runningSeconds since all its executors had started
 * @param cpu of the whole process, as is memoryMb
 * @param keptMb the heap that has outlived a collection
 */
record Reading(
    double seconds,
    double runningSeconds,
    double cpu,
    double memoryMb,
    double keptMb,
    Latency latency,
    List<Part> executors) {
  static final int LONGEST_SECONDS = 600;

  /** ZooKeeper drops a client that writes 1 MiB. At 8 bytes each, this is half of that. */
  private static final int MAX_LINKS = 64_000;

  private static final int VERSION = 1;

  /** Above these, sums over a cluster could pass what phost takes for a mistake of units. */
  private static final double MAX_CORES = 1e4;

  private static final double MAX_AMOUNT = 1e10;

  /** The number of tuples that were timed, and their seconds in all. */
  record Latency(double tuples, double seconds) {
    static final Latency NONE = new Latency(0, 0);

    Latency plus(Latency other) {
      return new Latency(tuples + other.tuples, seconds + other.seconds);
    }
  }

  /** An executor's range of tasks, and the tuples a second that it sent to each task. */
  record Part(int first, int last, double cpu, Map<Integer, Double> sent) {}

  /** Keeps each executor's heaviest links, if there are too many. */
  byte[] encode() {
    int each = MAX_LINKS / Math.max(1, executors.size());
    int size = 36 + executors.stream().mapToInt(e -> 16 + 8 * Math.min(each, e.sent.size())).sum();
    ByteBuffer out = ByteBuffer.allocate(size).putInt(VERSION);
    for (double x :
        List.of(seconds, runningSeconds, cpu, memoryMb, keptMb, latency.tuples, latency.seconds)) {
      out.putFloat((float) x);
    }
    out.putInt(executors.size());
    for (Part e : executors) {
      out.putInt(e.first).putInt(e.last).putFloat((float) e.cpu);
      out.putInt(Math.min(each, e.sent.size()));
      e.sent.entrySet().stream()
          .sorted(Map.Entry.<Integer, Double>comparingByValue().reversed())
          .limit(each)
          .forEach(link -> out.putInt(link.getKey()).putFloat(link.getValue().floatValue()));
    }
    return out.array();
  }

  /** Any topology can write these bytes, so all that is wrong is an IllegalArgumentException. */
  static Reading decode(byte[] bytes) {
    ByteBuffer in = ByteBuffer.wrap(bytes == null ? new byte[0] : bytes);
    try {
      if (in.getInt() != VERSION) {
        throw new IllegalArgumentException(
            "a worker's reading is in another format; give Nimbus and the supervisors one jar");
      }
      Reading reading =
          new Reading(
              Math.min(known(in), LONGEST_SECONDS),
              known(in),
              figure(in, MAX_CORES),
              figure(in, MAX_AMOUNT),
              figure(in, MAX_AMOUNT),
              new Latency(known(in), known(in)),
              new ArrayList<>());
      for (int parts = in.getInt(); parts > 0; parts--) {
        Part part = new Part(in.getInt(), in.getInt(), figure(in, MAX_CORES), new HashMap<>());
        for (int links = in.getInt(); links > 0; links--) {
          part.sent.put(in.getInt(), known(in));
        }
        reading.executors.add(part);
      }
      return reading;
    } catch (BufferUnderflowException e) {
      throw new IllegalArgumentException("a worker's reading is cut short");
    }
  }

  private static double figure(ByteBuffer in, double most) {
    double x = in.getFloat();
    if (x < 0 || x > most) {
      throw new IllegalArgumentException("a worker's reading has the figure " + x);
    }
    return x;
  }

  private static double known(ByteBuffer in) {
    double x = figure(in, MAX_AMOUNT);
    if (Double.isNaN(x)) {
      throw new IllegalArgumentException("a worker's reading lacks a figure");
    }
    return x;
  }
}
