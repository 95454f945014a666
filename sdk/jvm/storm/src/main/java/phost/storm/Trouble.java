package phost.storm;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import phost.client.PhostException;

/** Logs one warning for each spell of failures. */
final class Trouble {
  static final Logger LOG = LoggerFactory.getLogger("phost.storm");

  /** So long without a failure ends a spell. */
  private static final long QUIET_NANOS = TimeUnit.MINUTES.toNanos(5);

  private final String consequence;
  private Long lastNanos;

  Trouble(String consequence) {
    this.consequence = consequence;
  }

  /** Returns the cause, in words. */
  synchronized String note(Throwable error) {
    if (error instanceof ExecutionException && error.getCause() != null) {
      return note(error.getCause());
    }
    boolean worded = error instanceof PhostException || error instanceof IllegalArgumentException;
    String cause = worded ? error.getMessage() : error.toString();
    long now = System.nanoTime();
    if (lastNanos == null || now - lastNanos > QUIET_NANOS) {
      LOG.warn("{}: {}", consequence, cause);
    } else {
      LOG.debug("{}: {}", consequence, cause);
    }
    lastNanos = now;
    return cause;
  }
}
