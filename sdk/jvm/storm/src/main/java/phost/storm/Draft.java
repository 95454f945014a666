package phost.storm;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.storm.scheduler.Cluster;
import org.apache.storm.scheduler.EvenScheduler;
import org.apache.storm.scheduler.WorkerSlot;

/** The workers as they are to be. It changes the cluster only when applied. */
final class Draft {
  private static final Comparator<WorkerSlot> ORDER =
      Comparator.comparing(WorkerSlot::getNodeId).thenComparingInt(WorkerSlot::getPort);

  private final Cluster cluster;
  private final Layout layout;
  private final Heaps heaps;
  private final Map<String, String> refusals = new HashMap<>();
  private final Set<WorkerSlot> free = new TreeSet<>(ORDER);

  /** By topology. No worker is empty. */
  private final Map<String, Map<WorkerSlot, Set<Executor>>> workers = new HashMap<>();

  Draft(Cluster cluster, Layout layout, Heaps heaps) {
    this.cluster = cluster;
    this.heaps = heaps;
    this.layout = layout;
    free.addAll(cluster.getAvailableSlots());
    layout.topologies().forEach(topology -> workers.put(topology, new TreeMap<>(ORDER)));
    for (Layout.Worker worker : layout.workers().values()) {
      String topology = worker.executors().iterator().next().topology();
      workers.get(topology).put(worker.slot(), new HashSet<>(worker.executors()));
    }
  }

  /**
   * Takes executors to nodes, and returns the changes that it made. A topology gets all of its
   * changes, or none if a node has no slot for it or a worker would have too little heap.
   */
  Map<Executor, String> change(Map<Executor, String> changes) {
    Map<String, Map<Executor, String>> waiting = new LinkedHashMap<>();
    changes.forEach(
        (e, node) -> waiting.computeIfAbsent(e.topology(), t -> new HashMap<>()).put(e, node));
    // One topology may leave the slot that another needs.
    int count;
    do {
      count = waiting.size();
      waiting.entrySet().removeIf(entry -> change(entry.getKey(), entry.getValue()));
    } while (waiting.size() < count);
    Map<Executor, String> made = new HashMap<>(changes);
    made.keySet().removeIf(e -> waiting.containsKey(e.topology()));
    return made;
  }

  /** Returns why a topology's changes were not made, or null. */
  String refusal(String topology) {
    return refusals.get(topology);
  }

  private boolean change(String topology, Map<Executor, String> changes) {
    Map<WorkerSlot, Set<Executor>> before = workers.get(topology);
    Map<WorkerSlot, Set<Executor>> own = new TreeMap<>(ORDER);
    before.forEach((slot, executors) -> own.put(slot, new HashSet<>(executors)));
    Map<String, Set<Executor>> arrivals = new HashMap<>();
    changes.forEach((e, node) -> arrivals.computeIfAbsent(node, n -> new HashSet<>()).add(e));
    if (arrivals.keySet().stream()
        .anyMatch(node -> on(node, own.keySet()).isEmpty() && on(node, free).isEmpty())) {
      refusals.put(topology, "needs a slot on a supervisor that has none free");
      return false;
    }
    List<WorkerSlot> restarting = new ArrayList<>();
    own.forEach(
        (slot, executors) -> {
          if (executors.removeAll(changes.keySet())) {
            restarting.add(slot);
          }
        });
    arrivals.forEach(
        (node, arriving) -> {
          WorkerSlot slot = slotFor(arriving, node, own, on(node, restarting));
          own.computeIfAbsent(slot, s -> new HashSet<>()).addAll(arriving);
        });
    own.values().removeIf(Set::isEmpty);
    if (own.values().stream().anyMatch(w -> !before.containsValue(w) && !heaps.suffice(w))) {
      refusals.put(
          topology,
          "may leave a worker too little heap;"
              + " raise topology.component.resources.onheap.memory.mb");
      return false;
    }
    free.addAll(restarting);
    free.removeAll(own.keySet());
    workers.put(topology, own);
    refusals.remove(topology);
    return true;
  }

  /**
   * An executor is moved to be with others, so it joins their worker. One that had no worker is no
   * reason to restart them.
   */
  private WorkerSlot slotFor(
      Set<Executor> arriving,
      String node,
      Map<WorkerSlot, Set<Executor>> own,
      List<WorkerSlot> restarting) {
    if (!restarting.isEmpty()) {
      return restarting.get(0);
    }
    List<WorkerSlot> running = on(node, own.keySet());
    List<WorkerSlot> empty = on(node, free);
    boolean moved = arriving.stream().anyMatch(e -> layout.worker(e) != null);
    return !running.isEmpty() && (moved || empty.isEmpty()) ? smallest(running, own) : empty.get(0);
  }

  /**
   * Deals out the executors that still have no worker, as EvenScheduler does. That one stalls or
   * throws once a topology has as many workers as it asked for, or no slot is free. Lost
   * executors get fewer workers if their heaps would otherwise be too small.
   */
  void spread() {
    for (String topology : layout.topologies()) {
      Map<WorkerSlot, Set<Executor>> own = workers.get(topology);
      Set<Executor> placed = new HashSet<>();
      own.values().forEach(placed::addAll);
      List<Executor> waiting =
          layout.executors(topology).stream().filter(e -> !placed.contains(e)).toList();
      if (waiting.isEmpty()) {
        continue;
      }
      if (free.isEmpty()) {
        List<WorkerSlot> open =
            own.keySet().stream().filter(s -> layout.nodes().containsKey(s.getNodeId())).toList();
        for (int i = 0; i < waiting.size() && !open.isEmpty(); i++) {
          own.get(smallest(open, own)).add(waiting.get(i));
        }
        continue;
      }
      List<WorkerSlot> slots = EvenScheduler.sortSlots(new ArrayList<>(free));
      int wanted = cluster.getTopologies().getById(topology).getNumWorkers() - own.size();
      int count = Math.min(Math.max(1, wanted), slots.size());
      while (count > 1 && !deal(waiting, count).stream().allMatch(heaps::holdMeasured)) {
        count--;
      }
      List<Set<Executor>> dealt = deal(waiting, count);
      for (int i = 0; i < dealt.size(); i++) {
        free.remove(slots.get(i));
        own.put(slots.get(i), dealt.get(i));
      }
    }
  }

  private static List<Set<Executor>> deal(List<Executor> executors, int count) {
    List<Set<Executor>> dealt = new ArrayList<>();
    for (int i = 0; i < executors.size(); i++) {
      if (i < count) {
        dealt.add(new HashSet<>());
      }
      dealt.get(i % count).add(executors.get(i));
    }
    return dealt;
  }

  /** Frees the slots whose set of executors changes, and then assigns each its whole set. */
  void apply() {
    Map<WorkerSlot, Set<Executor>> changed = new TreeMap<>(ORDER);
    workers.values().forEach(changed::putAll);
    for (Layout.Worker worker : layout.workers().values()) {
      if (!changed.remove(worker.slot(), worker.executors())) {
        cluster.freeSlot(worker.slot());
      }
    }
    changed.forEach(
        (slot, executors) ->
            cluster.assign(
                slot,
                executors.iterator().next().topology(),
                executors.stream().map(Executor::details).toList()));
  }

  private static List<WorkerSlot> on(String node, Iterable<WorkerSlot> slots) {
    List<WorkerSlot> found = new ArrayList<>();
    for (WorkerSlot slot : slots) {
      if (slot.getNodeId().equals(node)) {
        found.add(slot);
      }
    }
    return found;
  }

  private static WorkerSlot smallest(List<WorkerSlot> slots, Map<WorkerSlot, Set<Executor>> own) {
    return slots.stream().min(Comparator.comparingInt(s -> own.get(s).size())).orElseThrow();
  }
}
