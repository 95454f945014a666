package phost.storm;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A scheduler between stand-ins for Nimbus, the workers and phost, on a clock of the test's. */
@Timeout(90)
abstract class SchedulerCase {
  @TempDir Path folder;
  final Map<String, List<Readings.Post>> posts = new HashMap<>();
  Nimbus nimbus = new Nimbus();
  StandIn phost;
  Scheduler scheduler;
  long nanos;
  double keptMb = 60;

  @BeforeEach
  void start() throws IOException {
    phost = new StandIn();
    nimbus.conf.put("phost.server", phost.address());
    Path token = Files.writeString(folder.resolve("token"), "secret".repeat(3));
    nimbus.conf.put("phost.token.file", token.toString());
    nimbus.conf.put("phost.deadline.secs", 60);
    restart();
  }

  @AfterEach
  void stop() {
    scheduler.cleanup();
    phost.close();
  }

  /** Replaces the scheduler, as a new Nimbus does. */
  void restart() {
    if (scheduler != null) {
      scheduler.cleanup();
    }
    scheduler = new Scheduler(conf -> (topologies, wait) -> Map.copyOf(posts), () -> nanos);
    scheduler.prepare(nimbus.conf, null);
  }

  void round() {
    nimbus.round(scheduler);
  }

  void pass(int seconds) {
    nanos += TimeUnit.SECONDS.toNanos(seconds);
  }

  /** Runs a round just after every worker has posted, each executor having used so many cores. */
  void measuredRound(double cpu) {
    posts.clear();
    for (String topology : nimbus.assignments.keySet()) {
      nimbus
          .slots(topology)
          .forEach(
              (slot, executors) -> {
                List<Reading.Part> parts =
                    executors.stream()
                        .map(e -> new Reading.Part(e.getStartTask(), e.getEndTask(), cpu, Map.of()))
                        .toList();
                post(topology, slot.getId() + executors, cpu * parts.size(), parts);
              });
    }
    round();
  }

  /** Posts a reading over 10 s, by a worker that has run for 30 s. */
  void post(String topology, String author, double cpu, List<Reading.Part> parts) {
    Reading reading = new Reading(10, 30, cpu, 300, keptMb, new Reading.Latency(4, 0.1), parts);
    List<Readings.Post> all = posts.computeIfAbsent(topology, t -> new ArrayList<>());
    all.removeIf(post -> post.author().equals(author));
    all.add(new Readings.Post(author, reading, nanos));
  }

  void assertStatus(String topology, String part) {
    assertTrue(nimbus.statuses.get(topology).contains(part), nimbus.statuses.get(topology));
  }
}
