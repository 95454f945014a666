package topn;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Queue;
import java.util.SplittableRandom;
import org.apache.storm.spout.SpoutOutputCollector;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.base.BaseRichSpout;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Values;

/**
 * Makes up records in the format of Taobao's user behaviour data, at the rate that a file gives. It
 * sends failed records again, but keeps no backlog of those that it had no time to make.
 */
final class Read extends BaseRichSpout {
  private static final long serialVersionUID = 1;
  private static final int USERS = 100_000;
  private static final int ITEMS = 10_000;
  private static final double GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;
  private static final double BURST_SECONDS = 0.1;

  private transient SpoutOutputCollector out;
  private transient SplittableRandom random;
  private transient Queue<String> failed;
  private transient Path rateFile;
  private double itemPhase;
  private long user;
  private int readers;
  private double rate;
  private double due;
  private long calledNanos;
  private long ratedNanos;

  @Override
  public void open(Map<String, Object> conf, TopologyContext context, SpoutOutputCollector out) {
    this.out = out;
    random = new SplittableRandom(context.getThisTaskIndex());
    user = random.nextInt(USERS);
    itemPhase = random.nextDouble();
    failed = new ArrayDeque<>();
    rateFile = Path.of((String) conf.get(TopN.FOLDER), "rate");
    readers = context.getComponentTasks(context.getThisComponentId()).size();
    calledNanos = ratedNanos = System.nanoTime();
  }

  @Override
  public void nextTuple() {
    long now = System.nanoTime();
    if (now - ratedNanos > 250_000_000) {
      ratedNanos = now;
      try {
        rate = Double.parseDouble(Files.readString(rateFile)) / readers;
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    due = Math.min(due + rate * (now - calledNanos) / 1e9, 1 + rate * BURST_SECONDS);
    calledNanos = now;
    if (due >= 1) {
      due--;
      String line = failed.isEmpty() ? record() : failed.remove();
      out.emit(new Values(line.substring(0, line.indexOf(',')), line), line);
    }
  }

  /**
   * User, item, category, behaviour and time. An item's popularity falls with its number. Users and
   * items come in even sequences, or at so low a rate chance would make the load jump about.
   */
  private String record() {
    user = (user + 7919) % USERS;
    itemPhase = (itemPhase + GOLDEN_RATIO) % 1;
    long item = (long) Math.pow(ITEMS, itemPhase);
    int roll = random.nextInt(100);
    String behaviour = roll < 89 ? "pv" : roll < 95 ? "cart" : roll < 98 ? "fav" : "buy";
    long time = System.currentTimeMillis() / 1000;
    return user + "," + item + "," + item % 100 + "," + behaviour + "," + time;
  }

  @Override
  public void fail(Object line) {
    failed.add((String) line);
  }

  @Override
  public void declareOutputFields(OutputFieldsDeclarer declarer) {
    declarer.declare(new Fields("user", "line"));
  }
}
