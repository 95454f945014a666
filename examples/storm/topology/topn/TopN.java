package topn;

import java.util.List;
import java.util.Map;
import org.apache.storm.Config;
import org.apache.storm.StormSubmitter;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.tuple.Fields;

/** Ranks a shop's items by the interest that its users show. Nothing here knows of phost. */
public final class TopN {
  /** The key of a folder that the workers share with the script that runs them. */
  static final String FOLDER = "topn.folder";

  static final String NAME = "topn";

  private TopN() {}

  /** Takes that folder, and a number of workers. */
  public static void main(String[] args) throws Exception {
    TopologyBuilder builder = new TopologyBuilder();
    builder.setSpout("read", new Read(), 2);
    builder.setBolt("parse", new Parse(), 4).fieldsGrouping("read", new Fields("user"));
    builder.setBolt("count", new Count(), 6).fieldsGrouping("parse", new Fields("item"));
    builder.setBolt("rank", new Rank(false), 2).fieldsGrouping("count", new Fields("item"));
    builder.setBolt("merge", new Rank(true), 1).globalGrouping("rank");

    Config conf = new Config();
    conf.put(FOLDER, args[0]);
    conf.setNumWorkers(Integer.parseInt(args[1]));
    conf.setNumAckers(2);
    conf.setMessageTimeoutSecs(10);
    conf.setMaxSpoutPending(50);
    StormSubmitter.submitTopology(NAME, conf, builder.createTopology());
  }

  static Map<String, Object> everySecond() {
    return Map.of(Config.TOPOLOGY_TICK_TUPLE_FREQ_SECS, 1);
  }

  static List<Map.Entry<Long, Long>> best(Map<Long, Long> scores) {
    return scores.entrySet().stream()
        .sorted(Map.Entry.<Long, Long>comparingByValue().reversed())
        .limit(5)
        .toList();
  }
}
