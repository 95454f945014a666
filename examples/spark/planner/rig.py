"""Kafka, Spark and phost together, and the contenders on them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from harness import spark
from harness.children import Children
from harness.kafka import Kafka
from harness.phost import Phost
from harness.scratch import scratch
from linearroad import traffic
from planner.contender import Contender
from planner.jobs import WINDOW_SECONDS, jobs

CONFIG = """
policy = ["{policy}"]
seed = {seed}

[[job]]
name = "act/*"
mode = "act"
"""

# One JVM runs dozens of queries here, whose compiled code would push each other's out.
SETTINGS = {
    "spark.sql.codegen.cache.maxEntries": "2000",
    "spark.driver.defaultJavaOptions": "-XX:ReservedCodeCacheSize=512m",
}


@cache
def _window(rows: int, seed: int) -> list[str]:
    rates = [(rows + second) // WINDOW_SECONDS for second in range(WINDOW_SECONDS)]
    return [line for s, rate in enumerate(rates) for line in traffic.reports(rate, s, seed)]


class Topic:
    """Linear Road's reports, in a partition for each core."""

    def __init__(self, kafka: Kafka, name: str, seed: int) -> None:
        self._kafka, self._name, self._seed = kafka, name, seed
        self._starts = self._ends = [0] * spark.CORES
        kafka.create(name, spark.CORES)

    def feed(self, rows: int) -> None:
        """Appends a batch, which is one window."""
        self._kafka.append(self._name, _window(rows, self._seed), spark.CORES)
        self._starts = self._ends
        self._ends = [end + len(range(p, rows, spark.CORES)) for p, end in enumerate(self._ends)]

    def source(self) -> dict[str, str]:
        """Returns Spark's options to read from the batch that was fed last."""
        return {
            "kafka.bootstrap.servers": self._kafka.address,
            # A consumer's idle fetch at the topic's end would hold up its next one.
            "kafka.fetch.max.wait.ms": "10",
            "assign": json.dumps({self._name: list(range(spark.CORES))}),
            "startingOffsets": json.dumps({self._name: dict(enumerate(self._starts))}),
        }


class Rig:
    def __init__(self, children: Children, kafka: Kafka, phost: Phost, jvm: spark.Spark) -> None:
        self.kafka, self.jvm = kafka, jvm
        self._folder, self._phost = children.folder, phost
        self.jobs = jobs(jvm.session([], {}), children.folder)

    def start(self, topic: Topic, job: str, setting: str, mode: str | None = None) -> Contender:
        """Starts a query, with the plug-in if phost is given a mode: act or observe."""
        own = self.jobs[job].settings[setting]
        plugin = {
            "spark.phost.server": self._phost.url,
            "spark.phost.tokenFile": str(self._phost.engine_token),
            "spark.phost.job": f"{mode}/{job}",
        }
        extensions = ["phost.spark.Extension"] if mode else []
        session = self.jvm.session(extensions, {**own.options, **plugin})
        return Contender(session, self.jobs[job], own, topic.source(), self._folder)


@contextmanager
def running(policy: str, seed: int) -> Iterator[Rig]:
    with scratch("spark") as folder, Children(folder) as children:
        kafka = Kafka(children)
        phost = Phost(children, CONFIG.format(policy=policy, seed=seed))
        with spark.running(children, SETTINGS) as jvm:
            yield Rig(children, kafka, phost, jvm)
