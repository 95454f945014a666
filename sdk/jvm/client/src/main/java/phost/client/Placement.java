package phost.client;

import java.util.Map;

/**
 * Where a plan's operators should run.
 *
 * @param devices a device for each operator; empty while the job is only observed
 * @param advice while the job is only observed, the devices that the policy would choose
 * @param seconds the predicted time, or null while any part of it is unknown
 * @param plan the host's id for the plan, as in its records
 */
public record Placement(
    Map<String, String> devices, Map<String, String> advice, Double seconds, String plan) {
  public Placement {
    devices = devices == null ? Map.of() : Map.copyOf(devices);
    advice = advice == null ? Map.of() : Map.copyOf(advice);
  }
}
