package phost.storm;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.storm.Config;
import org.apache.storm.daemon.nimbus.Nimbus.StandaloneINimbus;
import org.apache.storm.generated.StormTopology;
import org.apache.storm.metric.StormMetricsRegistry;
import org.apache.storm.scheduler.Cluster;
import org.apache.storm.scheduler.ExecutorDetails;
import org.apache.storm.scheduler.IScheduler;
import org.apache.storm.scheduler.SchedulerAssignment;
import org.apache.storm.scheduler.SchedulerAssignmentImpl;
import org.apache.storm.scheduler.SupervisorDetails;
import org.apache.storm.scheduler.Topologies;
import org.apache.storm.scheduler.TopologyDetails;
import org.apache.storm.scheduler.WorkerSlot;
import org.apache.storm.scheduler.resource.normalization.ResourceMetrics;
import org.apache.storm.utils.Utils;

/** Keeps a cluster between rounds, and hands a scheduler Storm's own Cluster, as Nimbus does. */
final class Nimbus {
  private static final Map<String, Object> DEFAULTS = Utils.readDefaultConfig();

  final Map<String, Object> conf = new HashMap<>(DEFAULTS);
  final Map<String, SupervisorDetails> supervisors = new HashMap<>();
  final Set<String> blacklist = new HashSet<>();
  final Map<String, String> statuses = new HashMap<>();
  final Map<String, SchedulerAssignment> assignments = new HashMap<>();

  /** The slots that the last round freed. */
  final List<String> freed = new ArrayList<>();

  /** Makes the next round fail when it first assigns a slot after freeing one. */
  boolean failing;

  private final Map<String, TopologyDetails> topologies = new HashMap<>();

  Nimbus() {
    // The default looks up each host's name.
    conf.put(Config.STORM_NETWORK_TOPOGRAPHY_PLUGIN, OneRack.class.getName());
  }

  /** Puts every host in one rack. */
  public static final class OneRack
      implements org.apache.storm.networktopography.DNSToSwitchMapping {
    @Override
    public Map<String, String> resolve(List<String> names) {
      return Map.of();
    }
  }

  /** Adds a supervisor of one core, with ports from 1. */
  Nimbus supervisor(String id, int slots) {
    Map<String, Double> resources =
        Map.of(Config.SUPERVISOR_CPU_CAPACITY, 100.0, Config.SUPERVISOR_MEMORY_CAPACITY_MB, 4096.0);
    List<Integer> ports = IntStream.rangeClosed(1, slots).boxed().toList();
    supervisors.put(id, new SupervisorDetails(id, id, null, ports, resources));
    return this;
  }

  /** Adds a topology whose executors have one task each, of a component named c. */
  Nimbus topology(String id, int workers, int executors) {
    Map<ExecutorDetails, String> components = new HashMap<>();
    for (int task = 1; task <= executors; task++) {
      components.put(new ExecutorDetails(task, task), "c");
    }
    return topology(id, workers, components);
  }

  Nimbus topology(String id, int workers, Map<ExecutorDetails, String> components) {
    StormTopology graph = new StormTopology(Map.of(), Map.of(), Map.of());
    topologies.put(id, new TopologyDetails(id, conf, graph, workers, components, "owner"));
    return this;
  }

  /** Gives a topology workers, written as in "a:1=1,2 b:1=3". */
  Nimbus running(String topology, String workers) {
    Map<ExecutorDetails, WorkerSlot> slots = new HashMap<>();
    for (String worker : workers.split(" ")) {
      String[] parts = worker.split("[:=]");
      for (String task : parts[2].split(",")) {
        int number = Integer.parseInt(task);
        slots.put(
            new ExecutorDetails(number, number),
            new WorkerSlot(parts[0], Integer.parseInt(parts[1])));
      }
    }
    assignments.put(topology, new SchedulerAssignmentImpl(topology, slots, null, null));
    return this;
  }

  Map<WorkerSlot, Collection<ExecutorDetails>> slots(String topology) {
    return assignments.containsKey(topology)
        ? assignments.get(topology).getSlotToExecutors()
        : Map.of();
  }

  /** Returns a topology's workers, written as for {@link #running}. */
  String workers(String topology) {
    Map<String, String> sorted = new TreeMap<>();
    slots(topology)
        .forEach(
            (slot, executors) ->
                sorted.put(
                    slot.getId(),
                    executors.stream()
                        .map(ExecutorDetails::getStartTask)
                        .sorted()
                        .map(String::valueOf)
                        .collect(joining(","))));
    return sorted.entrySet().stream().map(Object::toString).collect(joining(" "));
  }

  void round(IScheduler scheduler) {
    freed.clear();
    Topologies all = new Topologies(topologies);
    ResourceMetrics metrics = new ResourceMetrics(new StormMetricsRegistry());
    Cluster cluster =
        new Cluster(new StandaloneINimbus(), metrics, supervisors, assignments, all, conf) {
          @Override
          public void freeSlot(WorkerSlot slot) {
            freed.add(slot.getId());
            super.freeSlot(slot);
          }

          @Override
          public void assign(WorkerSlot slot, String id, Collection<ExecutorDetails> executors) {
            if (failing && !freed.isEmpty()) {
              failing = false;
              throw new NoSuchMethodError("as with another version of Storm");
            }
            super.assign(slot, id, executors);
          }
        };
    cluster.setBlacklistedHosts(blacklist);
    cluster.setStatusMap(statuses);
    scheduler.schedule(all, cluster);
    assignments.putAll(cluster.getAssignments());
    statuses.putAll(cluster.getStatusMap());
    freed.sort(null);
  }
}
