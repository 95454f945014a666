package phost.client;

import java.util.List;
import java.util.Map;

/**
 * Where a cluster's tasks should run. The client does not check it against the cluster.
 *
 * @param assignment task to node; empty while the cluster is only observed
 * @param advice what the policy would choose, while observing or if the host held moves back
 * @param unplaced the tasks that have no node, and fit on none
 * @param shortCpu how much more the nodes would need for all to fit, as is shortMemoryMb
 * @param remoteTuplesPerSecond what then crosses between nodes
 */
public record Schedule(
    Map<String, String> assignment,
    Map<String, String> advice,
    List<String> unplaced,
    double shortCpu,
    double shortMemoryMb,
    double remoteTuplesPerSecond) {
  public Schedule {
    assignment = assignment == null ? Map.of() : Map.copyOf(assignment);
    advice = advice == null ? Map.of() : Map.copyOf(advice);
    unplaced = unplaced == null ? List.of() : List.copyOf(unplaced);
  }
}
