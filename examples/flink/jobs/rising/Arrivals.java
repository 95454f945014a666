package rising;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * A topic of one partition, which fills by the wall clock whether or not the job runs. Its offset
 * is checkpointed, so a backlog outlasts a restart.
 */
final class Arrivals implements Source<String, Arrivals.Offset, Long> {
  private static final long serialVersionUID = 1;
  private static final long HANDED_OUT = -1;

  record Offset(long next) implements SourceSplit {
    @Override
    public String splitId() {
      return "0";
    }
  }

  private final String schedule;
  private final String progress;

  Arrivals(String schedule, String progress) {
    this.schedule = schedule;
    this.progress = progress;
  }

  @Override
  public Boundedness getBoundedness() {
    return Boundedness.CONTINUOUS_UNBOUNDED;
  }

  @Override
  public SourceReader<String, Offset> createReader(SourceReaderContext context) throws Exception {
    return new ArrivalsReader(context, schedule, progress);
  }

  @Override
  public SplitEnumerator<Offset, Long> createEnumerator(SplitEnumeratorContext<Offset> context) {
    return new Enumerator(context, 0);
  }

  @Override
  public SplitEnumerator<Offset, Long> restoreEnumerator(
      SplitEnumeratorContext<Offset> context, Long unassigned) {
    return new Enumerator(context, unassigned);
  }

  @Override
  public SimpleVersionedSerializer<Offset> getSplitSerializer() {
    return new AsLong<>(Offset::next, Offset::new);
  }

  @Override
  public SimpleVersionedSerializer<Long> getEnumeratorCheckpointSerializer() {
    return new AsLong<>(Long::longValue, Function.identity());
  }

  private static final class Enumerator implements SplitEnumerator<Offset, Long> {
    private final SplitEnumeratorContext<Offset> context;
    private long unassigned;

    Enumerator(SplitEnumeratorContext<Offset> context, long unassigned) {
      this.context = context;
      this.unassigned = unassigned;
    }

    @Override
    public void addReader(int subtask) {
      if (unassigned != HANDED_OUT) {
        context.assignSplit(new Offset(unassigned), subtask);
        unassigned = HANDED_OUT;
      }
    }

    @Override
    public void addSplitsBack(List<Offset> splits, int subtask) {
      splits.forEach(split -> unassigned = split.next());
    }

    @Override
    public Long snapshotState(long checkpoint) {
      return unassigned;
    }

    @Override
    public void start() {}

    @Override
    public void handleSplitRequest(int subtask, String host) {}

    @Override
    public void close() {}
  }

  private record AsLong<T>(ToLongFunction<T> to, Function<Long, T> from)
      implements SimpleVersionedSerializer<T> {
    @Override
    public int getVersion() {
      return 1;
    }

    @Override
    public byte[] serialize(T value) {
      return ByteBuffer.allocate(Long.BYTES).putLong(to.applyAsLong(value)).array();
    }

    @Override
    public T deserialize(int version, byte[] bytes) {
      return from.apply(ByteBuffer.wrap(bytes).getLong());
    }
  }
}
