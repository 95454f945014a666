package phost.client;

import java.util.List;

/**
 * A cluster as it runs now: the schedule hook's report, and its question. CPU is in cores. What is
 * unknown is null, and never zero.
 *
 * @param nodes those that are alive
 * @param moveSeconds how long a move stops a task
 * @param latencySeconds from arrival to result
 * @param held why the engine cannot move running tasks now, or null
 */
public record ClusterState(
    List<Node> nodes,
    List<Task> tasks,
    List<Traffic> traffic,
    Double moveSeconds,
    Double latencySeconds,
    String held)
    implements Query<Schedule>, Report {
  public ClusterState {
    nodes = List.copyOf(nodes);
    tasks = List.copyOf(tasks);
    traffic = List.copyOf(traffic);
  }

  /** Asks about the cluster that was last reported, without sending it again. */
  public static ClusterState lastReported(String held) {
    return new ClusterState(List.of(), List.of(), List.of(), null, null, held);
  }

  @Override
  public String hook() {
    return "schedule";
  }

  @Override
  public Class<Schedule> answerType() {
    return Schedule.class;
  }

  /**
   * @param cpu what its tasks may use in all
   * @param memoryMb the same, or null for no limit
   * @param usedCpu null for the sum over its tasks, as is usedMemoryMb
   */
  public record Node(
      String name, double cpu, Double memoryMb, Double usedCpu, Double usedMemoryMb) {}

  /**
   * @param node where it runs, or null
   * @param operator the operator that it runs a part of, or null
   */
  public record Task(String name, Double cpu, Double memoryMb, String node, String operator) {}

  public record Traffic(String from, String to, double tuplesPerSecond) {}
}
