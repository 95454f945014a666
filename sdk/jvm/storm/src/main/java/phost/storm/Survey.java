package phost.storm;

import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import phost.storm.Readings.Post;

/**
 * What is known of each executor, from one round to the next. An executor is starting from when it
 * is assigned, or falls silent, until its worker posts a reading or has had long enough. Nimbus
 * assigns a worker that never starts again and again, so only the first time counts.
 */
final class Survey {
  /**
   * An executor's figures, with NaN for the unknown.
   *
   * @param processMb its share of all its worker's memory, most of which would not move with it
   * @param sent tuples a second, by the task that they went to
   */
  record Figures(double cpu, double memoryMb, double processMb, Map<Integer, Double> sent) {
    static final Figures UNKNOWN = new Figures(Double.NaN, Double.NaN, Double.NaN, Map.of());
  }

  private static final class Track {
    Layout.Worker worker; // the last that it had
    long heardNanos;
    Long assignedNanos; // until its new worker is heard from
    Set<String> retired = Set.of(); // the authors from before that assignment
    boolean awaited; // it has been assigned since it was last heard
    Figures figures = Figures.UNKNOWN;
    Heaps.Use heap; // the last that was measured, or null

    void assign(Layout.Worker next, long now) {
      worker = next;
      if (!awaited) {
        heardNanos = now;
      }
      awaited = true;
    }
  }

  /** A reading stays current for three of its periods, and this. */
  private static final double SLACK_SECONDS = 5;

  private final long patienceNanos;
  private final Map<Executor, Track> tracks = new HashMap<>();
  private Map<String, List<Post>> posts = Map.of();
  private int starting;
  private Double moveSeconds;
  private Reading.Latency latency = Reading.Latency.NONE;

  Survey(Duration patience) {
    patienceNanos = patience.toNanos();
  }

  void update(Layout layout, Map<String, List<Post>> latest, long now) {
    posts = latest;
    starting = 0;
    latency = Reading.Latency.NONE;
    tracks.keySet().retainAll(new HashSet<>(layout.executors()));
    for (String topology : layout.topologies()) {
      Map<Executor, Post> heard = new HashMap<>();
      int before = starting;
      for (Executor executor : layout.executors(topology)) {
        Track track = track(executor, now);
        Layout.Worker worker = layout.worker(executor);
        if (worker != null && !worker.equals(track.worker)) {
          // Another Nimbus assigned it.
          track.assign(worker, now);
          track.assignedNanos = null;
          track.retired = Set.of();
        }
        Post post = worker == null ? null : current(topology, track, now);
        if (post != null) {
          heard.put(executor, post);
          hear(track, post, now);
        } else if (now - track.heardNanos < patienceNanos) {
          starting++;
        } else {
          track.figures = Figures.UNKNOWN;
        }
      }
      // While part of a topology is down the rest idles, which says nothing of its needs.
      if (starting == before) {
        heard.forEach((executor, post) -> tracks.get(executor).figures = share(post, executor));
        heard.values().stream()
            .collect(Collectors.toMap(Post::author, p -> p.reading().latency(), (a, b) -> a))
            .forEach((author, timed) -> latency = latency.plus(timed));
      }
    }
  }

  /** Notes the workers that a round has changed. Their predecessors post for a while yet. */
  void assigned(Layout layout, long now) {
    for (Executor executor : layout.executors()) {
      Track track = track(executor, now);
      Layout.Worker worker = layout.worker(executor);
      if (worker != null && !worker.equals(track.worker)) {
        // A rebalance hides workers, and may leave them as they were.
        if (track.worker != null) {
          track.assignedNanos = now;
          track.retired =
              postsOf(executor.topology()).stream().map(Post::author).collect(Collectors.toSet());
        }
        track.assign(worker, now);
      }
    }
  }

  Figures figures(Executor executor) {
    return tracks.get(executor).figures;
  }

  /** Returns what the executor's worker held when it was last measured, or null. */
  Heaps.Use heap(Executor executor) {
    Track track = tracks.get(executor);
    return track == null ? null : track.heap;
  }

  /** Returns why nothing should move now, or null. */
  String held() {
    return starting == 0 ? null : "workers are still starting, for " + starting + " executors";
  }

  /** Returns how long the last restart of a worker took, or null. */
  Double moveSeconds() {
    return moveSeconds;
  }

  /** Returns the mean over the tuples that spouts timed, or null. */
  Double latencySeconds() {
    double mean = latency.seconds() / latency.tuples();
    return mean <= Duration.ofDays(1).toSeconds() ? mean : null;
  }

  private Track track(Executor executor, long now) {
    return tracks.computeIfAbsent(
        executor,
        e -> {
          Track track = new Track();
          track.heardNanos = now;
          return track;
        });
  }

  private List<Post> postsOf(String topology) {
    return posts.getOrDefault(topology, List.of());
  }

  /** A worker that crashed leaves its post for a while, so the youngest author counts. */
  private Post current(String topology, Track track, long now) {
    Post best = null;
    for (Post post : postsOf(topology)) {
      Reading reading = post.reading();
      if ((now - post.seenNanos()) / 1e9 < 3 * reading.seconds() + SLACK_SECONDS
          && !track.retired.contains(post.author())
          && describes(reading, track.worker)
          && (best == null || reading.runningSeconds() < best.reading().runningSeconds())) {
        best = post;
      }
    }
    return best;
  }

  private static boolean describes(Reading reading, Layout.Worker worker) {
    return reading.executors().size() == worker.executors().size()
        && worker.executors().stream().allMatch(e -> part(reading, e) != null);
  }

  private static Reading.Part part(Reading reading, Executor executor) {
    for (Reading.Part part : reading.executors()) {
      if (part.first() == executor.first() && part.last() == executor.last()) {
        return part;
      }
    }
    return null;
  }

  private void hear(Track track, Post post, long now) {
    track.heardNanos = now;
    track.awaited = false;
    double keptMb = post.reading().keptMb();
    track.heap = Double.isNaN(keptMb) ? null : new Heaps.Use(track.worker, keptMb);
    if (track.assignedNanos != null) {
      double since = (post.seenNanos() - track.assignedNanos) / 1e9;
      moveSeconds = Math.max(0, since - post.reading().runningSeconds());
      track.assignedNanos = null;
    }
  }

  /**
   * The JVM cannot say whose the heap is, so it is shared equally. Sending, receiving and
   * collecting garbage follow the executors, so each bears that CPU in proportion to its own.
   */
  private static Figures share(Post post, Executor executor) {
    Reading reading = post.reading();
    Reading.Part own = part(reading, executor);
    int count = reading.executors().size();
    double all = reading.executors().stream().mapToDouble(Reading.Part::cpu).sum();
    double cpu = all > 0 && reading.cpu() > all ? own.cpu() / all * reading.cpu() : own.cpu();
    return new Figures(cpu, reading.keptMb() / count, reading.memoryMb() / count, own.sent());
  }
}
