package phost.client;

import java.util.List;
import java.util.Objects;

/**
 * Says what really ran, whether or not the batch got a decision.
 *
 * @param operators every operator of the plan
 * @param edges the transfers that were timed apart from their operators
 * @param latencySeconds the whole batch's time, or null
 */
public record PlaceReport(
    Plan plan,
    long rows,
    List<OperatorRun> operators,
    List<GroupRun> groups,
    List<EdgeRun> edges,
    Double latencySeconds)
    implements Report {
  public PlaceReport {
    Objects.requireNonNull(plan, "plan");
    operators = List.copyOf(operators);
    groups = List.copyOf(groups);
    edges = List.copyOf(edges);
  }

  @Override
  public String hook() {
    return "place";
  }

  /**
   * @param seconds null if it was not timed, or is in a group
   */
  public record OperatorRun(String name, String device, Double seconds) {}

  /** Operators that were timed together. An operator is in at most one group. */
  public record GroupRun(List<String> operators, double seconds) {
    public GroupRun {
      operators = List.copyOf(operators);
    }
  }

  public record EdgeRun(String from, String to, double seconds) {}
}
