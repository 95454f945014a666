package topn;

import org.apache.storm.generated.KillOptions;
import org.apache.storm.generated.Nimbus;
import org.apache.storm.utils.NimbusClient;
import org.apache.storm.utils.Utils;

/** Kills TopN at once, and waits until Nimbus has forgotten it. */
public final class Kill {
  private Kill() {}

  public static void main(String[] args) throws Exception {
    try (NimbusClient client = NimbusClient.Builder.withConf(Utils.readStormConfig()).build()) {
      Nimbus.Iface nimbus = client.getClient();
      KillOptions options = new KillOptions();
      options.set_wait_secs(0);
      nimbus.killTopologyWithOpts(TopN.NAME, options);
      while (!nimbus.isTopologyNameAllowed(TopN.NAME)) {
        Thread.sleep(100);
      }
    }
  }
}
