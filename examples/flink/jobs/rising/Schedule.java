package rising;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** When records arrive. The rate runs straight from each point to the next, and then stays. */
final class Schedule {
  private final double[] seconds;
  private final double[] rates;

  /** Reads lines of a Unix time and a rate. */
  Schedule(Path file) throws IOException {
    var lines = Files.readAllLines(file);
    seconds = lines.stream().mapToDouble(line -> Double.parseDouble(line.split(" ")[0])).toArray();
    rates = lines.stream().mapToDouble(line -> Double.parseDouble(line.split(" ")[1])).toArray();
  }

  /** Returns how many records have arrived. */
  long arrived() {
    double now = System.currentTimeMillis() / 1e3;
    double total = 0;
    for (int i = 0; i < seconds.length && seconds[i] < now; i++) {
      boolean last = i + 1 == seconds.length;
      double span = (last ? now : Math.min(now, seconds[i + 1])) - seconds[i];
      if (span > 0) {
        double slope = last ? 0 : (rates[i + 1] - rates[i]) / (seconds[i + 1] - seconds[i]);
        total += span * (rates[i] + slope * span / 2);
      }
    }
    return (long) total;
  }
}
