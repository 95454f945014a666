"""The planner's table, on batches whose figures can be worked out by hand."""

import unittest

from planner.table import Batch, markdown


class TableTest(unittest.TestCase):
    def test_phost_is_set_beside_the_best_single_setting(self) -> None:
        latencies = {"defaults": (400, 900), "one task": (100, 1600), "phost": (100, 900)}
        batches = [
            Batch("average", who, "timed", 0, rows, ms, "per-core")
            for who, pair in latencies.items()
            for rows, ms in zip((1_000, 9_000), pair, strict=True)
        ]
        batches.append(Batch("average", "phost", "learning", 0, 1_000, 7_000))
        text = markdown(batches)
        self.assertIn("| average | phost | 100 (per-core) | 900 (per-core) | 300 |", text)
        self.assertIn("| average | one task | 2.00 | -25% | 1 | 7 |", text)
