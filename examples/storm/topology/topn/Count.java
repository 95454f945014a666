package topn;

import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import org.apache.storm.topology.BasicOutputCollector;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.base.BaseBasicBolt;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Tuple;
import org.apache.storm.tuple.Values;
import org.apache.storm.utils.TupleUtils;

/** Sums each item's points over a sliding window, and sends its best each second. */
final class Count extends BaseBasicBolt {
  private static final long serialVersionUID = 1;
  private static final int WINDOW_SECONDS = 10;

  private final ArrayDeque<HashMap<Long, Long>> seconds = new ArrayDeque<>();
  private HashMap<Long, Long> current = new HashMap<>();

  @Override
  public void execute(Tuple tuple, BasicOutputCollector out) {
    if (!TupleUtils.isTick(tuple)) {
      Work.spend();
      current.merge(tuple.getLong(0), tuple.getLong(1), Long::sum);
      return;
    }
    seconds.add(current);
    current = new HashMap<>();
    if (seconds.size() > WINDOW_SECONDS) {
      seconds.remove();
    }
    Map<Long, Long> sums = new HashMap<>();
    seconds.forEach(second -> second.forEach((item, n) -> sums.merge(item, n, Long::sum)));
    TopN.best(sums).forEach(item -> out.emit(new Values(item.getKey(), item.getValue())));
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
