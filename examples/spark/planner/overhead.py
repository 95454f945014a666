"""What the plug-in adds to a small batch of a join, when phost observes and so changes nothing."""

import math
from statistics import mean, median, stdev

from harness.errors import run_main
from harness.spark import CORES
from planner import rig
from planner.rig import Topic

ROWS = 1_000
WARM_UP_PAIRS, PAIRS = 150, 600


def main() -> None:
    with rig.running("dyno-plus", seed=1) as on:
        topic = Topic(on.kafka, "reports", seed=1)
        topic.feed(ROWS)
        modes = [None, "observe"]
        queries = {mode: on.start(topic, "q1", f"{CORES} partitions", mode) for mode in modes}
        # A turn begins with the last batch's commit, so it includes that batch's report to phost.
        pairs = []
        for _ in range(WARM_UP_PAIRS + PAIRS):
            topic.feed(ROWS)
            pairs.append({mode: queries[mode].batch() for mode in modes})
            modes.reverse()
        waits = [line["waited_ms"] for line in on.jvm.new_batch_log() if line["chosen_by"]]
    timed = pairs[WARM_UP_PAIRS:]
    added = [pair["observe"] - pair[None] for pair in timed]
    print(
        f"The plug-in adds {mean(added):.1f} ± {2 * stdev(added) / math.sqrt(PAIRS):.1f} ms "
        f"(two standard errors) to a batch of {mean(pair[None] for pair in timed):.0f} ms. "
        f"The median difference is {median(added):.1f} ms. "
        f"In {len(waits)} batches, planning waited a median of {median(waits):.2f} ms for phost."
    )


if __name__ == "__main__":
    run_main(main)
