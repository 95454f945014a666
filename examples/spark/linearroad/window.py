"""A sliding window, kept as Spark's own DStreams keep one: a cached RDD for each second.

A union of DataFrames would grow the plan with the window. A union of RDDs is one scan, but
PySpark has no call that keeps its rows in the JVM, so this file uses Spark's Java objects.
"""

from typing import Any

from pyspark.sql import DataFrame

PARTITIONS = 2


class Window:
    def __init__(self, range_seconds: int) -> None:
        self._range = range_seconds
        self._panes: dict[int, Any] = {}  # by the last second in each

    def add(self, second: int, rows: DataFrame) -> DataFrame:
        """Caches the rows up to a second, and forgets those that are too old by then."""
        cached = rows.localCheckpoint()
        self._panes = {s: rdd for s, rdd in self._panes.items() if s > second - self._range}
        self._panes[second] = cached._jdf.logicalPlan().rdd().toJavaRDD()
        return cached

    def rows(self, like: DataFrame) -> DataFrame:
        """Returns the window, with the session and columns of like."""
        session = like.sparkSession
        context: Any = session.sparkContext
        panes = context._gateway.new_array(
            getattr(context._jvm, "org.apache.spark.api.java.JavaRDD"), len(self._panes)
        )
        for i, pane in enumerate(self._panes.values()):
            panes[i] = pane
        union = context._jsc.union(panes).coalesce(PARTITIONS).rdd()
        frame = session._jsparkSession.internalCreateDataFrame(union, like._jdf.schema(), False)
        return DataFrame(frame, session)

    def copy(self) -> "Window":
        twin = Window(self._range)
        twin._panes = dict(self._panes)
        return twin

    def release(self, but: "Window | None" = None) -> None:
        """Frees the panes that another window does not share."""
        for second, pane in self._panes.items():
            if but is None or but._panes.get(second) is not pane:
                pane.unpersist(True)
