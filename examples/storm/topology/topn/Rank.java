package topn;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.BasicOutputCollector;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.base.BaseBasicBolt;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Tuple;
import org.apache.storm.tuple.Values;
import org.apache.storm.utils.TupleUtils;

/** Keeps each second's best items. It sends them on, or if it is the last, writes a line. */
final class Rank extends BaseBasicBolt {
  private static final long serialVersionUID = 1;

  private final HashMap<Long, Long> points = new HashMap<>();
  private final boolean last;
  private transient Path file;

  Rank(boolean last) {
    this.last = last;
  }

  @Override
  public void prepare(Map<String, Object> conf, TopologyContext context) {
    file = Path.of((String) conf.get(TopN.FOLDER), "rankings");
  }

  @Override
  public void execute(Tuple tuple, BasicOutputCollector out) {
    if (!TupleUtils.isTick(tuple)) {
      points.put(tuple.getLong(0), tuple.getLong(1));
      return;
    }
    List<Map.Entry<Long, Long>> best = TopN.best(points);
    if (!last) {
      best.forEach(item -> out.emit(new Values(item.getKey(), item.getValue())));
    } else if (!best.isEmpty()) {
      String line = best.stream().map(Map.Entry::getKey).toList() + "\n";
      try {
        Files.writeString(file, line, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    points.clear();
  }

  @Override
  public Map<String, Object> getComponentConfiguration() {
    return TopN.everySecond();
  }

  @Override
  public void declareOutputFields(OutputFieldsDeclarer declarer) {
    declarer.declare(new Fields("item", "points"));
  }
}
