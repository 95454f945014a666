"""What arrives for a job, and what its source says that it did with it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.errors import ExampleError


@dataclass(frozen=True)
class Note:
    unix_s: float
    arrived: int
    taken: int


@dataclass(frozen=True)
class Stretch:
    """Rates are records a second."""

    rate: float
    throughput: float
    most_backlog: int

    @property
    def backlog_seconds(self) -> float:
        return self.most_backlog / self.rate


class Feed:
    """The two files of a job's source. Nothing arrives until there is a plan."""

    def __init__(self, folder: Path, name: str) -> None:
        self.schedule = folder / f"{name}.schedule"
        self.progress = folder / f"{name}.progress"
        self._points = [(time.time(), 0.0)]
        self._write()

    def plan(self, start: float, points: Sequence[tuple[float, float]]) -> None:
        """Replaces the schedule from a time on. A point is seconds after that, and a rate."""
        past = [point for point in self._points if point[0] <= start]
        self._points = [*past, (start, self.rate(start)), *((start + s, r) for s, r in points)]
        self._write()

    def rate(self, unix_s: float) -> float:
        for (t0, r0), (t1, r1) in zip(self._points, self._points[1:], strict=False):
            if t0 <= unix_s < t1:
                return r0 + (r1 - r0) * (unix_s - t0) / (t1 - t0)
        return self._points[-1][1]

    def between(self, start: float, end: float) -> Stretch:
        # The last line may still be being written.
        rows = (line.split() for line in self.progress.read_text().split("\n")[:-1])
        notes = [Note(int(ms) / 1e3, int(arrived), int(taken)) for ms, arrived, taken in rows]
        notes = [note for note in notes if start <= note.unix_s <= end]
        if len(notes) < 2:
            raise ExampleError(f"{self.progress.name} has no notes for {end - start:.0f} s")
        first, last = notes[0], notes[-1]
        seconds = last.unix_s - first.unix_s
        return Stretch(
            rate=(last.arrived - first.arrived) / seconds,
            throughput=(last.taken - first.taken) / seconds,
            most_backlog=max(note.arrived - note.taken for note in notes),
        )

    def _write(self) -> None:
        draft = self.schedule.with_suffix(".draft")
        draft.write_text("".join(f"{t} {rate}\n" for t, rate in self._points))
        draft.replace(self.schedule)
