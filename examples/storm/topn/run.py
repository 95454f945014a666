"""Runs TopN under Storm's schedulers and phost's, raises the rate, and kills phost."""

import argparse
import math
import statistics
import sys
import time
from dataclasses import dataclass, replace
from operator import attrgetter

from harness.children import Children
from harness.errors import ExampleError, run_main
from harness.phost import Phost
from harness.scratch import scratch
from topn import network, storm
from topn.rig import EXECUTORS, Measure, Rig
from topn.storm import CAPACITY_CORES, Storm

FIRST_RATE = 160  # records a second
# The steady load, in supervisors: too much for one, and enough to spare for two.
STEADY_LOAD = 1.2
THRESHOLD = 0.8
# What an executor needs at that load, with room to spare. The schedulers that place by a
# declared size are all told this.
EXECUTOR_CORES = STEADY_LOAD * CAPACITY_CORES / THRESHOLD / EXECUTORS


@dataclass(frozen=True)
class Form:
    step_s: int  # of the workers' readings, and of the forecast
    warmup_s: int
    measure_s: int
    # As shares of the steady rate: where the rise starts, what a second adds, and where it may
    # end. It goes on until a migration, in any case.
    low: float
    rise: float
    high: float


SHORT = Form(step_s=2, warmup_s=4, measure_s=5, low=1, rise=0.02, high=1)
LONG = Form(step_s=2, warmup_s=6, measure_s=30, low=0.3, rise=0.009, high=1.6)


def say(text: str) -> None:
    print(time.strftime("%H:%M:%S"), text, file=sys.stderr)


def expect(holds: bool, failure: str) -> None:
    if not holds:
        raise ExampleError(failure)


def under_default(rig: Rig, form: Form) -> Measure:
    say("starting Storm with its default scheduler")
    rig.storm.start(storm.DEFAULT)
    rig.set_rate(FIRST_RATE)
    say("submitting TopN")
    rig.submit()
    rig.pause(form.warmup_s)
    # What Storm itself costs differs between machines.
    cores = rig.measure(4).stretch.cores
    rig.set_rate(FIRST_RATE * STEADY_LOAD * CAPACITY_CORES / cores)
    rig.pause(1)
    return rig.measure(form.measure_s)


def settle(rig: Rig, since: float) -> None:
    """Waits for rounds in which phost is free to move executors, and moves none."""

    def settled() -> bool:
        last = rig.rounds(since)[-3:]
        calm = len(last) == 3 and not any(r.held or r.moves for r in last)
        return calm and rig.flowing()

    rig.wait("the workers to settle", settled)


def under_phost(rig: Rig, form: Form) -> Measure:
    say("restarting Nimbus with phost's scheduler")
    start = time.time()
    rig.storm.restart_nimbus(storm.PHOST)
    rig.wait("phost's first moves", lambda: any(r.moves for r in rig.rounds(start)))
    first = next(r for r in rig.rounds(start) if r.moves)
    say(f"{first.chosen_by} moves {first.moves} executors: {first.reason}")
    settle(rig, first.unix_s)
    start = time.time()
    measure = rig.measure(form.measure_s)
    # Each record also ends in a tuple from an acker to a spout.
    counted = measure.stretch.local + measure.stretch.remote + measure.stretch.records
    told = statistics.median(r.tuples for r in rig.rounds(start))
    say(f"the workers count {counted:.0f} tuples/s, and phost was told of {told:.0f}")
    expect(math.isclose(told, counted, rel_tol=0.25), "phost was told of other traffic than ran")
    return measure


def afresh(rig: Rig, form: Form, scheduler: str, own: dict[str, object]) -> Measure:
    say(f"submitting TopN again, to {scheduler}")
    rig.kill()
    rig.storm.restart_nimbus(scheduler, own)
    rig.submit()
    rig.pause(form.warmup_s)
    return rig.measure(form.measure_s)


def compare(measures: dict[str, Measure]) -> None:
    print(
        "| scheduler | workers | records/s | tuples/s between workers | share | loopback kB/s"
        " | latency, ms | fullest node |"
    )
    print("| --- | --- | --- | --- | --- | --- | --- | --- |")
    for name, m in measures.items():
        s = m.stretch
        sent = "unknown" if m.loopback_bytes is None else f"{m.loopback_bytes / 1000:.0f}"
        print(
            f"| {name} | {s.workers} | {s.records:.0f} | {s.remote:.0f} | {s.remote_share:.0%}"
            f" | {sent} | {s.latency_ms:.0f} | {s.busiest_cores / CAPACITY_CORES:.0%} |"
        )


def rise(rig: Rig, form: Form) -> float:
    """Prints the moves, and returns how full the fullest node was at the first."""
    say("raising the rate")
    start, steady = time.time(), rig.rate

    def rate(unix_s: float) -> float:
        return steady * (form.low + form.rise * (unix_s - start))

    def risen() -> bool:
        now = time.time()
        rig.set_rate(rate(now))
        return rig.rate >= form.high * steady and any(r.moves for r in rig.rounds(start))

    rig.wait("a migration", risen)
    settle(rig, time.time())
    print(
        "| moved by | at | records/s | executors | fullest node | phost's reading | its forecast"
        " | records stopped for |"
    )
    print("| --- | --- | --- | --- | --- | --- | --- | --- |")
    rounds, fullness = rig.rounds(start), []
    moves = [r for r in rounds if r.moves]
    for r, end in zip(moves, [*(r.unix_s for r in moves[1:]), time.time()], strict=True):
        before = rig.stretch(r.unix_s - 2 * form.step_s - 1, r.unix_s)
        fullness.append(before.busiest_cores / CAPACITY_CORES)
        print(
            f"| `{r.chosen_by}` | {r.unix_s - start:.0f} s | {min(rate(r.unix_s), rig.rate):.0f}"
            f" | {r.moves} | {fullness[-1]:.0%} | {r.used:.0%} | {r.forecast:.0%}"
            f" | {rig.stopped_s(r.unix_s, end):.0f} s |"
        )
        say(r.reason)
    free = [r for r in rounds if not r.held]
    forecast, read = (
        next((f"at {r.unix_s - start:.0f} s" for r in free if share(r) > THRESHOLD), "never")
        for share in (attrgetter("forecast"), attrgetter("used"))
    )
    print(
        f"\nThe forecast passed {THRESHOLD:.0%} of a node's {CAPACITY_CORES} cores {forecast}, and"
        f" the reading {read}. The highest reading was {max(r.used for r in free):.0%}."
        f"\nThe last restart of a worker took {rounds[-1].move_s or math.nan:.0f} s.\n"
    )
    return fullness[0]


def kill_phost(rig: Rig, form: Form) -> None:
    say("killing phost")
    rig.phost.kill()
    workers, rankings = rig.started(), len(rig.rankings())
    log = rig.storm.nimbus.log
    rig.wait("Nimbus to miss phost", lambda: "Without phost" in log.read_text(errors="replace"))
    after = rig.measure(form.measure_s).stretch
    rig.wait("more rankings", lambda: len(rig.rankings()) > rankings)
    expect(rig.started() == workers, "a worker restarted after phost was killed")
    expect(after.records > 0, "the records stopped after phost was killed")
    print(
        f"After phost was killed, the same Nimbus and {after.workers} workers went on, at"
        f" {after.records:.0f} of {rig.rate:.0f} records/s, with {after.failed:.0f} failing."
        f"\nThe fullest node was at {after.busiest_cores / CAPACITY_CORES:.0%}, and the top items"
        f" were {rig.rankings()[-1]}.\n"
    )


def serve(children: Children, form: Form, policy: str, settings: str = "") -> Phost:
    return Phost(
        children,
        f'policy = ["{policy}"]\nmode = "act"\nforecast_step = "{form.step_s}s"\n'
        f'cool_down = "10s"\n[set.{policy}]\noverload = {THRESHOLD}\nsettle = "10s"\n{settings}',
    )


def under_plus(rig: Rig, form: Form, children: Children) -> Measure:
    start = time.time()
    rig.phost = serve(children, form, "pcstream-plus", f"tasks_per_core = {1 / EXECUTOR_CORES}\n")
    measure = afresh(rig, form, storm.PHOST, {"phost.server": rig.phost.url, "phost.job": "plus"})
    chosen_by = {r.chosen_by for r in rig.rounds(start)}
    expect("pcstream-plus" in chosen_by, f"the executors were placed by {chosen_by}")
    rise(rig, replace(form, low=1, high=1))
    return measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", action="store_true", help="check less, and measure less")
    parser.add_argument(
        "--every-interface",
        action="store_true",
        help="do without a network namespace, and let Storm listen on every interface",
    )
    flags = parser.parse_args()
    if not flags.every_interface:
        network.enter("topn.run")
    form = SHORT if flags.short else LONG
    with scratch("storm") as folder, Children(folder) as children:
        # Unguarded, since a 10 s forecast leaves no time to wait for a node to fill.
        phost = serve(children, form, "pcstream", 'horizon = "0s"\n')
        settings = {
            "phost.server": phost.url,
            "phost.token.file": str(phost.engine_token),
            "phost.measure.secs": form.step_s,
            "phost.warmup.secs": form.warmup_s,
            "topology.component.cpu.pcore.percent": 100 * EXECUTOR_CORES,
        }
        with Storm(children, settings) as cluster:
            rig = Rig(children, cluster, phost)
            default, paper = under_default(rig, form), under_phost(rig, form)
            # As shares, so that a slower topology gains nothing.
            lower = paper.stretch.remote_share < default.stretch.remote_share
            expect(lower, "the traffic is no lower")
            measures = {"Storm's default": default, "phost, `pcstream`, unguarded": paper}
            steady = rig.rate
            expect(rise(rig, form) < 1, "the first migration came after a node was over capacity")
            kill_phost(rig, form)
            if not flags.short:
                rig.set_rate(steady)
                measures["Storm's resource-aware"] = afresh(rig, form, storm.RESOURCE_AWARE, {})
                measures["phost, `pcstream-plus`"] = under_plus(rig, form, children)
            compare(measures)


if __name__ == "__main__":
    run_main(main)
