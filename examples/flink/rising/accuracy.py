"""How well throughput is predicted at rates that were not trained on."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from harness.errors import ExampleError
from harness.phost import Phost
from rising import server
from rising.job import TASK_RATE, Job

# Each step's rate, as a share of what the job's tasks can take in.
TRAINED = (0.3, 0.5, 0.7, 0.9, 1.25, 1.6)
HELD_OUT = (0.6, 0.8, 1.1, 1.4, 1.8)
STEPS = sorted(TRAINED + HELD_OUT)
STEP_SECONDS = 42
# A step's start is left out, in which buffers fill and the rate of the last step shows.
SETTLING_SECONDS = 17
# The live model is asked once, before the first step that is held out.
LIVE_SECONDS = STEP_SECONDS * STEPS.index(HELD_OUT[0])


@dataclass(frozen=True)
class Case:
    """A step that is held out, with what the job's source measured."""

    job: Job
    rate: float
    throughput: float

    @property
    def saturated(self) -> bool:
        return self.throughput < 0.98 * self.rate


def staircase(job: Job) -> list[tuple[float, float]]:
    return [
        (STEP_SECONDS * end, share * TASK_RATE * job.parallelism)
        for i, share in enumerate(STEPS)
        for end in (i, i + 1)
    ]


def _span(start: float, share: float) -> tuple[float, float]:
    begins = start + STEP_SECONDS * STEPS.index(share)
    return begins + SETTLING_SECONDS, begins + STEP_SECONDS


def cases(jobs: Iterable[Job], start: float) -> list[Case]:
    stretches = ((job, job.feed.between(*_span(start, s))) for job in jobs for s in HELD_OUT)
    return [Case(job, s.rate, s.throughput) for job, s in stretches]


def samples(phost: Phost, job: Job, start: float) -> list[str]:
    """Returns a row for each step that is trained on: the mean of phost's settled reports."""
    rows = []
    keys = ("offered_rate", "throughput", "latency_seconds")
    for share in TRAINED:
        reports = server.settled_reports(phost, job.name, *_span(start, share))
        if reports := [r for r in reports if all(r[key] is not None for key in keys)]:
            rate, throughput, latency = (fmean(r[key] for r in reports) for key in keys)
            rows.append(f"{job.parallelism},{rate},{throughput},{latency * 1e3}")
    if not rows:
        raise ExampleError(f"phost has no settled report of {job.name}")
    return rows


def from_table(folder: Path, rows: Iterable[str], case: Case) -> float:
    table = folder / "samples.csv"
    table.write_text("\n".join(["parallelism,rate,throughput,latency_ms", *rows, ""]))
    flags = ["--parallelism", case.job.parallelism, "--rate", case.rate, "--json"]
    return float(json.loads(server.command("capacity", table, *flags))["at"]["throughput"])


def accuracy(pairs: Iterable[tuple[float, float]]) -> float:
    """The paper's Eq. 19, of predicted and actual values: one less the mean relative error."""
    return 1 - fmean(abs(predicted - actual) / actual for predicted, actual in pairs)


def predictors(
    folder: Path, rows: Mapping[Job, Sequence[str]], live: Mapping[str, float]
) -> dict[str, Callable[[Case], float]]:
    def table(case: Case, *, own: bool) -> float:
        alike = [job for job in rows if job.kind == case.job.kind and (own or job is not case.job)]
        return from_table(folder, (row for job in alike for row in rows[job]), case)

    return {
        "phost capacity": lambda case: table(case, own=True),
        "the same, with the parallelism held out too": lambda case: table(case, own=False),
        "the live model, having seen half load at most": (
            lambda case: min(case.rate, live[case.job.name])
        ),
        "throughput = offered rate": lambda case: case.rate,
    }
