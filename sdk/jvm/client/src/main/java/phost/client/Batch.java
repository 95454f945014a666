package phost.client;

import java.util.Map;

/**
 * What a query or a report is about.
 *
 * @param number ties a report to its decision, and must differ from one batch of a plan to the next
 * @param timeSeconds stream time, or null for the time since the job attached
 * @param features numbers for the policy, which only a query carries
 */
public record Batch(long number, Double timeSeconds, Map<String, Double> features) {
  public Batch {
    features = Map.copyOf(features);
  }

  public Batch(long number) {
    this(number, null, Map.of());
  }
}
