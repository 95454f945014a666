package phost.client;

import com.google.gson.JsonObject;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A job that is attached to the host, and attached again whenever the host forgets it.
 *
 * <p>It is safe for concurrent use. Each call ends by the client's deadline. The asynchronous ones
 * never block, may overtake each other, and fail with a {@link PhostException}.
 */
public final class Job {
  private final Transport transport;
  private final Workers workers;
  private final Duration deadline;
  private final Attachment attachment;
  private final Plans plans = new Plans();
  private final Set<CompletableFuture<?>> pending = ConcurrentHashMap.newKeySet();

  private final CompletableFuture<Void> detached = new CompletableFuture<>();
  private boolean leaving;

  Job(String name, Transport transport, Workers workers, Duration deadline) {
    this.transport = transport;
    this.workers = workers;
    this.deadline = deadline;
    this.attachment = new Attachment(name, transport, workers);
  }

  /** Asks a hook's question. An interrupt ends the wait, and stays set. */
  public <A> Decision<A> decide(Batch batch, Query<A> query) throws PhostException {
    return Workers.await(decideAsync(batch, query));
  }

  public <A> CompletableFuture<Decision<A>> decideAsync(Batch batch, Query<A> query) {
    return submit(
        () -> {
          JsonObject request = request(batch);
          request.add("features", Json.encode(batch.features()));
          JsonObject response = send("Decide", request, query.hook(), query);
          Decision<?> head = Json.decode(response, Decision.class);
          Decision<A> decision =
              new Decision<>(
                  Json.string(response, "chosen_by"),
                  Json.string(response, "reason"),
                  head.exploring(),
                  head.approximate(),
                  head.observing(),
                  Json.decode(response.get(query.hook()), query.answerType()));
          plans.accept(query, decision);
          return decision;
        });
  }

  /** Tells the host what really ran. A report that fails is not kept, but may be sent again. */
  public void report(Batch batch, Report report) throws PhostException {
    Workers.await(reportAsync(batch, report));
  }

  public CompletableFuture<Void> reportAsync(Batch batch, Report report) {
    return submit(
        () -> {
          send("Report", request(batch), report.hook(), report);
          return null;
        });
  }

  /**
   * Ends the job in the background, after the calls that are under way. The result never fails,
   * since an attachment that is left behind expires.
   */
  public synchronized CompletableFuture<Void> detach() {
    if (!leaving) {
      leaving = true;
      CompletableFuture.allOf(pending.toArray(CompletableFuture<?>[]::new))
          .exceptionally(error -> null)
          .thenCompose(done -> attachment.end())
          .whenComplete((done, error) -> detached.complete(null));
    }
    return detached.copy();
  }

  CompletableFuture<Void> detached() {
    return detached;
  }

  private synchronized <T> CompletableFuture<T> submit(Workers.Work<T> work) {
    if (leaving) {
      return CompletableFuture.failedFuture(Attachment.ended());
    }
    CompletableFuture<T> call = workers.call(deadline, work);
    pending.add(call);
    call.whenComplete((value, error) -> pending.remove(call));
    return call;
  }

  private static JsonObject request(Batch batch) throws BadInputException {
    JsonObject request =
        Json.encode(
            batch.timeSeconds() == null ? Map.of() : Map.of("time_seconds", batch.timeSeconds()));
    request.addProperty("batch", batch.number());
    return request;
  }

  /** Makes a request, and again if the host has forgotten the job or the plan. */
  private JsonObject send(String method, JsonObject request, String hook, Object message)
      throws PhostException {
    request.add(hook, plans.encode(message, false));
    request.addProperty("job", attachment.id(null));
    boolean attachedAgain = false;
    boolean whole = false;
    while (true) {
      try {
        return transport.post(method, request);
      } catch (BadInputException e) {
        if (e.code().equals("not_found")) {
          if (attachedAgain) {
            throw new UnavailableException(
                "it forgot the job as soon as it was attached; is there more than one server at"
                    + " its address?");
          }
          attachedAgain = true;
          request.addProperty("job", attachment.id(Json.string(request, "job")));
        } else if (whole || !e.code().equals("failed_precondition")) {
          throw e;
        }
        // A new attachment knows no plans either.
        whole = true;
        request.add(hook, plans.encode(message, true));
      }
    }
  }
}
