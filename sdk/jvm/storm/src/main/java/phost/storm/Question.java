package phost.storm;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import org.apache.storm.scheduler.SupervisorDetails;
import phost.client.ClusterState;
import phost.client.Schedule;

/** One round's cluster in phost's terms, and phost's answer in Storm's. */
final class Question {
  /** The heaviest links are sent, in about this much of a request. */
  private static final int TRAFFIC_BYTES = 4 << 20;

  private static final int ROW_BYTES = 64; // beside the names

  private final Layout layout;
  private final Survey survey;
  private final Map<String, SupervisorDetails> nodes = new TreeMap<>();
  private final Map<Executor, String> names = new LinkedHashMap<>();

  /** Leaves out the executors that run where nothing may change, so that they stay. */
  Question(Layout layout, Survey survey) {
    this.layout = layout;
    this.survey = survey;
    nodes.putAll(layout.nodes());
    nodes.values().removeIf(supervisor -> !(supervisor.getTotalCpu() > 0));
    for (Executor executor : layout.executors()) {
      String node = layout.node(executor);
      if (node == null || nodes.containsKey(node)) {
        names.put(executor, executor.name());
      }
    }
  }

  ClusterState cluster() {
    List<ClusterState.Task> tasks = new ArrayList<>();
    names.forEach(
        (e, name) -> {
          Survey.Figures f = survey.figures(e);
          tasks.add(
              new ClusterState.Task(
                  name, known(f.cpu()), known(f.memoryMb()), layout.node(e), e.operator()));
        });
    Map<String, Double> cpu = sums(layout::node, Survey.Figures::cpu);
    Map<String, Double> memory = sums(layout::node, Survey.Figures::processMb);
    List<ClusterState.Node> described = new ArrayList<>();
    nodes.forEach(
        (id, supervisor) ->
            described.add(
                new ClusterState.Node(
                    id,
                    cores(supervisor),
                    supervisor.getTotalMemory() > 0 ? supervisor.getTotalMemory() : null,
                    known(cpu.get(id)),
                    known(memory.get(id)))));
    return new ClusterState(
        described, tasks, traffic(), survey.moveSeconds(), survey.latencySeconds(), survey.held());
  }

  /**
   * Returns the executors that an answer gives a new node.
   *
   * @throws IllegalArgumentException if phost should not have given it
   */
  Map<Executor, String> changes(Schedule answer) {
    Map<String, String> left = new HashMap<>(answer.assignment());
    Map<Executor, String> changes = new LinkedHashMap<>();
    names.forEach(
        (executor, name) -> {
          String from = layout.node(executor);
          String to = left.remove(name);
          if (to == null && from != null) {
            throw wrong("loses " + name);
          } else if (to != null && !nodes.containsKey(to)) {
            throw wrong("puts " + name + " on a supervisor that it was not offered");
          } else if (to != null && !to.equals(from)) {
            if (from != null && survey.held() != null) {
              throw wrong("moves " + name + ", though " + survey.held());
            }
            changes.put(executor, to);
          }
        });
    if (!left.isEmpty()) {
      throw wrong("has tasks that the cluster does not");
    }
    return changes;
  }

  /** Reports whether these changes, and no others, would newly exceed a node's capacity. */
  boolean overfills(Map<Executor, String> changes) {
    return overfills(changes, Survey.Figures::cpu, Question::cores)
        || overfills(changes, Survey.Figures::memoryMb, SupervisorDetails::getTotalMemory);
  }

  private boolean overfills(
      Map<Executor, String> changes,
      ToDoubleFunction<Survey.Figures> need,
      ToDoubleFunction<SupervisorDetails> capacity) {
    ToDoubleFunction<Survey.Figures> known =
        f -> Double.isNaN(need.applyAsDouble(f)) ? 0 : need.applyAsDouble(f);
    Map<String, Double> before = sums(layout::node, known);
    return sums(e -> changes.getOrDefault(e, layout.node(e)), known).entrySet().stream()
        .anyMatch(
            after -> {
              double limit = capacity.applyAsDouble(nodes.get(after.getKey()));
              double was = before.getOrDefault(after.getKey(), 0.0);
              return limit > 0 && after.getValue() > Math.max(limit, was);
            });
  }

  private Map<String, Double> sums(
      Function<Executor, String> node, ToDoubleFunction<Survey.Figures> figure) {
    Map<String, Double> sums = new HashMap<>();
    for (Executor e : names.keySet()) {
      if (node.apply(e) != null) {
        sums.merge(node.apply(e), figure.applyAsDouble(survey.figures(e)), Double::sum);
      }
    }
    return sums;
  }

  private List<ClusterState.Traffic> traffic() {
    List<ClusterState.Traffic> links = new ArrayList<>();
    for (String topology : layout.topologies()) {
      List<Executor> executors = layout.executors(topology);
      Map<Integer, String> byTask = new HashMap<>();
      for (Executor e : executors) {
        for (int task = e.first(); task <= e.last() && names.containsKey(e); task++) {
          byTask.put(task, names.get(e));
        }
      }
      for (Executor e : executors.stream().filter(names::containsKey).toList()) {
        Map<String, Double> rates = new TreeMap<>();
        survey
            .figures(e)
            .sent()
            .forEach(
                (task, rate) -> {
                  if (byTask.containsKey(task)) {
                    rates.merge(byTask.get(task), rate, Double::sum);
                  }
                });
        rates.forEach((to, rate) -> links.add(new ClusterState.Traffic(names.get(e), to, rate)));
      }
    }
    links.sort(Comparator.comparingDouble(ClusterState.Traffic::tuplesPerSecond).reversed());
    int count = 0;
    for (int bytes = 0; count < links.size() && bytes < TRAFFIC_BYTES; count++) {
      bytes += links.get(count).from().length() + links.get(count).to().length() + ROW_BYTES;
    }
    return links.subList(0, count);
  }

  /** To Storm, 100 is one core. */
  private static double cores(SupervisorDetails supervisor) {
    return supervisor.getTotalCpu() / 100;
  }

  private static Double known(Double x) {
    return x == null || x.isNaN() ? null : x;
  }

  private static IllegalArgumentException wrong(String how) {
    return new IllegalArgumentException("phost's answer " + how);
  }
}
