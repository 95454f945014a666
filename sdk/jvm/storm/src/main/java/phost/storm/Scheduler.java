package phost.storm;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.apache.storm.metric.StormMetricsRegistry;
import org.apache.storm.scheduler.Cluster;
import org.apache.storm.scheduler.IScheduler;
import org.apache.storm.scheduler.SchedulerAssignment;
import org.apache.storm.scheduler.SchedulerAssignmentImpl;
import org.apache.storm.scheduler.Topologies;
import phost.client.BadInputException;
import phost.client.Batch;
import phost.client.Client;
import phost.client.ClusterState;
import phost.client.Decision;
import phost.client.Job;
import phost.client.Schedule;

/**
 * Asks phost where executors should run. Name it in {@code storm.scheduler}.
 *
 * <p>Nimbus calls it under a lock, with no time limit, and exits if it throws. So it never throws,
 * and waits no longer than its deadline. Without a sound answer, running executors stay, and the
 * others are spread evenly.
 */
public final class Scheduler implements IScheduler {
  /** Gives each topology's latest readings, waiting no longer than it is told. */
  interface Source {
    Map<String, List<Readings.Post>> read(List<String> topologies, Duration wait)
        throws InterruptedException;

    default void close() {}
  }

  private final Trouble trouble = new Trouble("Storm goes on without phost");
  private final Function<Map<String, Object>, Source> sources;
  private final LongSupplier clock;

  private String unprepared = "the scheduler was not prepared"; // or null
  private Duration deadline;
  private String name;
  private Source source;
  private Survey survey;
  private Client client;
  private Job job;
  private long round;

  public Scheduler() {
    this(Readings::new, System::nanoTime);
  }

  Scheduler(Function<Map<String, Object>, Source> sources, LongSupplier clock) {
    this.sources = sources;
    this.clock = clock;
  }

  @Override
  public void prepare(Map<String, Object> conf, StormMetricsRegistry metrics) {
    try {
      Settings settings = new Settings(conf);
      deadline = settings.deadline();
      name = settings.job();
      survey = new Survey(settings.launch().plus(settings.warmup()).plus(settings.period()));
      client = new Client(settings.options());
      source = sources.apply(conf);
      unprepared = null;
    } catch (BadInputException | RuntimeException | LinkageError e) {
      unprepared = trouble.note(e);
    }
  }

  @Override
  public void schedule(Topologies topologies, Cluster cluster) {
    long end = System.nanoTime() + (unprepared == null ? deadline.toNanos() : 0);
    try {
      Layout layout = new Layout(cluster);
      Map<String, SchedulerAssignment> before = new HashMap<>();
      cluster.getAssignments().forEach((id, a) -> before.put(id, new SchedulerAssignmentImpl(a)));
      String cause = unprepared;
      try {
        if (cause == null) {
          follow(cluster, layout, end);
        }
      } catch (Throwable e) {
        if (e instanceof InterruptedException) {
          Thread.currentThread().interrupt();
        }
        cause = e instanceof TimeoutException ? trouble.note(late()) : trouble.note(e);
        cluster.setAssignments(before, true);
      }
      if (cause != null) {
        complete(draft(cluster, layout));
        tell(cluster, layout.topologies(), "Without phost: " + cause);
      }
      if (survey != null) {
        survey.assigned(new Layout(cluster), clock.getAsLong());
      }
    } catch (Throwable e) {
      trouble.note(e);
    }
  }

  private void follow(Cluster cluster, Layout layout, long end)
      throws InterruptedException, ExecutionException, TimeoutException {
    survey.update(
        layout, source.read(layout.topologies(), deadline.dividedBy(3)), clock.getAsLong());
    if (layout.nodes().isEmpty()) {
      tell(cluster, layout.topologies(), "No supervisor can start a worker");
      return;
    }
    Question question = new Question(layout, survey);
    Decision<Schedule> decision = ask(question.cluster(), end);
    Draft draft = draft(cluster, layout);
    if (decision.observing()) {
      complete(draft);
      tell(cluster, layout.topologies(), "phost only observes");
      return;
    }
    Map<Executor, String> changes = question.changes(decision.answer());
    Map<Executor, String> made = draft.change(changes);
    Draft tried = draft;
    // The moves that remain may have counted on the room that the others would leave.
    if (made.size() < changes.size() && question.overfills(made)) {
      draft = draft(cluster, layout);
      made = Map.of();
    }
    complete(draft);
    if (!made.isEmpty()) {
      Trouble.LOG.info(
          "{} placed {} executors: {}", decision.chosenBy(), made.size(), decision.reason());
    }
    for (String topology : layout.topologies()) {
      boolean declined = false;
      for (Executor executor : layout.executors(topology)) {
        declined |= changes.containsKey(executor) && !made.containsKey(executor);
      }
      String refusal =
          Objects.requireNonNullElse(
              tried.refusal(topology), "needs room that another topology cannot leave");
      tell(cluster, List.of(topology), declined ? "phost's plan " + refusal : status(decision));
    }
  }

  private Draft draft(Cluster cluster, Layout layout) {
    return new Draft(
        cluster, layout, new Heaps(cluster, layout, survey == null ? e -> null : survey::heap));
  }

  private Decision<Schedule> ask(ClusterState state, long end)
      throws InterruptedException, ExecutionException, TimeoutException {
    // Only the leading Nimbus schedules, so the others never attach.
    if (job == null) {
      job = client.attach(name);
    }
    Batch batch = new Batch(++round);
    job.reportAsync(batch, state).get(end - System.nanoTime(), TimeUnit.NANOSECONDS);
    return job.decideAsync(batch, ClusterState.lastReported(state.held()))
        .get(end - System.nanoTime(), TimeUnit.NANOSECONDS);
  }

  /** An executor without a worker stops its topology, so it gets one even if it fits nowhere. */
  private static void complete(Draft draft) {
    draft.spread();
    draft.apply();
  }

  private static String status(Decision<Schedule> decision) {
    Schedule answer = decision.answer();
    String status = "Scheduled by phost (" + decision.chosenBy() + ")";
    return answer.shortCpu() > 0 || answer.shortMemoryMb() > 0
        ? String.format(
            Locale.ROOT,
            "%s; the cluster is short of %.1f cores and %.0f MB",
            status,
            answer.shortCpu(),
            answer.shortMemoryMb())
        : status;
  }

  /** Storm's UI shows the status, and Nimbus logs it each time that it is set. */
  private static void tell(Cluster cluster, List<String> topologies, String status) {
    for (String topology : topologies) {
      if (!status.equals(cluster.getStatus(topology))) {
        cluster.setStatus(topology, status);
      }
    }
  }

  private IllegalArgumentException late() {
    return new IllegalArgumentException("no answer in " + deadline.toMillis() + " ms");
  }

  @Override
  public Map<String, Object> config() {
    return Map.of();
  }

  @Override
  public void cleanup() {
    if (source != null) {
      source.close();
    }
    if (client != null) {
      client.close();
    }
  }
}
