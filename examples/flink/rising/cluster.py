"""A Flink session cluster of one JobManager and one TaskManager."""

import http.client
import json
import os
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from harness.children import Child, Children
from harness.errors import ExampleError
from harness.ports import LOOPBACK, free_ports

# Quick to start, and light on two cores.
JVM = ["-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
OPENS = [f"--add-opens=java.base/java.{p}=ALL-UNNAMED" for p in ("lang", "util", "nio", "net")]

SETTINGS = {
    # A rescale needs these two.
    "jobmanager.scheduler": "adaptive",
    "execution.checkpointing.interval": "2s",
    # These fit minutes of Flink's own waiting into an example.
    "jobmanager.adaptive-scheduler.executing.cooldown-after-rescaling": "0s",
    "metrics.fetcher.update-interval": "500",
    "web.refresh-interval": "500",
    # Small buffers let a backlog show at the source within seconds.
    "taskmanager.memory.segment-size": "4kb",
    # Flink's start scripts would work these out.
    "taskmanager.cpu.cores": "2",
    "taskmanager.memory.task.heap.size": "512m",
    "taskmanager.memory.task.off-heap.size": "0",
    "taskmanager.memory.framework.heap.size": "128m",
    "taskmanager.memory.framework.off-heap.size": "128m",
    "taskmanager.memory.jvm-metaspace.size": "256m",
    "taskmanager.memory.jvm-overhead.min": "192m",
    "taskmanager.memory.jvm-overhead.max": "192m",
    "taskmanager.memory.managed.size": "0",
    "taskmanager.memory.network.min": "32m",
    "taskmanager.memory.network.max": "32m",
    # A busy machine is no failure.
    "pekko.ask.timeout": "2min",
    "heartbeat.timeout": "180000",
}
ADDRESSES = (
    "jobmanager.rpc.address",
    "jobmanager.bind-host",
    "taskmanager.host",
    "taskmanager.bind-host",
    "rest.address",
    "rest.bind-address",
)


class Cluster:
    def __init__(self, children: Children, slots: int, settings: Mapping[str, str] = {}) -> None:
        self._children = children
        self.folder = children.folder / "flink"
        self.folder.mkdir()
        self._port, rpc = free_ports(2)
        self.url = f"http://{LOOPBACK}:{self._port}"
        own = {
            "rest.port": self._port,
            "jobmanager.rpc.port": rpc,
            "taskmanager.numberOfTaskSlots": slots,
            "io.tmp.dirs": str(self.folder),
            "web.tmpdir": str(self.folder),
        }
        config = {**SETTINGS, **dict.fromkeys(ADDRESSES, LOOPBACK), **own, **settings}
        (self.folder / "config.yaml").write_text(json.dumps(config))  # JSON is YAML
        self.jobmanager = self._start("jobmanager", "entrypoint.StandaloneSessionClusterEntrypoint")
        self.taskmanager = self._start("taskmanager", "taskexecutor.TaskManagerRunner")
        self.jobmanager.wait_until(lambda: self._slots() is not None)
        self.taskmanager.wait_until(lambda: self._slots() == slots)
        self._jar = self._upload(Path(os.environ["JOBS_JAR"]))

    def submit(self, *arguments: object) -> str:
        """Runs the jar, and returns the job's id."""
        body = json.dumps({"programArgsList": [str(a) for a in arguments]}).encode()
        return str(self.ask("POST", f"/jars/{self._jar}/run", body)["jobid"])

    def stop(self) -> None:
        self.taskmanager.kill()
        self.jobmanager.kill()

    def get(self, path: str) -> Any:
        return self.ask("GET", path)

    def ask(self, method: str, path: str, body: bytes = b"", kind: str = "application/json") -> Any:
        with closing(http.client.HTTPConnection(LOOPBACK, self._port, timeout=180)) as connection:
            connection.request(method, path, body, {"Content-Type": kind})
            response = connection.getresponse()
            text = response.read().decode()
        if response.status >= http.client.MULTIPLE_CHOICES:
            raise ExampleError(f"Flink answered {method} {path} with {text[:1000]}")
        return json.loads(text)

    def _start(self, name: str, main: str) -> Child:
        java = ["java", *JVM, *OPENS, f"-Djava.io.tmpdir={self.folder}", "-Dlog4j2.level=INFO"]
        java += ["-cp", f"{os.environ['FLINK_LIB']}/*", f"org.apache.flink.runtime.{main}"]
        return self._children.start(name, [*java, "--configDir", self.folder])

    def _slots(self) -> int | None:
        try:
            return int(self.get("/overview")["slots-total"])
        except (OSError, ExampleError):
            return None

    def _upload(self, jar: Path) -> str:
        boundary = os.urandom(16).hex()
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="jar"; filename="jobs.jar"'
        body = f"{head}\r\n\r\n".encode() + jar.read_bytes() + f"\r\n--{boundary}--\r\n".encode()
        answer = self.ask("POST", "/jars/upload", body, f"multipart/form-data; boundary={boundary}")
        return Path(answer["filename"]).name
