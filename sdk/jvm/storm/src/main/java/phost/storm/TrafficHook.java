package phost.storm;

import java.util.Map;
import org.apache.storm.hooks.BaseTaskHook;
import org.apache.storm.hooks.info.EmitInfo;
import org.apache.storm.hooks.info.SpoutAckInfo;
import org.apache.storm.task.TopologyContext;

/**
 * Measures a task for {@link Scheduler}. Name it in {@code topology.auto.task.hooks}. It never
 * throws or waits, and a tuple costs it one atomic addition for each task that it goes to.
 */
public final class TrafficHook extends BaseTaskHook {
  private static final Trouble TROUBLE = new Trouble("a task goes unmeasured");

  private Counts counts = new Counts(0);
  private Meter meter;

  @Override
  public void prepare(Map<String, Object> conf, TopologyContext context) {
    try {
      // Each worker has a system task, numbered -1, which no scheduler places.
      if (context.getThisTaskId() > 0) {
        counts = new Counts(context.getTaskToComponent().size());
        meter = Meter.join(conf, context, counts);
      }
    } catch (RuntimeException | LinkageError e) {
      TROUBLE.note(e);
    }
  }

  @Override
  public void emit(EmitInfo info) {
    if (info.outTasks != null) {
      for (Integer task : info.outTasks) {
        // A direct emit that nothing subscribes to has a null here.
        if (task != null) {
          counts.sent(task);
        }
      }
    }
  }

  @Override
  public void spoutAck(SpoutAckInfo info) {
    // Storm times only a sample of the tuples.
    if (info.completeLatencyMs != null && info.completeLatencyMs >= 0) {
      counts.completed(info.completeLatencyMs);
    }
  }

  @Override
  public void cleanup() {
    if (meter != null) {
      meter.leave();
      meter = null;
    }
  }
}
