package rising;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.core.io.InputStatus;

/**
 * Emits the number of each record that has arrived. It also notes its progress in a file, which
 * is what phost is judged against.
 */
final class ArrivalsReader implements SourceReader<String, Arrivals.Offset> {
  // Tiny records would queue by the thousand in Flink's buffers, where no backlog shows.
  private static final String PADDING = " ".repeat(1000);
  private static final long NO_SPLIT = -1;

  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
  private final SourceReaderContext context;
  private final Path scheduleFile;
  private final Path progressFile;
  private volatile Schedule schedule;
  private volatile long next = NO_SPLIT;
  private volatile IOException failure;

  ArrivalsReader(SourceReaderContext context, String schedule, String progress) throws IOException {
    this.context = context;
    this.scheduleFile = Path.of(schedule);
    this.progressFile = Path.of(progress);
    this.schedule = new Schedule(scheduleFile);
  }

  @Override
  public void addSplits(List<Arrivals.Offset> splits) {
    next = splits.get(0).next();
    context.metricGroup().setPendingRecordsGauge(() -> Math.max(0, schedule.arrived() - next));
    timer.scheduleWithFixedDelay(this::note, 0, 250, MILLISECONDS);
  }

  private void note() {
    try {
      schedule = new Schedule(scheduleFile);
      String line = System.currentTimeMillis() + " " + schedule.arrived() + " " + next + "\n";
      Files.writeString(progressFile, line, CREATE, APPEND);
    } catch (IOException e) {
      failure = e;
    }
  }

  @Override
  public InputStatus pollNext(ReaderOutput<String> output) throws IOException {
    if (failure != null) {
      throw failure;
    }
    if (next == NO_SPLIT || next >= schedule.arrived()) {
      return InputStatus.NOTHING_AVAILABLE;
    }
    context.metricGroup().getIOMetricGroup().getNumRecordsInCounter().inc();
    output.collect(next++ + PADDING);
    return InputStatus.MORE_AVAILABLE;
  }

  @Override
  public CompletableFuture<Void> isAvailable() {
    var soon = new CompletableFuture<Void>();
    timer.schedule(() -> soon.complete(null), 20, MILLISECONDS);
    return soon;
  }

  @Override
  public List<Arrivals.Offset> snapshotState(long checkpoint) {
    return next == NO_SPLIT ? List.of() : List.of(new Arrivals.Offset(next));
  }

  @Override
  public void start() {}

  @Override
  public void notifyNoMoreSplits() {}

  @Override
  public void close() {
    timer.shutdown();
  }
}
