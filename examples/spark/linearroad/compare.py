"""The long form: batch latency under dyno, on each device alone, and without the plug-in."""

import argparse
import json
import sys
import time
from dataclasses import asdict

from harness.errors import run_main
from linearroad import rig, table
from linearroad.case import Case, Method, measure
from linearroad.queries import QUERIES

# Windows of 3,000 and 1,800,000 rows. For q1 it is 300,000, since a run keeps all its results.
RATES = {"q1": [100, 10_000], "q2": [10, 6_000], "q3": [100, 60_000]}


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise ValueError
    return number


def setting(text: str) -> tuple[str, str]:
    key, value = text.split("=", 1)
    return key, value


def flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make comet ARGS=...", description=__doc__)
    add = parser.add_argument
    add("--queries", nargs="+", choices=QUERIES, default=list(QUERIES))
    add("--rates", nargs="+", type=positive, help=f"tuples a second (default {RATES})")
    for flag, default, meaning in [
        ("--repeats", 5, "runs of each contender"),
        ("--batches", 6, "timed batches in a run"),
        ("--cold-start", 40, "dyno's setting cold_start"),
        ("--warm-up", 6, "untimed batches on each device, before each query and rate"),
        ("--jvm-warm-up", 25, "the same for each query, before any is timed"),
        ("--seed", 1, "for the traffic, the order of runs and phost"),
    ]:
        add(flag, type=positive, default=default, metavar="N", help=f"{meaning} (%(default)s)")
    add("--conf", type=setting, action="append", default=[], metavar="KEY=VALUE", help="Spark's")
    add("--json", action="store_true", help="print every timed batch, and the table, as JSON")
    return parser.parse_args()


def measure_all(args: argparse.Namespace, cases: list[Case]) -> None:
    method = Method(args.repeats, args.batches, args.warm_up, args.cold_start, args.seed)
    started = time.monotonic()

    def say(what: str) -> None:
        print(f"{time.monotonic() - started:4.0f} s  {what}", file=sys.stderr, flush=True)

    say("starting Kafka, phost and Spark")
    with rig.running(cold_start=args.cold_start, seed=args.seed, settings=dict(args.conf)) as on:
        for query in args.queries:
            say(f"warming up on {query}")
            with on.stream(query, RATES[query][0], args.jvm_warm_up) as stream:
                stream.feed(args.jvm_warm_up)
                on.run(stream, "all-jvm")
                on.run(stream, "all-native")
        wanted = [(rate, query) for query in args.queries for rate in args.rates or RATES[query]]
        # Small batches go last, since what is left of the JVM's warm-up would blur them most.
        for rate, query in sorted(wanted, reverse=True):
            say(f"{query} at {rate:,} tuples a second")
            cases.append(measure(on, query, rate, method))
    say("stopped")


def show(args: argparse.Namespace, cases: list[Case]) -> None:
    cases = sorted(cases, key=lambda case: (case.query, case.rate))
    markdown = table.markdown(cases)
    if args.json:
        whole = {"method": vars(args), "markdown": markdown, "cases": [asdict(c) for c in cases]}
        print(json.dumps(whole))
    else:
        print(markdown)


def main() -> None:
    args = flags()
    cases: list[Case] = []
    try:
        measure_all(args, cases)
    finally:
        # A failure or Ctrl-C does not cost the cases that were finished.
        if cases:
            show(args, cases)


if __name__ == "__main__":
    run_main(main)
