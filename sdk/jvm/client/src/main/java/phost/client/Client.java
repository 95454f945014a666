package phost.client;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * A client of {@code phost serve}, which need not be running yet. It is safe for concurrent use,
 * and its threads never keep the JVM alive.
 */
public final class Client implements AutoCloseable {
  private static final Duration DEFAULT_DEADLINE = Duration.ofMillis(250);
  private static final Duration LONGEST_DEADLINE = Duration.ofHours(1);
  private static final int CLOSE_SECONDS = 5;

  private final Duration deadline;
  private final Workers workers = new Workers();
  private final Transport transport;
  private final Set<Job> jobs = ConcurrentHashMap.newKeySet();
  private boolean closed;

  /** Checks the options and reads the CA file, but makes no connection. */
  public Client(Options options) throws BadInputException {
    deadline = Objects.requireNonNullElse(options.deadline(), DEFAULT_DEADLINE);
    if (deadline.isNegative() || deadline.isZero() || deadline.compareTo(LONGEST_DEADLINE) > 0) {
      throw new BadInputException(
          "the deadline is " + deadline + "; give a positive one, of at most an hour");
    }
    transport = new Transport(new Endpoint(options), workers);
  }

  /**
   * Returns a job at once, and attaches it in the background. What goes wrong shows in the job's
   * calls.
   *
   * @param name selects the job's settings and saved model, so keep it the same across restarts
   * @throws IllegalStateException if the client is closed
   */
  public synchronized Job attach(String name) {
    if (closed) {
      throw new IllegalStateException("the client is closed");
    }
    Job job = new Job(Objects.requireNonNull(name, "name"), transport, workers, deadline);
    jobs.add(job);
    job.detached().thenRun(() -> jobs.remove(job));
    return job;
  }

  /** Detaches every job, and waits up to 5 s for that and for the calls that are under way. */
  @Override
  public void close() {
    synchronized (this) {
      if (closed) {
        return;
      }
      closed = true;
    }
    try {
      CompletableFuture.allOf(
              List.copyOf(jobs).stream().map(Job::detach).toArray(CompletableFuture<?>[]::new))
          .get(CLOSE_SECONDS, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException | TimeoutException e) {
      // An attachment that is left behind expires.
    } finally {
      workers.close();
    }
  }
}
