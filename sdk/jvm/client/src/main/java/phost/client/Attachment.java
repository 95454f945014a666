package phost.client;

import com.google.gson.JsonObject;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** The host's id for a job. All who need a new one share one call of Attach. */
final class Attachment {
  /** Attach starts policies and loads a model, and Detach saves it. */
  private static final Duration DEADLINE = Duration.ofSeconds(30);

  private final String name;
  private final Transport transport;
  private final Workers workers;

  private CompletableFuture<String> latest;
  private boolean ended;

  Attachment(String name, Transport transport, Workers workers) {
    this.name = name;
    this.transport = transport;
    this.workers = workers;
    this.latest = workers.chore(DEADLINE, this::attach);
  }

  /**
   * Waits for an id other than the lapsed one, which may be null. If the caller gives up, attaching
   * goes on, for the next call to find.
   */
  String id(String lapsed) throws PhostException {
    CompletableFuture<String> attempt;
    synchronized (this) {
      if (ended) {
        throw ended();
      }
      transport.outage().failIfDown();
      if (latest.isDone() && (latest.isCompletedExceptionally() || latest.join().equals(lapsed))) {
        latest = workers.chore(DEADLINE, this::attach);
      }
      attempt = latest;
    }
    try {
      return Workers.await(attempt);
    } finally {
      if (!attempt.isDone()) {
        transport.outage().suspect();
      }
    }
  }

  private String attach() throws PhostException {
    String id = Json.string(transport.post("Attach", object("name", name)), "job");
    if (id.isEmpty()) {
      throw Json.garbled("it has no id for the job");
    }
    return id;
  }

  /** Detaches, even if the attachment is still being made. */
  synchronized CompletableFuture<?> end() {
    ended = true;
    return latest.thenCompose(
        id -> workers.chore(DEADLINE, () -> transport.post("Detach", object("job", id))));
  }

  static BadInputException ended() {
    return new BadInputException("not_found", "the job is detached, or its client is closed");
  }

  private static JsonObject object(String key, String value) {
    JsonObject json = new JsonObject();
    json.addProperty(key, value);
    return json;
  }
}
