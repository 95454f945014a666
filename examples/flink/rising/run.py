"""The long form: how well phost predicts throughput, and when it rescales."""

import os
import sys
import time
from collections.abc import Callable, Mapping, Sequence

from harness.children import Children
from harness.errors import ExampleError, run_main
from harness.scratch import scratch
from rising import accuracy, server
from rising.accuracy import Case
from rising.cluster import Cluster
from rising.job import TASK_RATE, Job, changes, watch

KINDS = ("wordcount", "iterate")
SECONDS = len(accuracy.STEPS) * accuracy.STEP_SECONDS
# It starts gently, since the forecaster needs 60 steps of history.
RAMP = [(0, 0.3 * TASK_RATE), (210, 0.9 * TASK_RATE), (SECONDS, 3.2 * TASK_RATE)]


def table(*rows: Sequence[object]) -> None:
    for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]):
        print("|", " | ".join(map(str, row)), "|")
    print()


def print_accuracy(cases: list[Case], predictors: Mapping[str, Callable[[Case], float]]) -> None:
    groups = {
        f"{kind}, {label}": [c for c in cases if c.job.kind == kind and c.saturated == saturated]
        for kind in KINDS
        for label, saturated in (("keeping up", False), ("saturated", True))
    }

    def score(predict: Callable[[Case], float], group: list[Case]) -> str:
        pairs = [(predict(case), case.throughput) for case in group]
        return f"{accuracy.accuracy(pairs):.1%}" if pairs else "none"

    table(
        ["accuracy", *(f"{name} ({len(group)})" for name, group in groups.items())],
        *([name, *(score(p, g) for g in groups.values())] for name, p in predictors.items()),
    )


def print_rescales(jobs: list[Job], cases: list[Case], start: float) -> None:
    def ceiling(kind: str, tasks: int) -> str:
        alike = [c for c in cases if c.job.kind == kind and c.job.parallelism == tasks]
        seen = [c.throughput for c in alike if c.saturated]
        return f"{sum(seen) / len(seen):.1f}/s" if seen else "not measured"

    rows = [
        [
            job.kind,
            f"{new.unix_s - start:.0f} s",
            changes(old, new),
            f"{job.feed.rate(new.unix_s):.1f}/s",
            ceiling(job.kind, max(old.tasks.values())),
            f"{job.before(new.unix_s).backlog_seconds:.2f} s",
            f"{job.feed.between(new.unix_s, new.unix_s + 20).backlog_seconds:.2f} s",
        ]
        for job in jobs
        for old, new in job.rescales()
    ]
    backlogs = ["most backlog in the 10 s before", "in the 20 s after"]
    table(["job", "at", "rescale", "offered", "old tasks saturate at", *backlogs], *rows)


def main() -> None:
    with scratch("flink") as folder, Children(folder) as children:
        print(f"starting Flink and phost, for a run of {SECONDS} s", file=sys.stderr)
        cluster = Cluster(children, slots=22)
        phost = server.start(children, cluster, forecast_step=3)
        observed = [Job(cluster, kind, f"{kind}-{p}", p) for kind in KINDS for p in (1, 2, 3)]
        acting = [Job(cluster, kind, f"{kind}-acting") for kind in KINDS]
        jobs = observed + acting
        watch(jobs, lambda: all(job.runs for job in jobs), "the jobs to start")
        print(f"Flink's dashboard is at {cluster.url}", file=sys.stderr)
        print(f"try: phost status --state {phost.state}", file=sys.stderr)

        start = time.time() + 1
        for job in jobs:
            job.feed.plan(start, RAMP if job in acting else accuracy.staircase(job))

        def until(seconds: float) -> None:
            watch(acting, lambda: time.time() > start + seconds, "the clock", seconds + 60)

        until(accuracy.LIVE_SECONDS - 2)
        scalings = server.scalings(phost)
        live = {job.name: scalings.get(job.name, {}).get("capacity") for job in observed}
        if unknown := [name for name, capacity in live.items() if capacity is None]:
            raise ExampleError(f"phost has not yet learned the capacity of {', '.join(unknown)}")
        until(SECONDS + 2)
        status = server.command("status", "--state", phost.state)
        watch(observed, lambda: True, "nothing")
        version = cluster.get("/overview")["flink-version"]
        cluster.stop()

        print(f"Flink {version}, on {os.cpu_count()} cores at a load of {os.getloadavg()[1]:.1f}\n")
        cases = accuracy.cases(observed, start)
        rows = {job: accuracy.samples(phost, job, start) for job in observed}
        print_accuracy(cases, accuracy.predictors(folder, rows, live))
        print_rescales(acting, cases, start)
        print(status)
        if touched := [job.name for job in observed if len(job.runs) > 1]:
            raise ExampleError(f"{', '.join(touched)} restarted, which spoils the figures")


if __name__ == "__main__":
    run_main(main)
