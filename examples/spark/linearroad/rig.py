"""Kafka, Spark and phost together, and the ways to run a query on them."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from harness import spark
from harness.children import Children
from harness.kafka import Kafka
from harness.phost import Phost
from harness.scratch import scratch
from linearroad import record
from linearroad.queries import QUERIES
from linearroad.stream import Batch, Stream
from linearroad.window import PARTITIONS

COMET = "org.apache.comet.CometSparkSessionExtensions"
COMET_JAR = "org.apache.datafusion:comet-spark-spark4.1_2.13:1.2.0"

SETTINGS = {
    "spark.sql.shuffle.partitions": str(PARTITIONS),
    # It would change a plan's shape in the middle of a batch.
    "spark.sql.adaptive.enabled": "false",
    # Comet's. Its shuffle manager hands the JVM's shuffles to Spark's.
    "spark.shuffle.manager": "org.apache.spark.sql.comet.execution.shuffle.CometShuffleManager",
    "spark.memory.offHeap.enabled": "true",
    "spark.memory.offHeap.size": "1g",
    "spark.comet.sparkToColumnar.enabled": "true",
}

# The first two have no plug-in. The rest name a [[job]] table below.
CONTENDERS = ("spark", "comet", "all-jvm", "all-native", "dyno")
POLICIES = {"all-jvm": "all-cpu", "all-native": "all-gpu", "dyno": "dyno"}

CONFIG = """
policy = ["dyno"]
seed = {seed}
# A cold start ends at a training, and a run here is shorter than the default 10 s.
train_every = "1s"

[[job]]
name = "all-jvm/*"
mode = "act"
policy = ["all-cpu"]

[[job]]
name = "all-native/*"
mode = "act"
policy = ["all-gpu"]
set.all-gpu.kind = "native"

[[job]]
name = "dyno/*"
mode = "act"
explore = "unlimited"
set.dyno.cold_start = {cold_start}
"""


@dataclass(frozen=True)
class Placed(Batch):
    """A batch, with what the plug-in's log and phost's record say of it."""

    chosen_by: str | None = None  # the policy, if its answer came in time
    waited_ms: float | None = None
    choice: record.Choice | None = None

    @property
    def exploring(self) -> bool:
        return self.choice is not None and self.choice.exploring


class Rig:
    def __init__(
        self, children: Children, kafka: Kafka, phost: Phost, jvm: spark.Spark, seed: int
    ) -> None:
        self.phost = phost
        self._children, self._kafka, self._jvm, self._seed = children, kafka, jvm, seed
        plugin = {
            "spark.phost.server": phost.url,
            "spark.phost.tokenFile": str(phost.engine_token),
            "spark.phost.binding": "comet",
        }
        self._plain = {"spark": jvm.session([], {}), "comet": jvm.session([COMET], {})}
        self._placed = jvm.session(["phost.spark.Extension", COMET], plugin)

    @contextmanager
    def stream(self, query: str, rate: int, seconds: int) -> Iterator[Stream]:
        """Prepares a query, for the given seconds after its window has filled."""
        places = self._children, self._kafka, self._plain["spark"]
        stream = Stream(*places, QUERIES[query], rate, seconds=seconds, seed=self._seed)
        yield stream
        stream.close()  # Not after a failure, when the JVM may be gone.

    def run(
        self, stream: Stream, contender: str, before_batch: Callable[[int], None] = lambda _: None
    ) -> list[Placed]:
        """Runs on a stream's latest seconds. A contender keeps its model from run to run."""
        if contender in self._plain:
            batches = stream.run(contender, self._plain[contender], before_batch)
            return [Placed(**vars(batch)) for batch in batches]
        job = f"{contender}/{stream.name}"
        self._placed.conf.set("spark.phost.job", job)
        started = time.time()
        batches = stream.run(contender, self._placed, before_batch)
        logged = {line["batch"]: line for line in self._jvm.new_batch_log()}
        choices = record.choices(self.phost, job, started)
        placed = []
        for i, batch in enumerate(batches):
            line = logged.get(i, {})
            placed.append(
                Placed(
                    **vars(batch),
                    chosen_by=line.get("chosen_by"),
                    waited_ms=line.get("waited_ms"),
                    choice=choices.get(i),
                )
            )
        return placed


@contextmanager
def running(*, cold_start: int, seed: int, settings: Mapping[str, str]) -> Iterator[Rig]:
    with scratch("spark") as folder, Children(folder) as children:
        kafka = Kafka(children)
        phost = Phost(children, CONFIG.format(seed=seed, cold_start=cold_start))
        os.environ["COMET_LOG_LEVEL"] = "WARN"
        with spark.running(children, {**SETTINGS, **settings}, [COMET_JAR]) as jvm:
            yield Rig(children, kafka, phost, jvm, seed)
