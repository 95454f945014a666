"""The three queries, as batch queries on a window and on its latest second.

The sink stamps the rows of q2 and q3. A literal timestamp would make Spark compile new code
for every batch, which would slow the JVM and not Comet.
"""

from collections.abc import Callable
from dataclasses import dataclass

from pyspark.sql import DataFrame
from pyspark.sql import functions as f

from linearroad.traffic import SEGMENT_FEET

SEGMENT = f"cast(position / {SEGMENT_FEET} as int) as segment"


def _q1(window: DataFrame, latest: DataFrame) -> DataFrame:
    columns = ["time", "vehicle", "speed", "highway", "lane", "direction"]
    probe = latest.selectExpr(*columns, SEGMENT)
    return window.select("vehicle").join(probe, "vehicle").select(*columns, "segment")


def _q2(window: DataFrame, _: DataFrame) -> DataFrame:
    return (
        window.selectExpr("highway", "direction", SEGMENT, "speed")
        .groupBy("highway", "direction", "segment")
        .agg(f.expr("avg(speed) as avg_speed"))
        .where("avg_speed <= 40")
    )


def _q3(window: DataFrame, _: DataFrame) -> DataFrame:
    return (
        window.selectExpr("highway", "direction", SEGMENT)
        .groupBy("highway", "direction", "segment")
        .agg(f.expr("count(*) as vehicles"))
    )


@dataclass(frozen=True)
class Query:
    name: str
    range_seconds: int
    build: Callable[[DataFrame, DataFrame], DataFrame]
    has_timestamp: bool = False
    ends_in_float: bool = False


QUERIES = {
    "q1": Query("q1", 30, _q1, has_timestamp=True),
    "q2": Query("q2", 300, _q2, ends_in_float=True),
    "q3": Query("q3", 30, _q3),
}
