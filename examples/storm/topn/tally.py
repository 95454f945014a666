"""The totals that each worker writes through topn.Tally."""

import json
import math
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple


class Totals(NamedTuple):
    unix_s: float
    cpu_s: float
    local: float  # tuples that reached a bolt from its own worker
    remote: float
    acked: float  # records
    failed: float
    timed: float = 0  # records
    latency_ms: float = 0  # of those, in all


@dataclass(frozen=True)
class Worker:
    supervisor: str
    pid: int
    executors: int
    totals: list[Totals]

    def rates(self, start: float, end: float) -> Totals | None:
        """Returns each total's growth a second, if the worker wrote twice between those times."""
        within = [t for t in self.totals if start <= t.unix_s <= end]
        if len(within) < 2:
            return None
        seconds = within[-1].unix_s - within[0].unix_s
        return Totals(*((b - a) / seconds for a, b in zip(within[0], within[-1], strict=True)))


def workers(folder: Path) -> list[Worker]:
    """Returns every worker that has ever started."""
    found = []
    for file in sorted(folder.glob("*.tally")):
        supervisor, pid, executors = file.stem.split("-")
        lines = file.read_text().split("\n")[:-1]  # the last may be half written
        totals = [Totals(*json.loads(line)) for line in lines]
        found.append(Worker(supervisor, int(pid), int(executors), totals))
    return found


@dataclass(frozen=True)
class Stretch:
    """The whole topology over some time. Rates are for a second."""

    workers: int
    records: float
    failed: float
    latency_ms: float  # from a record's spout to its acknowledgement
    local: float
    remote: float
    cores: float
    busiest_cores: float  # of one supervisor's workers

    @property
    def remote_share(self) -> float:
        return self.remote / (self.local + self.remote)


def stopped_s(all_workers: list[Worker], start: float, end: float) -> float:
    """Returns the longest time in which no record was acknowledged."""
    acks = [
        b.unix_s
        for w in all_workers
        for a, b in pairwise(w.totals)
        if b.acked > a.acked and start <= b.unix_s <= end
    ]
    return max(b - a for a, b in pairwise([start, *sorted(acks), end]))


def stretch(all_workers: list[Worker], start: float, end: float) -> Stretch:
    rates = [(w.supervisor, r) for w in all_workers if (r := w.rates(start, end))]
    cores: dict[str, float] = {}
    for supervisor, r in rates:
        cores[supervisor] = cores.get(supervisor, 0) + r.cpu_s
    timed = sum(r.timed for _, r in rates)
    return Stretch(
        workers=len(rates),
        records=sum(r.acked for _, r in rates),
        failed=sum(r.failed for _, r in rates),
        latency_ms=sum(r.latency_ms for _, r in rates) / timed if timed else math.nan,
        local=sum(r.local for _, r in rates),
        remote=sum(r.remote for _, r in rates),
        cores=sum(cores.values()),
        busiest_cores=max(cores.values(), default=0),
    )
