"""One query at one rate: its topic, its window, and runs of it from Kafka."""

import json
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from harness.children import Children
from harness.errors import ExampleError
from harness.kafka import Kafka
from linearroad import plans, traffic
from linearroad.queries import Query
from linearroad.twin import Twin
from linearroad.window import Window

_numbers = count(1)

SCHEMA = ", ".join(f"{column} int" for column in traffic.COLUMNS)


@dataclass(frozen=True)
class Batch:
    second: int
    latency_ms: float  # the whole trigger, by Spark's own progress report
    query_ms: float  # the part from planning the window's query to having its rows
    placement: str  # as executed
    checksum: int  # of its rows


class Stream:
    """Starts with a full window. Each run takes the seconds that were last fed to the topic."""

    def __init__(
        self,
        children: Children,
        kafka: Kafka,
        spark: SparkSession,
        query: Query,
        rate: int,
        *,
        seconds: int,
        seed: int,
    ) -> None:
        self._kafka, self._query, self._rate = kafka, query, rate
        self._folder = children.folder
        start = query.range_seconds
        self._file = tempfile.NamedTemporaryFile("w+", dir=self._folder)  # noqa: SIM115
        self.name = f"{query.name}-{rate}-{next(_numbers)}"
        for second in range(start + seconds):
            self._file.write("\n".join(traffic.reports(rate, second, seed)) + "\n")
        self._file.seek(0)
        self._twin = Twin(children, query, Path(self._file.name), range(start, start + seconds))

        kafka.create(self.name)
        self._seconds = range(0)
        self._window = self._next_window = Window(query.range_seconds)
        self.feed(start)
        # The seconds that no run will outlast can share a pane.
        lasts = [*range(min(seconds, start - 1)), start - 1]
        for before, last in zip([-1, *lasts], lasts, strict=False):
            self._window.add(last, self._read(spark, range(before + 1, last + 1)))

    def feed(self, seconds: int) -> None:
        """Appends seconds to the topic. Runs now start where the latest one ended."""
        self._window.release(but=self._next_window)
        self._window = self._next_window
        self._seconds = range(self._seconds.stop, self._seconds.stop + seconds)
        self._kafka.append(self.name, map(str.rstrip, islice(self._file, seconds * self._rate)))

    def run(
        self, who: str, spark: SparkSession, before_batch: Callable[[int], None] = lambda _: None
    ) -> list[Batch]:
        """Runs a streaming query, a second to a batch, and checks every batch's rows."""
        window = self._window.copy()
        results: list[tuple[float, Any, Any]] = []

        def process(rows: DataFrame, batch: int) -> None:
            before_batch(batch)
            latest = window.add(self._seconds[batch], rows)
            result = self._query.build(window.rows(like=latest), latest.hint("broadcast"))._jdf
            started = time.perf_counter()
            # The rows stay in the JVM until the run is over, so that Python is not timed.
            collected = result.collectAsList()
            results.append((1000 * (time.perf_counter() - started), result, collected))

        source = spark.readStream.format("kafka").options(
            **self._source(self._seconds), maxOffsetsPerTrigger=self._rate
        )
        streaming = (
            parsed(source.load())
            .writeStream.foreachBatch(process)
            .option("checkpointLocation", tempfile.mkdtemp(dir=self._folder))
            .trigger(availableNow=True)
            .start()
        )
        streaming.awaitTermination()
        progress = [json.loads(p.json()) for p in streaming._jsq.recentProgress()]
        if not len(progress) == len(results) == len(self._seconds):
            raise ExampleError(f"{who} ran {len(results)} batches for {len(self._seconds)} seconds")

        batches = []
        for second, report, (ms, result, rows) in zip(
            self._seconds, progress, results, strict=True
        ):
            checksum = self._twin.check(who, second, self._lines(second, rows))
            plan = result.queryExecution().executedPlan().treeString()
            latency = report["durationMs"]["triggerExecution"]
            batches.append(Batch(second, latency, ms, plans.executed(plan), checksum))
        self._next_window.release(but=self._window)
        self._next_window = window
        return batches

    def close(self) -> None:
        self._next_window.release(but=self._window)
        self._window.release()
        self._file.close()

    def _source(self, seconds: range) -> dict[str, str]:
        return {
            "kafka.bootstrap.servers": self._kafka.address,
            # A consumer's idle fetch at the topic's end would hold up its next one.
            "kafka.fetch.max.wait.ms": "10",
            # Otherwise each run would leave a consumer of its own in Spark's pool.
            "kafka.group.id": self.name,
            "assign": json.dumps({self.name: [0]}),
            "startingOffsets": self._offset(seconds.start),
        }

    def _offset(self, second: int) -> str:
        return json.dumps({self.name: {"0": second * self._rate}})

    def _read(self, spark: SparkSession, seconds: range) -> DataFrame:
        options = {
            **self._source(seconds),
            "endingOffsets": self._offset(seconds.stop),
            "maxRecordsPerPartition": str(10 * self._rate),
        }
        return parsed(spark.read.format("kafka").options(**options).load())

    def _lines(self, second: int, rows: Any) -> list[str]:
        text = rows.toString()[2:-2]  # [[1,2], [3,4]]
        lines: list[str] = text.split("], [") if text else []
        return lines if self._query.has_timestamp else [f"{second},{line}" for line in lines]


def parsed(messages: DataFrame) -> DataFrame:
    return messages.selectExpr(f"from_csv(string(value), '{SCHEMA}') as report").select("report.*")
