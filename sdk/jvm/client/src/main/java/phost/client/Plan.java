package phost.client;

import java.util.List;
import java.util.Objects;

/** A graph of operators, and where they may run. Equal plans are one plan to the host. */
public record Plan(List<Device> devices, List<Operator> operators, List<Edge> edges) {
  public Plan {
    devices = List.copyOf(devices);
    operators = List.copyOf(operators);
    edges = List.copyOf(edges);
  }

  /**
   * @param kind such as "cpu" or "gpu"
   * @param card the UUID of its card, or empty
   */
  public record Device(String name, String kind, String card) {
    public Device {
      card = Objects.requireNonNullElse(card, "");
    }

    public Device(String name, String kind) {
      this(name, kind, "");
    }
  }

  /**
   * @param kind such as "Scan" or "Join"
   * @param allowed the names of the devices that it may run on. Empty means all.
   */
  public record Operator(String name, String kind, List<String> allowed) {
    public Operator {
      allowed = List.copyOf(allowed);
    }

    public Operator(String name, String kind) {
      this(name, kind, List.of());
    }
  }

  /** Carries rows from one operator to another. */
  public record Edge(String from, String to, List<Transition> forbidden) {
    public Edge {
      forbidden = List.copyOf(forbidden);
    }

    public Edge(String from, String to) {
      this(from, to, List.of());
    }
  }

  /** A pair of devices. */
  public record Transition(String from, String to) {}
}
