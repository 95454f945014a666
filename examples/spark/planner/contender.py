"""A streaming query that runs a batch only when it is told to, so that many can share a topic."""

import queue
import tempfile
import time
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession

from harness.errors import ExampleError
from linearroad.stream import parsed
from planner.jobs import Job, Setting


class Contender:
    """Starts at the given offsets, and returns once it has run a batch of all that follows them."""

    def __init__(
        self, spark: SparkSession, job: Job, setting: Setting, source: dict[str, str], folder: Path
    ) -> None:
        self._job, self._setting = job, setting
        self._turns: queue.Queue[None] = queue.Queue()
        self._ends: queue.Queue[float] = queue.Queue()
        self._query = (
            parsed(spark.readStream.format("kafka").options(**source).load())
            .writeStream.foreachBatch(self._process)
            .option("checkpointLocation", tempfile.mkdtemp(dir=folder))
            .start()
        )
        self._end()

    def batch(self) -> float:
        """Runs a batch of all that is new in the topic, and returns its latency in ms.

        That is one whole turn of Spark's loop: it commits the last batch, reads and logs the
        offsets, plans, and runs the job.
        """
        began = time.perf_counter()
        self._turns.put(None)
        return 1000 * (self._end() - began)

    def _process(self, batch: DataFrame, _: int) -> None:
        if self._job.reads_twice:
            batch.persist()
        self._job.build(batch, self._setting).write.format("noop").mode("append").save()
        if self._job.reads_twice:
            batch.unpersist(blocking=True)
        self._ends.put(time.perf_counter())
        self._turns.get()

    def _end(self) -> float:
        while True:
            try:
                return self._ends.get(timeout=20)
            except queue.Empty:
                if not self._query.isActive:
                    raise ExampleError(f"a query failed: {self._query.exception()}") from None
