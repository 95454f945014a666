package phost.storm;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.storm.scheduler.Cluster;
import org.apache.storm.scheduler.SchedulerAssignment;
import org.apache.storm.scheduler.SupervisorDetails;
import org.apache.storm.scheduler.TopologyDetails;
import org.apache.storm.scheduler.WorkerSlot;

/** Where each executor is, as Nimbus sees it at one moment. */
final class Layout {
  /** Storm restarts a worker when either of these changes. */
  record Worker(WorkerSlot slot, Set<Executor> executors) {}

  private final Map<String, List<Executor>> executors = new LinkedHashMap<>();
  private final Map<WorkerSlot, Worker> bySlot = new HashMap<>();
  private final Map<Executor, Worker> byExecutor = new HashMap<>();
  private final Map<String, SupervisorDetails> nodes = new TreeMap<>();

  Layout(Cluster cluster) {
    for (TopologyDetails topology : cluster.getTopologies()) {
      String id = topology.getId();
      SchedulerAssignment assignment = cluster.getAssignmentById(id);
      List<Executor> all = new ArrayList<>();
      topology
          .getExecutorToComponent()
          .forEach((e, name) -> all.add(new Executor(id, name, e.getStartTask(), e.getEndTask())));
      all.sort(Comparator.comparingInt(Executor::first));
      executors.put(id, all);
      for (Executor executor : assignment == null ? List.<Executor>of() : all) {
        WorkerSlot slot = assignment.getExecutorToSlot().get(executor.details());
        if (slot != null) {
          Worker worker = bySlot.computeIfAbsent(slot, s -> new Worker(s, new HashSet<>()));
          worker.executors.add(executor);
          byExecutor.put(executor, worker);
        }
      }
    }
    for (SupervisorDetails supervisor : cluster.getSupervisors().values()) {
      if (!cluster.getAssignablePorts(supervisor).isEmpty()) {
        nodes.put(supervisor.getId(), supervisor);
      }
    }
  }

  List<String> topologies() {
    return List.copyOf(executors.keySet());
  }

  /** Returns a topology's executors, in the order of their tasks. */
  List<Executor> executors(String topology) {
    return executors.get(topology);
  }

  List<Executor> executors() {
    return executors.values().stream().flatMap(List::stream).toList();
  }

  Map<WorkerSlot, Worker> workers() {
    return Collections.unmodifiableMap(bySlot);
  }

  /** Returns null if it has none. */
  Worker worker(Executor executor) {
    return byExecutor.get(executor);
  }

  /** Returns null if it has none. */
  String node(Executor executor) {
    Worker worker = worker(executor);
    return worker == null ? null : worker.slot.getNodeId();
  }

  /**
   * Returns the supervisors that can start a worker, by id. Workers can outlive a supervisor, or
   * run on a blacklisted one, and are left alone there.
   */
  Map<String, SupervisorDetails> nodes() {
    return Collections.unmodifiableMap(nodes);
  }
}
