package phost.storm;

import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.storm.cluster.DaemonType;

/** Fetches the workers' readings on a thread of its own, so that Nimbus can stop waiting. */
final class Readings implements Scheduler.Source {
  /** A reading, and when it was first fetched, by Nimbus's clock. Workers' clocks play no part. */
  record Post(String author, Reading reading, long seenNanos) {}

  private record Fetched(byte[] bytes, Post post) {}

  private final Trouble trouble = new Trouble("some of the workers' readings are missing");
  private final Map<String, Map<String, Fetched>> latest = new ConcurrentHashMap<>();
  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(
          work -> {
            Thread made = new Thread(work, "phost-readings");
            made.setDaemon(true);
            return made;
          });
  private final Map<String, Object> conf;
  private Board board;
  private Future<?> fetching;

  Readings(Map<String, Object> conf) {
    this.conf = conf;
  }

  @Override
  public Map<String, List<Post>> read(List<String> topologies, Duration wait)
      throws InterruptedException {
    if (fetching == null || fetching.isDone()) {
      fetching = thread.submit(() -> topologies.forEach(this::fetch));
    }
    try {
      fetching.get(wait.toNanos(), TimeUnit.NANOSECONDS);
    } catch (ExecutionException e) {
      trouble.note(e);
    } catch (TimeoutException e) {
      // The fetch goes on, for the next round.
    }
    latest.keySet().retainAll(topologies);
    Map<String, List<Post>> posts = new HashMap<>();
    latest.forEach((id, all) -> posts.put(id, all.values().stream().map(Fetched::post).toList()));
    return posts;
  }

  private void fetch(String topology) {
    Map<String, Fetched> before = latest.getOrDefault(topology, Map.of());
    Map<String, Fetched> found = new HashMap<>();
    try {
      if (board == null) {
        board = new Board(conf, DaemonType.NIMBUS);
      }
      for (Map.Entry<String, byte[]> entry : board.read(topology).entrySet()) {
        String author = entry.getKey();
        byte[] bytes = entry.getValue();
        Fetched old = before.get(author);
        try {
          found.put(
              author,
              old != null && Arrays.equals(old.bytes, bytes)
                  ? old
                  : new Fetched(bytes, new Post(author, Reading.decode(bytes), System.nanoTime())));
        } catch (IllegalArgumentException e) {
          trouble.note(new IllegalArgumentException(topology + ": " + e.getMessage()));
        }
      }
      latest.put(topology, found);
    } catch (Exception e) {
      trouble.note(e);
    }
  }

  @Override
  public void close() {
    if (!thread.isShutdown()) {
      thread.submit(
          () -> {
            if (board != null) {
              board.close();
            }
          });
      thread.shutdown();
    }
  }
}
