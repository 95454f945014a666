"""A job, as Flink and its own source show it. Nothing here comes from phost."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from harness.errors import ExampleError
from rising.cluster import Cluster
from rising.feed import Feed, Stretch

# About what one task of either job can take in, in records a second.
TASK_RATE = 50


@dataclass(frozen=True)
class Run:
    """A job from one restart to the next."""

    unix_s: float
    tasks: dict[str, int]


class Job:
    def __init__(self, cluster: Cluster, kind: str, name: str, parallelism: int = 1) -> None:
        self.kind = kind
        self.name = name
        self.parallelism = parallelism
        self.feed = Feed(cluster.folder, name)
        self.runs: list[Run] = []
        self._cluster = cluster
        self.id = cluster.submit(kind, name, parallelism, self.feed.schedule, self.feed.progress)

    def look(self) -> None:
        """Adds to runs if the job has started again."""
        job = self._cluster.get(f"/jobs/{self.id}")
        if job["state"] in ("FAILED", "CANCELED", "FINISHED"):
            raise ExampleError(f"{self.name} is {job['state']}")
        started = job["timestamps"]["RUNNING"] / 1e3
        running = job["state"] == "RUNNING" and all(
            v["status"] == "RUNNING" for v in job["vertices"]
        )
        if running and not (self.runs and self.runs[-1].unix_s == started):
            tasks = {v["name"].split(" -> ")[0]: v["parallelism"] for v in job["vertices"]}
            self.runs.append(Run(started, tasks))

    def requirements(self) -> object:
        return self._cluster.get(f"/jobs/{self.id}/resource-requirements")

    def before(self, unix_s: float) -> Stretch:
        return self.feed.between(unix_s - 10, unix_s)

    def rescales(self) -> list[tuple[Run, Run]]:
        pairs = zip(self.runs, self.runs[1:], strict=False)
        return [(old, new) for old, new in pairs if old.tasks != new.tasks]


def changes(old: Run, new: Run) -> str:
    return ", ".join(
        f"{name} {old.tasks[name]} to {tasks}"
        for name, tasks in new.tasks.items()
        if tasks != old.tasks[name]
    )


def watch(jobs: Sequence[Job], done: Callable[[], bool], what: str, seconds: float = 180) -> None:
    deadline = time.monotonic() + seconds
    while True:
        for job in jobs:
            job.look()
        if done():
            return
        if time.monotonic() > deadline:
            raise ExampleError(f"waited {seconds:g} s for {what}")
        time.sleep(1)
