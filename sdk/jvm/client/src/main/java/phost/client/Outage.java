package phost.client;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;

/** Finds out in the background whether the server is down, so that no call waits to learn it. */
final class Outage {
  private static final Duration PATIENCE = Duration.ofSeconds(3);
  private static final long FIRST_PAUSE_MS = 50;
  private static final long LONGEST_PAUSE_MS = 1000;

  private final Workers workers;
  private final Workers.Work<?> probe;
  private final AtomicBoolean probing = new AtomicBoolean();
  private volatile String cause;

  /** The probe fails with an {@link UnavailableException} if nothing answers it. */
  Outage(Workers workers, Workers.Work<?> probe) {
    this.workers = workers;
    this.probe = probe;
  }

  void failIfDown() throws UnavailableException {
    String known = cause;
    if (known != null) {
      throw new UnavailableException(known);
    }
  }

  /** Probes the server until it answers. */
  void suspect() {
    if (probing.compareAndSet(false, true)) {
      probe(FIRST_PAUSE_MS);
    }
  }

  private void probe(long pauseMs) {
    workers
        .chore(PATIENCE, probe)
        .whenComplete(
            (answer, error) -> {
              if (error == null) {
                cause = null;
                probing.set(false);
                return;
              }
              cause = error.getMessage().substring(UnavailableException.PREFIX.length());
              long next = Math.min(2 * pauseMs, LONGEST_PAUSE_MS);
              workers.after(Duration.ofMillis(pauseMs), () -> probe(next));
            });
  }
}
