package phost.storm;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.apache.storm.Config;
import org.apache.storm.scheduler.Cluster;
import org.apache.storm.scheduler.TopologyDetails;
import org.apache.storm.scheduler.WorkerSlot;
import org.apache.storm.utils.ObjectReader;

/**
 * Judges whether a new worker would have enough heap. Storm gives it the sum of what its executors
 * declare, which is 128 MB each unless the topology says otherwise.
 */
final class Heaps {
  /** How much of a worker's heap has outlived a collection. */
  record Use(Layout.Worker worker, double keptMb) {}

  /** The serial and parallel collectors keep a third of the heap for new objects. */
  private static final double HEAP_PER_KEPT = 1.5;

  private final Cluster cluster;
  private final Layout layout;
  private final Function<Executor, Use> uses;

  /** Takes the last use of each executor's worker, which is null if it was never measured. */
  Heaps(Cluster cluster, Layout layout, Function<Executor, Use> uses) {
    this.cluster = cluster;
    this.layout = layout;
    this.uses = uses;
  }

  /** Reports whether these executors of one topology can safely be a worker by themselves. */
  boolean suffice(Collection<Executor> executors) {
    return holdMeasured(executors)
        && (executors.stream().allMatch(e -> uses.apply(e) != null)
            || givenMb(executors) >= usualMb(executors.iterator().next().topology()));
  }

  /**
   * The JVM cannot say whose the heap is, so any executor may bring all that its last worker held.
   * It needs no more for that than the worker had.
   */
  boolean holdMeasured(Collection<Executor> executors) {
    Map<WorkerSlot, Use> sources = new HashMap<>();
    for (Executor executor : executors) {
      Use use = uses.apply(executor);
      if (use != null) {
        sources.merge(use.worker.slot(), use, (a, b) -> a.keptMb >= b.keptMb ? a : b);
      }
    }
    double neededMb = 0;
    for (Use use : sources.values()) {
      neededMb += Math.min(HEAP_PER_KEPT * use.keptMb, givenMb(use.worker.executors()));
    }
    return givenMb(executors) >= neededMb;
  }

  /** Returns what EvenScheduler would give a worker, or Storm's default heap if that is less. */
  private double usualMb(String topology) {
    TopologyDetails details = cluster.getTopologies().getById(topology);
    Collection<Executor> all = layout.executors(topology);
    int each = all.size() / Math.max(1, details.getNumWorkers());
    return Math.min(
        givenMb(all) * each / all.size(),
        ObjectReader.getInt(details.getConf().get(Config.WORKER_HEAP_MEMORY_MB), 768));
  }

  private double givenMb(Collection<Executor> executors) {
    double sum = 0;
    for (Executor e : executors) {
      Double mb =
          cluster.getTopologies().getById(e.topology()).getOnHeapMemoryRequirement(e.details());
      sum += mb == null ? 0 : mb;
    }
    return sum;
  }
}
