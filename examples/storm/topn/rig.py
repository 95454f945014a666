"""The running topology, and the ways to drive and watch it."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass

from harness.children import Children
from harness.phost import Phost
from topn import network, record, tally
from topn.storm import SUPERVISORS, Storm

EXECUTORS = 17
PATIENCE_SECONDS = 300


@dataclass(frozen=True)
class Measure:
    stretch: tally.Stretch
    loopback_bytes: float | None  # a second


class Rig:
    def __init__(self, children: Children, storm: Storm, phost: Phost) -> None:
        self.storm = storm
        self.phost = phost
        self.folder = children.folder / "topn"
        self.folder.mkdir()
        self.rate = 0.0

    def set_rate(self, records_per_second: float) -> None:
        self.rate = records_per_second
        (self.folder / "rate.new").write_text(str(records_per_second))
        (self.folder / "rate.new").replace(self.folder / "rate")

    def wait(self, what: str, ready: Callable[[], bool]) -> None:
        """Fails at once if Nimbus ends."""

        def poll() -> bool:
            time.sleep(0.45)
            return ready()

        self.storm.nimbus.name = f"Nimbus, while waiting for {what},"
        self.storm.nimbus.wait_until(poll, PATIENCE_SECONDS)

    def pause(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        self.wait("time to pass", lambda: time.monotonic() >= end)

    def submit(self) -> None:
        self.storm.client("topn.TopN", self.folder, str(SUPERVISORS))
        self.wait("the first records", self.flowing)

    def kill(self) -> None:
        self.storm.client("topn.Kill")
        self.wait("the workers to end", lambda: not self._live())

    def _live(self) -> list[tally.Worker]:
        now = time.time()
        return [w for w in tally.workers(self.folder) if w.rates(now - 2, now)]

    def started(self) -> set[int]:
        """Returns the process id of every worker so far."""
        return {worker.pid for worker in tally.workers(self.folder)}

    def flowing(self) -> bool:
        """Reports whether every executor runs, and records go right through."""
        now, live = time.time(), self._live()
        recent = tally.stretch(live, now - 2, now)
        return sum(w.executors for w in live) == EXECUTORS and recent.records > 0

    def rounds(self, after_unix_s: float) -> list[record.Round]:
        return record.rounds(self.phost.state, after_unix_s)

    def stretch(self, start: float, end: float) -> tally.Stretch:
        return tally.stretch(tally.workers(self.folder), start, end)

    def stopped_s(self, start: float, end: float) -> float:
        return tally.stopped_s(tally.workers(self.folder), start, end)

    def measure(self, seconds: float) -> Measure:
        start, before = time.time(), network.sent_bytes()
        self.pause(seconds)
        end, after = time.time(), network.sent_bytes()
        sent = None if before is None or after is None else (after - before) / (end - start)
        return Measure(self.stretch(start, end), sent)

    def rankings(self) -> list[list[int]]:
        file = self.folder / "rankings"
        lines = file.read_text().split("\n")[:-1] if file.exists() else []
        return [json.loads(line) for line in lines]
