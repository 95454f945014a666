"""The short form: fails unless phost really places Spark's operators, and does no harm.

Every run here has its rows compared with those of `phost run`, so runs with and without the
plug-in are equal.
"""

import time
from collections.abc import Sequence
from itertools import pairwise

from harness.errors import ExampleError, run_main
from harness.spark import QUICK_START
from linearroad import rig, table
from linearroad.case import Method, measure
from linearroad.queries import QUERIES
from linearroad.rig import POLICIES, Placed, Rig

RATE = 100
BATCHES = 14
COLD_START = BATCHES
KILL_AT, RESTART_AT, END_AT = 5, 9, 24


def require(holds: bool, claim: str, batches: Sequence[Placed]) -> None:
    if not holds:
        raise ExampleError("\n  ".join([f"it is not so that {claim}:", *map(str, batches)]))
    print(f"ok  {claim}", flush=True)


def obeyed(batch: Placed, contender: str = "dyno") -> bool:
    """Spark's executed plan is the one that phost's record holds."""
    chosen = batch.choice and batch.choice.placement
    return batch.chosen_by == POLICIES[contender] and batch.placement == chosen


def choices_change_plans_and_not_rows(on: Rig, query: str) -> None:
    with on.stream(query, RATE, BATCHES) as stream:
        stream.feed(BATCHES)
        plain = on.run(stream, "spark")
        # The plug-in lets a plan run once before it asks about it.
        placed = on.run(stream, "dyno")[1:]
    same = [b.checksum for b in plain[1:]] == [b.checksum for b in placed]
    require(same, f"{query}: rows are the same with the plug-in, without it and in phost", placed)
    require(all(map(obeyed, placed)), f"{query}: each executed plan is phost's choice", placed)
    changes = any(a.placement != b.placement for a, b in pairwise(placed))
    spelled = " ".join(b.placement for b in placed)
    require(changes, f"{query}: executed plans change between batches: {spelled}", placed)


def a_kill_fails_no_batch(on: Rig) -> None:
    def before_batch(batch: int) -> None:
        if batch == KILL_AT:
            on.phost.kill()
        elif batch == RESTART_AT:
            on.phost.restart()
        elif batch > RESTART_AT:
            time.sleep(0.2)  # The client pauses between attempts, however fast the batches are.

    with on.stream("q1", RATE, END_AT) as stream:
        stream.feed(END_AT)
        batches = on.run(stream, "dyno", before_batch)
    before, down, after = batches[1:KILL_AT], batches[KILL_AT + 1 : RESTART_AT], batches[-4:]
    require(all(b.chosen_by for b in before), "phost decides until it is killed", batches)
    require(not any(b.chosen_by for b in down), "batches give the right rows without it", batches)
    require(all(map(obeyed, after)), "its decisions resume after a restart", batches)


def the_comparison_runs(on: Rig) -> None:
    method = Method(repeats=1, batches=2, warm_up=1, cold_start=COLD_START, seed=1)
    case = measure(on, "q3", RATE, method)
    for contender, letter in ("all-jvm", "j"), ("all-native", "n"):
        (batches,) = case.runs[contender]
        pure = all(obeyed(b, contender) and set(b.placement) == {letter} for b in batches)
        require(pure, f"{contender} uses one device", batches)
    (settled,) = case.runs["dyno"]
    over = all(obeyed(b) and not b.exploring for b in settled)
    require(over, "dyno's cold start is over when it is timed", case.cold_start + settled)
    require("| q3 | 100 |" in table.markdown([case]), "the comparison makes a table", settled)


def main() -> None:
    settings = {
        # No answer is late, on however slow a machine.
        "spark.phost.deadline": "30s",
        "spark.driver.defaultJavaOptions": QUICK_START,
    }
    with rig.running(cold_start=COLD_START, seed=1, settings=settings) as on:
        for query in QUERIES:
            choices_change_plans_and_not_rows(on, query)
        a_kill_fails_no_batch(on)
        the_comparison_runs(on)


if __name__ == "__main__":
    run_main(main)
