package phost.storm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import org.apache.storm.Config;
import org.apache.storm.cluster.ClusterStateContext;
import org.apache.storm.cluster.ClusterUtils;
import org.apache.storm.cluster.DaemonType;
import org.apache.storm.cluster.IStormClusterState;
import org.apache.storm.executor.SlowExecutor;
import org.apache.storm.hooks.info.EmitInfo;
import org.apache.storm.hooks.info.SpoutAckInfo;
import org.apache.storm.shade.org.apache.zookeeper.KeeperException;
import org.apache.storm.shade.org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.storm.shade.org.apache.zookeeper.server.ZooKeeperServer;
import org.apache.storm.shade.org.apache.zookeeper.server.auth.DigestAuthenticationProvider;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.utils.Utils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** From a worker's threads to Nimbus. */
@Timeout(90)
class HookTest {
  private static final Duration AMPLE = Duration.ofSeconds(60);

  @TempDir Path folder;
  private final Map<String, Object> conf = new HashMap<>(Utils.readDefaultConfig());
  private final CountDownLatch done = new CountDownLatch(1);

  @AfterEach
  void endExecutors() {
    done.countDown();
  }

  /** Starts a thread that is named as Storm names an executor's. */
  private void executor(int first, int last, Callable<?> work) {
    Callable<Long> once =
        () -> {
          work.call();
          done.await();
          return null;
        };
    String name = "count-executor" + List.of(first, last);
    Utils.asyncLoop(once, true, (thread, e) -> {}, Thread.NORM_PRIORITY, false, true, name);
  }

  private static TopologyContext context(int task) {
    Map<Integer, String> tasks = Map.of(1, "c", 2, "c", 3, "c");
    return new TopologyContext(
        null, Map.of(), tasks, Map.of(), Map.of(), Map.of(), "t", null, null, task, 6700,
        List.of(-1, 1), Map.of(), Map.of(), Map.of(), Map.of(), null, null);
  }

  private static <T> T eventually(Callable<T> found) throws Exception {
    T result;
    while ((result = found.call()) == null) {
      Thread.sleep(10);
    }
    return result;
  }

  @Test
  void eachExecutorHasItsOwnCpuAndEveryTupleIsCounted() throws Exception {
    Map<Integer, Counts> counts =
        Map.of(11, new Counts(13), 12, new Counts(13), 13, new Counts(13));
    CountDownLatch go = new CountDownLatch(1);
    CountDownLatch spent = new CountDownLatch(1);
    executor(
        11,
        12,
        () -> {
          go.await();
          long end = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() + 100_000_000;
          while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < end) {
            Thread.onSpinWait();
          }
          spent.countDown();
          return null;
        });
    assertNull(Gauges.ifStarted(Set.of(11, 12, 13), counts));
    executor(13, 13, () -> null);
    Gauges gauges = eventually(() -> Gauges.ifStarted(Set.of(11, 12, 13), counts));
    gauges.read();
    go.countDown();
    spent.await();
    for (int i = 0; i < 1000; i++) {
      counts.get(11 + i % 2).sent(13);
    }
    Reading reading = gauges.read();
    assertEquals(2, reading.executors().size());
    for (Reading.Part part : reading.executors()) {
      boolean busy = part.first() == 11;
      assertEquals(busy ? 0.1 : 0, part.cpu() * reading.seconds(), 0.04);
      assertEquals(busy ? 1000 : 0, part.sent().getOrDefault(13, 0.0) * reading.seconds(), 1e-6);
    }
    assertTrue(gauges.read().executors().stream().allMatch(part -> part.sent().isEmpty()));
  }

  @Test
  void aWorkerIsNotMeasuredWhileABoltPrepares() throws Exception {
    Map<Integer, Counts> counts = Map.of(21, new Counts(21));
    CountDownLatch entered = new CountDownLatch(1);
    CountDownLatch prepared = new CountDownLatch(1);
    executor(21, 21, () -> SlowExecutor.init(entered, prepared));
    entered.await();
    assertNull(Gauges.ifStarted(Set.of(21), counts));
    prepared.countDown();
    eventually(() -> Gauges.ifStarted(Set.of(21), counts));
  }

  @Test
  void theHookNeverThrows() {
    conf.put("phost.measure.secs", "often");
    for (TopologyContext context : Arrays.asList(context(1), context(-1), null)) {
      TrafficHook hook = new TrafficHook();
      hook.prepare(conf, context);
      hook.emit(new EmitInfo(null, "s", 1, Arrays.asList(null, -1, 0, 2, 4, Integer.MAX_VALUE)));
      hook.emit(new EmitInfo(null, "s", 1, null));
      hook.spoutAck(new SpoutAckInfo(null, 1, null));
      hook.cleanup();
    }
  }

  private Map<String, Object> topologyConf(String secret) {
    Map<String, Object> own = new HashMap<>(conf);
    own.put(Config.STORM_ZOOKEEPER_TOPOLOGY_AUTH_SCHEME, "digest");
    own.put(Config.STORM_ZOOKEEPER_TOPOLOGY_AUTH_PAYLOAD, secret);
    return own;
  }

  @Test
  void readingsReachNimbusThroughASecuredZooKeeper() throws Exception {
    InetSocketAddress loopback = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    ServerCnxnFactory zooKeeper = ServerCnxnFactory.createFactory(loopback, 100);
    zooKeeper.startup(new ZooKeeperServer(folder.toFile(), folder.toFile(), 2000));
    conf.put(Config.STORM_ZOOKEEPER_PORT, zooKeeper.getLocalPort());
    conf.put(Config.STORM_ZOOKEEPER_SERVERS, List.of(loopback.getAddress().getHostAddress()));
    conf.put(Config.STORM_ZOOKEEPER_AUTH_SCHEME, "digest");
    conf.put(Config.STORM_ZOOKEEPER_AUTH_PAYLOAD, "nimbus:secret");
    String nimbus = DigestAuthenticationProvider.generateDigest("nimbus:secret");
    conf.put(Config.STORM_ZOOKEEPER_SUPERACL, "digest:" + nimbus);
    conf.put("phost.measure.secs", 0.02);
    conf.put("phost.warmup.secs", 0);
    Map<String, Object> own = topologyConf("t:secret");
    IStormClusterState state =
        ClusterUtils.mkStormClusterState(conf, new ClusterStateContext(DaemonType.NIMBUS, conf));
    Readings readings = new Readings(conf);
    TrafficHook hook = new TrafficHook();
    try (Board same = new Board(own, DaemonType.WORKER);
        Board other = new Board(topologyConf("u:secret"), DaemonType.WORKER)) {
      state.setupHeatbeats("t", own);
      assertThrows(KeeperException.NoAuthException.class, () -> other.post("t", "x", new byte[0]));
      same.post("t", "garbled", new byte[] {1, 2, 3});
      executor(1, 1, () -> null);
      hook.prepare(own, context(1));
      Reading reading =
          eventually(
              () -> {
                hook.emit(new EmitInfo(List.of(), "s", 1, List.of(2, 3, 3)));
                return readings.read(List.of("t", "killed"), AMPLE).get("t").stream()
                    .map(Readings.Post::reading)
                    .filter(r -> r.executors().get(0).sent().size() == 2)
                    .findAny()
                    .orElse(null);
              });
      assertEquals(Set.of(2, 3), reading.executors().get(0).sent().keySet());
      assertTrue(reading.memoryMb() > 0);

      hook.cleanup();
      eventually(() -> readings.read(List.of("t"), AMPLE).get("t").isEmpty() ? "gone" : null);
    } finally {
      hook.cleanup();
      readings.close();
      state.disconnect();
      zooKeeper.shutdown();
    }
  }

  @Test
  void aZooKeeperThatNeverAnswersHoldsUpNeitherNimbusNorATask() throws Exception {
    try (ServerSocket deaf = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
      conf.put(Config.STORM_ZOOKEEPER_PORT, deaf.getLocalPort());
      conf.put(Config.STORM_ZOOKEEPER_SERVERS, List.of(deaf.getInetAddress().getHostAddress()));
      conf.put(Config.STORM_ZOOKEEPER_CONNECTION_TIMEOUT, 600_000);
      conf.put(Config.STORM_ZOOKEEPER_SESSION_TIMEOUT, 600_000);
      Readings readings = new Readings(conf);
      TrafficHook hook = new TrafficHook();
      hook.prepare(conf, context(1));
      hook.emit(new EmitInfo(List.of(), "s", 1, List.of(2)));
      for (int round = 0; round < 2; round++) {
        assertEquals(Map.of(), readings.read(List.of("t"), Duration.ofMillis(100)));
      }
      hook.cleanup();
      readings.close();
    }
  }
}
