"""The arithmetic behind the example's figures."""

import tempfile
import time
import unittest
from pathlib import Path

from harness.errors import ExampleError
from rising import accuracy
from rising.feed import Feed, Stretch


class FeedTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.feed = Feed(Path(folder.name), "job")

    def test_a_new_plan_leaves_the_past_alone(self) -> None:
        start = round(time.time()) + 10
        self.feed.plan(start, [(0, 10), (100, 110)])
        self.feed.plan(start + 50, [(0, 7)])
        rates = [self.feed.rate(start + seconds) for seconds in (-1, 0, 25, 50, 1000)]
        self.assertEqual(rates, [0, 10, 35, 7, 7])

    def test_a_stretch_has_only_whole_lines_within_it(self) -> None:
        self.feed.progress.write_text("0 0 0\n1000 10 10\n2000 30 15\n3000 50 40\n3500 60 4")
        self.assertEqual(self.feed.between(1, 4), Stretch(20, 15, 15))
        with self.assertRaises(ExampleError):
            self.feed.between(3, 4)


class AccuracyTest(unittest.TestCase):
    def test_errors_are_relative_to_the_actual_and_do_not_cancel(self) -> None:
        self.assertAlmostEqual(accuracy.accuracy([(110, 100), (35, 50)]), 0.8)
