package phost.storm;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.storm.cluster.DaemonType;
import org.apache.storm.task.TopologyContext;

/** A worker's one thread that takes readings and posts them, so that no task waits for either. */
final class Meter {
  /** A LocalCluster has many workers in one process. */
  private static final Map<String, Meter> BY_WORKER = new HashMap<>();

  private static final Duration STARTING_POLL = Duration.ofMillis(500);

  private final Trouble trouble = new Trouble("this worker's readings do not reach Nimbus");
  private final Map<Integer, Counts> counts = new ConcurrentHashMap<>();
  private final CountDownLatch ended = new CountDownLatch(1);
  private final Thread thread = new Thread(this::run, "phost-meter");
  private final Map<String, Object> conf;
  private final String topology;
  private final Set<Integer> tasks;
  private final Duration period;
  private final Duration warmup;

  private Meter(Map<String, Object> conf, TopologyContext context) {
    this.conf = conf;
    topology = context.getStormId();
    tasks = context.getThisWorkerTasks().stream().filter(t -> t > 0).collect(Collectors.toSet());
    period = new Settings(conf).period();
    warmup = new Settings(conf).warmup();
  }

  /** The last of a worker's tasks to join starts the thread. */
  static Meter join(Map<String, Object> conf, TopologyContext context, Counts counts) {
    synchronized (BY_WORKER) {
      String worker = context.getStormId() + ":" + context.getThisWorkerPort();
      Meter meter = BY_WORKER.computeIfAbsent(worker, key -> new Meter(conf, context));
      // A hook that is named twice is counted once.
      if (meter.counts.putIfAbsent(context.getThisTaskId(), counts) == null
          && meter.counts.size() == meter.tasks.size()) {
        meter.thread.setDaemon(true);
        meter.thread.start();
      }
      return meter;
    }
  }

  /** A worker's tasks end together, so the first to leave ends the readings. */
  void leave() {
    synchronized (BY_WORKER) {
      BY_WORKER.values().remove(this);
    }
    ended.countDown();
  }

  private void run() {
    // Storm halts a worker if any of its threads lets anything escape.
    try (Board board = new Board(conf, DaemonType.WORKER)) {
      Gauges gauges;
      while ((gauges = Gauges.ifStarted(tasks, counts)) == null) {
        if (endsWithin(STARTING_POLL)) {
          return;
        }
      }
      if (endsWithin(warmup)) {
        return;
      }
      gauges.read();
      String author = UUID.randomUUID().toString();
      while (!endsWithin(period)) {
        try {
          board.post(topology, author, gauges.read().encode());
        } catch (Exception e) {
          note(e);
        }
      }
    } catch (Throwable e) {
      note(e);
    }
  }

  /** An interrupt would cut the closing of the connection short, and leave the post behind. */
  private boolean endsWithin(Duration time) throws InterruptedException {
    return ended.await(time.toNanos(), TimeUnit.NANOSECONDS);
  }

  private void note(Throwable error) {
    if (ended.getCount() > 0) {
      trouble.note(error);
    }
  }
}
