"""phost beside a cluster, and what it says."""

import json
import sqlite3
import subprocess
from contextlib import closing
from typing import Any

from harness.children import Children
from harness.errors import ExampleError
from harness.phost import PROGRAM, Phost
from rising.cluster import Cluster

# The times are far below their defaults, to suit a run of minutes.
CONFIG = """
flink = "{url}"
flink_poll = "900ms"
forecast_step = "{forecast_step}s"

[[job]]
name = "*-acting"
mode = "act"
max_parallelism = 4
cool_down = "30s"
"""

REPORTS = """
SELECT detail FROM outcomes
WHERE hook = 'scale' AND subject GLOB ? || '#*' AND unix_s BETWEEN ? AND ?
"""


def start(children: Children, cluster: Cluster, forecast_step: int) -> Phost:
    return Phost(children, CONFIG.format(url=cluster.url, forecast_step=forecast_step))


def command(*arguments: object) -> str:
    done = subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise ExampleError(done.stderr.strip())
    return done.stdout


def scalings(phost: Phost) -> dict[str, Any]:
    """Returns the scale hook's last answer for each job."""
    status = json.loads(command("status", "--state", phost.state, "--json"))
    return {job["name"]: job.get("scaling") or {} for job in status["jobs"]}


def settled_reports(phost: Phost, job: str, start: float, end: float) -> list[Any]:
    """Returns what phost measured of a job between two Unix times, while it took it for steady."""
    reports = []
    for file in sorted((phost.state / "records").glob("*.db")):
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as db:
            reports += [json.loads(detail) for (detail,) in db.execute(REPORTS, (job, start, end))]
    return [report for report in reports if report["steady"]]
