"""One local Spark JVM, with a session for each set of extensions."""

import json
import logging
import os
import shutil
import signal
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyspark
from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

from harness import maven
from harness.children import Children
from harness.errors import ExampleError
from harness.phost import ROOT
from harness.ports import LOOPBACK

HEAP = "6g"
CORES = 2
VERSION = pyspark.__version__
_MINOR = VERSION.rpartition(".")[0]
_SCALA = "2.12" if _MINOR == "3.5" else "2.13"
_TARGET = ROOT / "sdk" / "jvm" / "spark" / "target"
PLUGIN = (_TARGET if _MINOR == "4.1" else _TARGET / f"spark-{_MINOR}") / "phost-spark.jar"

_TOKENS = "4.1.1" if _MINOR == "4.1" else VERSION  # not every registry has 4.1.2

# Spark's own jars supply the rest of what these need.
KAFKA_JARS = [
    f"org.apache.spark:spark-sql-kafka-0-10_{_SCALA}:{VERSION}",
    f"org.apache.spark:spark-token-provider-kafka-0-10_{_SCALA}:{_TOKENS}",
    "org.apache.kafka:kafka-clients:3.9.1",
    "org.apache.commons:commons-pool2:2.12.1",
]

# These keep Spark on loopback and quiet.
LOCAL = {
    "spark.master": f"local[{CORES}]",
    "spark.driver.bindAddress": LOOPBACK,
    "spark.driver.host": LOOPBACK,
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}

SETTINGS = {
    **LOCAL,
    "spark.app.name": "example",
    "spark.driver.memory": HEAP,
    "spark.python.sql.dataFrameDebugging.enabled": "false",
    # Otherwise each query has a class loader of its own, and compiles and warms its code afresh.
    "spark.sql.artifact.isolation.enabled": "false",
    # The default starts several processes for each file, if Hadoop's native library is absent.
    "spark.sql.streaming.checkpointFileManagerClass": (
        "org.apache.spark.sql.execution.streaming.checkpointing."
        "FileSystemBasedCheckpointFileManager"
    ),
    "spark.sql.streaming.numRecentProgressUpdates": "100000",
}

# For a run that is not timed, and too short to repay the optimizing compiler.
QUICK_START = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m"

LOGGING = """
appender.file.type = File
appender.file.name = file
appender.file.fileName = ${env:EXAMPLE_LOGS}/spark.log
appender.file.layout.type = PatternLayout
appender.file.layout.pattern = %d %p %c{1}: %m%n
rootLogger.level = warn
rootLogger.appenderRef.file.ref = file

appender.batches.type = File
appender.batches.name = batches
appender.batches.fileName = ${env:EXAMPLE_LOGS}/batches.log
logger.batches.name = phost.spark.batches
logger.batches.level = info
logger.batches.additivity = false
logger.batches.appenderRef.batches.ref = batches
"""


class Spark:
    def __init__(self, context: SparkContext, batch_log: Path) -> None:
        self._context: Any = context
        self._batch_log = batch_log
        self._read_bytes = 0

    def new_batch_log(self) -> list[dict[str, Any]]:
        """Returns what the plug-in has logged of each batch, since the last call."""
        self._context._jsc.sc().listenerBus().waitUntilEmpty(60_000)
        text = self._batch_log.read_bytes()[self._read_bytes :]
        self._read_bytes += len(text)
        return [json.loads(line) for line in text.splitlines()]

    def session(self, extensions: Sequence[str], settings: Mapping[str, str]) -> SparkSession:
        # A session takes its extensions from the context's settings, as they are at its birth.
        context = self._context._jsc.sc()
        context.conf().set("spark.sql.extensions", ",".join(extensions))
        # PySpark's builder would return the session that exists.
        create = getattr(self._context._jvm, "org.apache.spark.sql.classic.SparkSession")
        return SparkSession(self._context, create(context, dict(settings)))


def prepare(children: Children, more_jars: Sequence[str] = ()) -> list[Path]:
    """Points Spark at the children's folder, and returns the plug-in, Kafka's jars and any more."""
    if not PLUGIN.exists():
        raise ExampleError(f"{PLUGIN} is missing; build it with make in sdk/jvm")
    folder = children.folder
    (folder / "log4j2.properties").write_text(LOGGING)
    os.environ.update(
        SPARK_HOME=str(Path(pyspark.__file__).parent),
        SPARK_CONF_DIR=str(folder),
        SPARK_LOCAL_DIRS=str(folder),
        SPARK_LOCAL_IP=LOOPBACK,
        EXAMPLE_LOGS=str(folder),
    )
    # A copy, since a JVM cannot survive the rebuilding of a jar that it has open.
    plugin = Path(shutil.copy(PLUGIN, folder))
    return [plugin, *maven.fetch(children, [*KAFKA_JARS, *more_jars], dependencies=False)]


@contextmanager
def running(
    children: Children, settings: Mapping[str, str], more_jars: Sequence[str] = ()
) -> Iterator[Spark]:
    folder, jars = children.folder, prepare(children, more_jars)
    paths = {
        "spark.driver.extraClassPath": os.pathsep.join(map(str, jars)),
        "spark.driver.extraJavaOptions": f'-Xms{HEAP} -XX:-UsePerfData "-Djava.io.tmpdir={folder}"',
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
    }
    # Py4J logs a trace of each interrupt, and of each error that it raises anyway.
    logging.disable(logging.ERROR)
    try:
        conf = SparkConf().setAll(list({**SETTINGS, **paths, **settings}.items()))
        context = SparkContext(conf=conf)
        # PySpark's handler calls the JVM, on a connection that may be in use.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        yield Spark(context, folder / "batches.log")
    finally:
        # PySpark starts the JVM itself. It has nothing worth keeping, and would answer SIGTERM
        # with stack traces.
        gateway: Any = SparkContext._gateway
        if gateway:
            gateway.proc.kill()
            gateway.proc.wait()
