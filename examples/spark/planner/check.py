"""Fails unless the guide's command lets phost plan a PySpark job, with the right results."""

import csv
import json
import os
import sys
from collections import Counter
from hashlib import md5
from pathlib import Path

from harness import spark
from harness.children import Children
from harness.errors import ExampleError, run_main
from harness.kafka import Kafka
from harness.phost import Phost
from harness.scratch import scratch

JOB = Path(__file__).parent.parent / "enrich.py"
BATCHES = 16
ORDERS = [(i * 7919 % 3001, i % 97) for i in range(500 * BATCHES)]  # customer and amount

# With no budget, dyno's cold start tries choices at random.
CONFIG = 'policy = ["dyno"]\nmode = "act"\nexplore = "unlimited"\nseed = 1\n'


def require(holds: bool, claim: str, evidence: object) -> None:
    if not holds:
        raise ExampleError(f"on Spark {spark.VERSION}, it is not so that {claim}: {evidence}")
    print(f"ok  Spark {spark.VERSION}: {claim}", flush=True)


def submit(children: Children, kafka: Kafka, phost: Phost) -> None:
    jars = ",".join(map(str, spark.prepare(children)))
    settings = {
        "spark.sql.extensions": "phost.spark.Extension",
        "spark.phost.server": phost.url,
        "spark.phost.tokenFile": phost.engine_token,
        # No answer is late, on however slow a machine.
        "spark.phost.deadline": "30s",
        "spark.driver.extraJavaOptions": spark.QUICK_START,
        **spark.LOCAL,
    }
    os.environ["PYSPARK_PYTHON"] = sys.executable
    program = Path(os.environ["SPARK_HOME"], "bin", "spark-submit")
    flags = [flag for key, value in settings.items() for flag in ("--conf", f"{key}={value}")]
    children.run("submit", [program, "--jars", jars, *flags, JOB, kafka.address, children.folder])


def main() -> None:
    with scratch("spark") as folder, Children(folder) as children:
        kafka, phost = Kafka(children), Phost(children, CONFIG)
        kafka.create("orders")
        kafka.append("orders", (f"{customer},{amount}" for customer, amount in ORDERS))
        submit(children, kafka, phost)

        got, expected = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
        for part in (folder / "totals").glob("*.csv"):
            for region, name, amount in csv.reader(part.read_text().splitlines()):
                got[region, name] += int(amount)
        for customer, spent in ORDERS:
            expected[str(customer % 50), md5(str(customer).encode()).hexdigest()] += spent
        require(got == expected, "the totals are right", (got - expected, expected - got))

        lines = [json.loads(line) for line in (folder / "batches.log").read_text().splitlines()]
        asked = [line for line in lines if line["chosen_by"]]
        require(len(asked) >= BATCHES - 3, "phost decides once the plan has run", lines)
        require(all(line["ran"] == line["chosen"] for line in asked), "its choices run", asked)
        joins = {line["ran"]["join0"] for line in asked}
        require({"per-core", "broadcast-left"} <= joins, "the join's strategy changes", asked)


if __name__ == "__main__":
    run_main(main)
