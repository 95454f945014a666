"""ZooKeeper, Nimbus and supervisors, each a process, laid out as in Storm's distribution."""

import json
import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from urllib.parse import quote_plus

from harness.children import Child, Children
from harness.phost import ROOT
from harness.ports import LOOPBACK, free_ports, listening

DEFAULT = "org.apache.storm.scheduler.DefaultScheduler"
RESOURCE_AWARE = "org.apache.storm.scheduler.resource.ResourceAwareScheduler"
PHOST = "phost.storm.Scheduler"
SUPERVISORS = 3
SLOTS = 2
CAPACITY_CORES = 0.5

PARK = "org.apache.storm.policy.WaitStrategyPark"
# Storm's own settings suit one machine for each supervisor, and jobs that last.
SETTINGS = {
    "nimbus.monitor.freq.secs": 1,
    "supervisor.monitor.frequency.secs": 1,
    "supervisor.worker.shutdown.sleep.secs": 1,
    "task.refresh.poll.secs": 1,
    "storm.nimbus.retry.interval.millis": 250,
    "storm.nimbus.retry.intervalceiling.millis": 1000,
    "storm.nimbus.retry.times": 25,
    # By default, idle executors spin.
    "topology.bolt.wait.strategy": PARK,
    "topology.spout.wait.strategy": PARK,
    "topology.backpressure.wait.strategy": PARK,
    "topology.bolt.wait.park.microsec": 20_000,
    "topology.spout.wait.park.microsec": 20_000,
    "topology.backpressure.wait.park.microsec": 20_000,
    # Or the resource-aware scheduler would need several workers on a supervisor.
    "topology.worker.max.heap.size.mb": 4096.0,
    "storm.metricstore.class": "org.apache.storm.metricstore.NoOpMetricStore",
    "storm.daemon.metrics.reporter.plugins": [],
}


class Storm:
    """Starts the daemons, and kills them with their workers when its with block ends."""

    def __init__(self, children: Children, settings: Mapping[str, object]) -> None:
        self._children = children
        self._home = children.folder / "storm"
        self._daemons: list[Child] = []
        self._zookeeper_port, self._nimbus_port, *self._ports = free_ports(
            2 + SUPERVISORS * (1 + SLOTS)
        )
        hosts = children.folder / "hosts"
        hosts.write_text(f"{LOOPBACK} localhost {os.uname().nodename}\n")
        self._flags = [
            *("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"),
            f"-Djdk.net.hosts.file={hosts}",
        ]
        for name in ("conf", "extlib"):
            (self._home / name).mkdir(parents=True)
        for name in ("lib", "lib-worker"):
            (self._home / name).symlink_to(os.environ["STORM_LIB"])
        (self._home / "log4j2").symlink_to(Path(__file__).parent.parent / "log4j2")
        jar = ROOT / "sdk/jvm/storm/target/phost-storm.jar"
        (self._home / "extlib" / jar.name).write_bytes(jar.read_bytes())
        conf = {
            **SETTINGS,
            "storm.local.hostname": LOOPBACK,
            "storm.zookeeper.servers": [LOOPBACK],
            "storm.zookeeper.port": self._zookeeper_port,
            "nimbus.seeds": [LOOPBACK],
            "nimbus.thrift.port": self._nimbus_port,
            "supervisor.cpu.capacity": 100 * CAPACITY_CORES,
            "worker.childopts": ["-Xms96m", "-Xmx%HEAP-MEM%m", *self._flags],
            "topology.worker.logwriter.childopts": ["-Xmx32m", *self._flags],
            "topology.auto.task.hooks": ["phost.storm.TrafficHook", "topn.Tally"],
            **settings,
        }
        (self._home / "conf/storm.yaml").write_text(json.dumps(conf, indent=2))

    def start(self, scheduler: str) -> None:
        config = self._home / "conf/zoo.cfg"
        config.write_text(
            f"dataDir={self._home / 'zookeeper'}\nforceSync=no\nadmin.enableServer=false\n"
            f"clientPortAddress={LOOPBACK}\nclientPort={self._zookeeper_port}\ntickTime=2000\n"
        )
        main = "org.apache.storm.shade.org.apache.zookeeper.server.ZooKeeperServerMain"
        zookeeper = self._java("zookeeper", {}, main, config)
        zookeeper.wait_until(lambda: listening(self._zookeeper_port))
        self._start_nimbus(scheduler, {})
        for i in range(SUPERVISORS):
            port, *slots = self._ports[i * (1 + SLOTS) :][: 1 + SLOTS]
            own = {"supervisor.thrift.port": port, "supervisor.slots.ports": slots}
            main = "org.apache.storm.daemon.supervisor.Supervisor"
            supervisor = self._java(f"supervisor{i + 1}", own, main)
            supervisor.wait_until(partial(listening, port))

    def restart_nimbus(self, scheduler: str, own: Mapping[str, object] | None = None) -> None:
        self.nimbus.stop()
        self._start_nimbus(scheduler, own or {})

    def client(self, main: str, *arguments: str | Path) -> None:
        """Runs a class of the topology's jar to its end."""
        jar = os.environ["TOPN_JAR"]
        self._java("client", {}, f"-Dstorm.jar={jar}", main, *arguments).finish()

    def _start_nimbus(self, scheduler: str, own: Mapping[str, object]) -> None:
        main = "org.apache.storm.daemon.nimbus.Nimbus"
        self.nimbus = self._java("nimbus", {"storm.scheduler": scheduler, **own}, main)
        self.nimbus.wait_until(lambda: listening(self._nimbus_port))

    def _java(self, name: str, own: Mapping[str, object], *arguments: str | Path) -> Child:
        """Starts a class as the storm command does, with some settings of its own."""
        own = {"storm.local.dir": str(self._home / name), **own}
        options = ",".join(quote_plus(f"{key}={json.dumps(value)}") for key, value in own.items())
        path = [self._home / part for part in ("lib/*", "extlib/*", "conf")]
        child = self._children.start(
            name,
            [
                Path(os.environ["JAVA_HOME"], "bin", "java") if os.getenv("JAVA_HOME") else "java",
                *self._flags,
                *("-Xmx512m", f"-Dstorm.home={self._home}", f"-Dstorm.options={options}"),
                f"-Dstorm.log.dir={self._children.folder}",
                f"-Dlog4j.configurationFile={self._home / 'log4j2/cluster.xml'}",
                *("-cp", os.pathsep.join(map(str, [*path, os.environ["TOPN_JAR"]]))),
                *arguments,
            ],
        )
        self._daemons.append(child)
        return child

    def __enter__(self) -> "Storm":
        return self

    def __exit__(self, *_: object) -> None:
        # A supervisor that is asked to end leaves its workers running. They are in its group.
        for daemon in reversed(self._daemons):
            daemon.kill()
