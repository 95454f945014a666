"""Batch latency with phost, with Spark's defaults, and with each fixed setting."""

import argparse
import json
import math
import random
import sys
import time
from collections.abc import Mapping
from dataclasses import asdict

from harness.errors import run_main
from linearroad.compare import positive
from planner import rig, table
from planner.contender import Contender
from planner.jobs import DEFAULTS
from planner.rig import Rig, Topic
from planner.table import PHOST, Batch

JOBS = ["enrich", "average", "q1", "q2", "q3"]
SIZES = [1_000, 12_000, 150_000, 2_000_000]

# While phost learns, one batch in so many has the largest size.
RARELY = 40
WARM_UP = [1_000, 1_000, 12_000, 1_000, 50_000] * 2


def flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make run ARGS=...", description=__doc__)
    add = parser.add_argument
    add("--jobs", nargs="+", choices=JOBS, default=JOBS)
    add("--sizes", nargs="+", type=positive, default=SIZES, metavar="ROWS")
    add("--policy", default="dyno-plus")
    for flag, default, meaning in [
        ("--learn", 160, "batches that phost runs before any is timed"),
        ("--repeats", 3, "timed batches of the largest size; the others get three times as many"),
        ("--seed", 1, "for the traffic, the order of runs and phost"),
    ]:
        add(flag, type=positive, default=default, metavar="N", help=f"{meaning} (%(default)s)")
    add("--json", type=argparse.FileType("w"), metavar="FILE", help="also write every batch there")
    return parser.parse_args()


class Comparison:
    def __init__(self, on: Rig, seed: int) -> None:
        self.batches: list[Batch] = []
        self._on, self._random = on, random.Random(seed)
        self._contenders: dict[tuple[str, str], Contender] = {}
        self._topic, self._rounds = Topic(on.kafka, "reports", seed), 0

    def start(self, contenders: Mapping[str, list[str]]) -> None:
        """Adds contenders to each job. Those that run already take their first batch too."""
        self.round(WARM_UP[0], "warm-up")
        for job, names in contenders.items():
            for name in names:
                setting, mode = (DEFAULTS, "act") if name == PHOST else (name, None)
                self._contenders[job, name] = self._on.start(self._topic, job, setting, mode)

    def round(self, rows: int, phase: str) -> None:
        """Runs one batch on every contender, in a shuffled order."""
        self._topic.feed(rows)
        for job, name in self._random.sample(list(self._contenders), len(self._contenders)):
            latency_ms = self._contenders[job, name].batch()
            self.batches.append(Batch(job, name, phase, self._rounds, rows, latency_ms))
        self._rounds += 1

    def learn(self, batches: int, sizes: list[int]) -> None:
        """Sizes are spread evenly on a log scale, but for the largest."""
        least, most = math.log(sizes[0]), math.log(sizes[max(0, len(sizes) - 2)])
        for i in range(1, batches + 1):
            usual = float(f"{math.exp(self._random.uniform(least, most)):.1g}")
            self.round(int(usual) if i % RARELY else sizes[-1], "learning")

    def choices(self) -> None:
        """Notes what phost chose. The plug-in logs a batch only when the next has begun."""
        self.round(WARM_UP[0], "warm-up")
        log = {(line["job"], line["batch"]): line for line in self._on.jvm.new_batch_log()}
        for batch in self.batches:
            if batch.contender == PHOST and (line := log.get((f"act/{batch.job}", batch.round))):
                batch.choice = " ".join(line["ran"].values())


def main() -> None:
    args, started = flags(), time.monotonic()
    sizes = sorted(args.sizes)

    def say(what: str) -> None:
        print(f"{time.monotonic() - started:4.0f} s  {what}", file=sys.stderr, flush=True)

    say("starting Kafka, phost and Spark")
    with rig.running(args.policy, args.seed) as on:
        comparison = Comparison(on, args.seed)
        say(f"phost learns for {args.learn} batches")
        comparison.start({job: [PHOST] for job in args.jobs})
        comparison.learn(args.learn, sizes)
        say("warming up the others")
        comparison.start({job: list(on.jobs[job].settings) for job in args.jobs})
        for rows in WARM_UP:
            comparison.round(rows, "warm-up")
        for repeat in range(args.repeats):
            say(f"repeat {repeat + 1} of {args.repeats}")
            for rows in sizes[:-1] * 3 + sizes[-1:]:
                comparison.round(rows, "timed")
        comparison.choices()
    say("stopped")
    if args.json:
        json.dump([asdict(batch) for batch in comparison.batches], args.json)
    print(table.markdown(comparison.batches))


if __name__ == "__main__":
    run_main(main)
