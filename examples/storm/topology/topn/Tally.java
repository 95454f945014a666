package topn;

import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.storm.hooks.BaseTaskHook;
import org.apache.storm.hooks.info.BoltExecuteInfo;
import org.apache.storm.hooks.info.SpoutAckInfo;
import org.apache.storm.hooks.info.SpoutFailInfo;
import org.apache.storm.task.TopologyContext;

/**
 * The example's own measure, which shares nothing with phost's hook: it counts tuples as they
 * reach bolts. Each worker appends its totals to a file, twice a second.
 */
public final class Tally extends BaseTaskHook {
  private static final OperatingSystemMXBean SYSTEM =
      ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
  private static final AtomicLong LOCAL = new AtomicLong();
  private static final AtomicLong REMOTE = new AtomicLong();
  private static final AtomicLong ACKED = new AtomicLong();
  private static final AtomicLong FAILED = new AtomicLong();
  private static final AtomicLong TIMED = new AtomicLong();
  private static final AtomicLong LATENCY_MS = new AtomicLong();

  private Set<Integer> near;

  @Override
  public void prepare(Map<String, Object> conf, TopologyContext context) {
    near = Set.copyOf(context.getThisWorkerTasks());
    // Each worker has one system task, numbered -1.
    if (context.getThisTaskId() < 0) {
      String supervisor = Path.of(System.getProperty("storm.local.dir")).getFileName().toString();
      long tasks = near.stream().filter(task -> task > 0).count();
      String name = supervisor + "-" + ProcessHandle.current().pid() + "-" + tasks + ".tally";
      Path file = Path.of((String) conf.get(TopN.FOLDER), name);
      TimerTask write =
          new TimerTask() {
            @Override
            public void run() {
              write(file);
            }
          };
      new Timer(true).schedule(write, 0, 500);
    }
  }

  private static void write(Path file) {
    double now = System.currentTimeMillis() / 1e3;
    double cpu = SYSTEM.getProcessCpuTime() / 1e9;
    String line = List.of(now, cpu, LOCAL, REMOTE, ACKED, FAILED, TIMED, LATENCY_MS) + "\n";
    try {
      Files.writeString(file, line, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void boltExecute(BoltExecuteInfo info) {
    int source = info.tuple.getSourceTask();
    if (source > 0) {
      (near.contains(source) ? LOCAL : REMOTE).incrementAndGet();
    }
  }

  @Override
  public void spoutAck(SpoutAckInfo info) {
    ACKED.incrementAndGet();
    // Storm times only a sample of the records, and gives the others a negative latency.
    if (info.completeLatencyMs != null && info.completeLatencyMs >= 0) {
      TIMED.incrementAndGet();
      LATENCY_MS.addAndGet(info.completeLatencyMs);
    }
  }

  @Override
  public void spoutFail(SpoutFailInfo info) {
    FAILED.incrementAndGet();
  }
}
