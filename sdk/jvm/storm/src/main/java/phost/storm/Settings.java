package phost.storm;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import phost.client.Options;

/** The keys of storm.yaml. A bad one is named in an IllegalArgumentException. */
record Settings(Map<String, Object> conf) {
  Options options() {
    String token = text("phost.token.file");
    String ca = text("phost.ca.file");
    if (token == null) {
      throw new IllegalArgumentException("phost.token.file is not set");
    }
    return new Options(
        text("phost.server"), Path.of(token), ca == null ? null : Path.of(ca), deadline());
  }

  String job() {
    return Objects.requireNonNullElse(text("phost.job"), "storm");
  }

  Duration deadline() {
    return seconds("phost.deadline.secs", 3, 0.01, 60);
  }

  Duration period() {
    return seconds("phost.measure.secs", 10, 0.01, Reading.LONGEST_SECONDS / 2);
  }

  Duration warmup() {
    return seconds("phost.warmup.secs", 20, 0, 3600);
  }

  /** Returns how long Nimbus waits for a worker to start. */
  Duration launch() {
    return seconds("nimbus.task.launch.secs", 120, 0, Integer.MAX_VALUE);
  }

  private String text(String key) {
    Object value = conf.get(key);
    return value == null || value.toString().isBlank() ? null : value.toString().strip();
  }

  private Duration seconds(String key, double usual, double least, int most) {
    Object value = Objects.requireNonNullElse(conf.get(key), usual);
    if (value instanceof Number n && n.doubleValue() >= least && n.doubleValue() <= most) {
      return Duration.ofNanos(Math.round(n.doubleValue() * 1e9));
    }
    throw new IllegalArgumentException(
        "%s is \"%s\"; give a number from %s to %d, without quotes"
            .formatted(key, value, least, most));
  }
}
