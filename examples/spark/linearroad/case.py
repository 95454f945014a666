"""The timed runs of every contender, on one query at one rate."""

import random
from dataclasses import dataclass

from harness.errors import ExampleError
from linearroad.rig import CONTENDERS, Placed, Rig

# A run's first batch sets up its consumer, and the plug-in places none before the second.
UNTIMED_BATCHES = 2
MOST_COLD_RUNS = 20


@dataclass(frozen=True)
class Method:
    repeats: int
    batches: int
    warm_up: int
    cold_start: int
    seed: int


@dataclass(frozen=True)
class Case:
    query: str
    rate: int
    cold_start: list[Placed]  # dyno's batches that explored
    order: list[list[str]]  # of the contenders, in each repeat
    runs: dict[str, list[list[Placed]]]  # each contender's timed batches, in each repeat


def measure(on: Rig, query: str, rate: int, method: Method) -> Case:
    cold_seconds = method.cold_start + 10  # to reach the training that ends it
    timed_seconds = UNTIMED_BATCHES + method.batches
    with on.stream(query, rate, method.warm_up + cold_seconds + timed_seconds) as stream:
        # Through the plug-in, these two run all the code that the others do.
        stream.feed(method.warm_up)
        for contender in "all-jvm", "all-native":
            on.run(stream, contender)

        stream.feed(cold_seconds)
        cold_start: list[Placed] = []
        for _ in range(MOST_COLD_RUNS):
            batches = on.run(stream, "dyno")
            cold_start += [b for b in batches if b.exploring]
            if any(b.choice and not b.exploring for b in batches):
                break
        else:
            raise ExampleError(f"dyno's cold start did not end on {query} at rate {rate}")

        stream.feed(timed_seconds)
        shuffler = random.Random(f"{method.seed}/{query}/{rate}")
        order = [shuffler.sample(CONTENDERS, len(CONTENDERS)) for _ in range(method.repeats)]
        runs: dict[str, list[list[Placed]]] = {contender: [] for contender in CONTENDERS}
        for contenders in order:
            for contender in contenders:
                runs[contender].append(on.run(stream, contender)[UNTIMED_BATCHES:])
    return Case(query, rate, cold_start, order, runs)
