"""The jobs, as `foreachBatch` would run them, and the settings that a user might try on each."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession

from harness.spark import CORES
from linearroad.queries import QUERIES

VEHICLES = 1_000_000
WINDOW_SECONDS = 30

Edit = Callable[[DataFrame], DataFrame]


def _same(rows: DataFrame) -> DataFrame:
    return rows


@dataclass(frozen=True)
class Setting:
    """Spark's options for a job, and what its author adds to the code of each input."""

    options: Mapping[str, str] = field(default_factory=dict)
    left: Edit = _same
    right: Edit = _same


def _options(partitions: int, *, adaptive: bool = False) -> dict[str, str]:
    return {
        "spark.sql.shuffle.partitions": str(partitions),
        "spark.sql.adaptive.enabled": str(adaptive).lower(),
    }


DEFAULTS = "defaults"

SHUFFLES = {
    DEFAULTS: Setting(),
    f"adaptive, {CORES} partitions": Setting(_options(CORES, adaptive=True)),
    f"{CORES} partitions": Setting(_options(CORES)),
    "one task": Setting(
        # Without this, Spark shuffles a join's inputs when it has no statistics for them.
        {**_options(1), "spark.sql.maxSinglePartitionBytes": str(2**63 - 1)},
        lambda rows: rows.coalesce(1),
        lambda rows: rows.coalesce(1),
    ),
}

JOINS = {
    **SHUFFLES,
    "adaptive broadcast": Setting(
        {**_options(CORES, adaptive=True), "spark.sql.adaptive.autoBroadcastJoinThreshold": "192m"}
    ),
    "broadcast left": Setting(_options(CORES), left=lambda rows: rows.hint("broadcast")),
    "broadcast right": Setting(_options(CORES), right=lambda rows: rows.hint("broadcast")),
    "shuffled hash": Setting(_options(CORES), right=lambda rows: rows.hint("shuffle_hash")),
}


@dataclass(frozen=True)
class Job:
    settings: Mapping[str, Setting]
    build: Callable[[DataFrame, Setting], DataFrame]
    reads_twice: bool = False  # and so caches its batch, as Spark's guide advises


def jobs(spark: SparkSession, folder: Path) -> dict[str, Job]:
    """Writes the table of vehicles, and returns the jobs by name."""
    table = str(folder / "vehicles")
    owner, account = "left(md5(string(id)), 16) as owner", "hash(id) as account"
    spark.range(VEHICLES).selectExpr("int(id) as vehicle", owner, account).write.parquet(table)
    vehicles = spark.read.parquet(table)

    def enrich(batch: DataFrame, setting: Setting) -> DataFrame:
        reports = batch.withColumn("vehicle", batch.vehicle % VEHICLES)
        return setting.left(reports).join(setting.right(vehicles), "vehicle")

    def average(batch: DataFrame, setting: Setting) -> DataFrame:
        return setting.left(batch).groupBy("vehicle").avg("speed")

    def linear_road(name: str) -> Callable[[DataFrame, Setting], DataFrame]:
        return lambda batch, setting: QUERIES[name].build(
            setting.left(batch), setting.right(batch.where(f"time = {WINDOW_SECONDS - 1}"))
        )

    return {
        "enrich": Job(JOINS, enrich),
        "average": Job(SHUFFLES, average),
        "q1": Job(JOINS, linear_road("q1"), reads_twice=True),
        "q2": Job(SHUFFLES, linear_road("q2")),
        "q3": Job(SHUFFLES, linear_road("q3")),
    }
