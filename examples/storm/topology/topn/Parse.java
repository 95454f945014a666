package topn;

import java.util.Map;
import org.apache.storm.topology.BasicOutputCollector;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.base.BaseBasicBolt;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Tuple;
import org.apache.storm.tuple.Values;

/** Gives a record's item points for the user's behaviour. */
final class Parse extends BaseBasicBolt {
  private static final long serialVersionUID = 1;
  private static final Map<String, Long> POINTS =
      Map.of("pv", 1L, "fav", 2L, "cart", 3L, "buy", 5L);

  @Override
  public void execute(Tuple tuple, BasicOutputCollector out) {
    Work.spend();
    String[] fields = tuple.getStringByField("line").split(",");
    out.emit(new Values(Long.parseLong(fields[1]), POINTS.get(fields[3])));
  }

  @Override
  public void declareOutputFields(OutputFieldsDeclarer declarer) {
    declarer.declare(new Fields("item", "points"));
  }
}
