package phost.storm;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.storm.Config;
import org.apache.storm.callback.DefaultWatcherCallBack;
import org.apache.storm.cluster.ClusterUtils;
import org.apache.storm.cluster.DaemonType;
import org.apache.storm.shade.org.apache.curator.framework.CuratorFramework;
import org.apache.storm.shade.org.apache.zookeeper.CreateMode;
import org.apache.storm.shade.org.apache.zookeeper.KeeperException.NoNodeException;
import org.apache.storm.shade.org.apache.zookeeper.data.ACL;
import org.apache.storm.utils.ObjectReader;
import org.apache.storm.zookeeper.ClientZookeeper;

/**
 * Where workers post readings for Nimbus: in Storm's ZooKeeper, beside their topology's heartbeats.
 * Nimbus makes that folder, lets only the topology and itself in, and deletes it with the topology.
 * Every call can block.
 */
final class Board implements AutoCloseable {
  private static final String PREFIX = "phost-";

  private final CuratorFramework zooKeeper;
  private final List<ACL> acls;

  /** Connects with the credentials that Storm uses in that kind of process. */
  Board(Map<String, Object> conf, DaemonType process) {
    acls = process.getDefaultZkAcls(conf);
    zooKeeper =
        ClientZookeeper.mkClient(
            conf,
            ObjectReader.getStrings(conf.get(Config.STORM_ZOOKEEPER_SERVERS)),
            conf.get(Config.STORM_ZOOKEEPER_PORT),
            String.valueOf(conf.get(Config.STORM_ZOOKEEPER_ROOT)),
            new DefaultWatcherCallBack(),
            conf,
            process);
  }

  /** Replaces an author's post, which lasts as long as this connection. */
  void post(String topology, String author, byte[] data) throws Exception {
    String path = ClusterUtils.workerbeatStormRoot(topology) + "/" + PREFIX + author;
    try {
      zooKeeper.setData().forPath(path, data);
    } catch (NoNodeException e) {
      zooKeeper.create().withMode(CreateMode.EPHEMERAL).withACL(acls).forPath(path, data);
    }
  }

  /** Returns a topology's posts, by author. */
  Map<String, byte[]> read(String topology) throws Exception {
    String folder = ClusterUtils.workerbeatStormRoot(topology);
    Map<String, byte[]> posts = new HashMap<>();
    if (zooKeeper.checkExists().forPath(folder) == null) {
      return posts;
    }
    for (String name : zooKeeper.getChildren().forPath(folder)) {
      try {
        if (name.startsWith(PREFIX)) {
          posts.put(
              name.substring(PREFIX.length()), zooKeeper.getData().forPath(folder + "/" + name));
        }
      } catch (NoNodeException e) {
        // Its worker has just ended.
      }
    }
    return posts;
  }

  @Override
  public void close() {
    zooKeeper.close();
  }
}
