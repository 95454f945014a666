"""The parts that judge a run, shown runs that they must tell apart."""

import tempfile
import unittest
from pathlib import Path

from harness.children import Children
from harness.errors import ExampleError
from linearroad import plans, table
from linearroad.case import Case
from linearroad.queries import QUERIES
from linearroad.rig import CONTENDERS, Placed
from linearroad.twin import Twin

MIXED_JOIN = """\
*(4) Project [time#1]
+- *(4) BroadcastHashJoin [vehicle#9], [vehicle#2], Inner, BuildRight, false
   :- *(4) CometColumnarToRow
   :  +- CometFilter [vehicle#9], isnotnull(vehicle#9)
   :     +- CometSparkRowToColumnar
   :        +- *(1) Scan ExistingRDD[vehicle#9]
   +- BroadcastExchange HashedRelationBroadcastMode(List(input[1, int, true]),false)
      +- *(3) Project [time#1, vehicle#2]
         +- *(3) CometColumnarToRow
            +- CometFilter [time#1, vehicle#2], isnotnull(vehicle#2)
               +- CometSparkRowToColumnar
                  +- *(2) Scan ExistingRDD[time#1,vehicle#2]
"""


def run(*latencies_ms: float) -> list[Placed]:
    return [Placed(0, ms, 1, "jj", 0, "dyno", 0.5) for ms in latencies_ms]


class ReadingTest(unittest.TestCase):
    def test_a_plan_is_spelled_from_its_inputs_up(self) -> None:
        self.assertEqual(plans.executed(MIXED_JOIN), "nnjjjj")

    def test_a_choice_is_spelled_in_the_order_of_its_numbers(self) -> None:
        devices = {"a.join10": "jvm", "a.scan0": "jvm", "a.sink11": "jvm", "a.sort9": "native"}
        self.assertEqual(plans.chosen(devices), "nj")

    def test_the_twin_refuses_a_wrong_missing_or_repeated_row(self) -> None:
        with tempfile.TemporaryDirectory() as folder, Children(Path(folder)) as children:
            reports = Path(folder, "reports")
            reports.write_text("0,1,30,0,1,0,5280\n0,2,90,0,1,0,0\n1,3,50,0,1,0,10559\n")
            twin = Twin(children, QUERIES["q2"], reports, range(1, 2))
        right = "1,0,0,1,40.0"
        twin.check("Spark", 1, [right])
        for rows in ["1,0,0,1,40.00000000000001"], [], [right, right]:
            with self.subTest(rows), self.assertRaisesRegex(ExampleError, "second 1 of q2"):
                twin.check("Spark", 1, rows)

    def test_the_table_spreads_over_runs_and_pairs_repeats(self) -> None:
        runs = {c: [run(10, 20, 900), run(50), run(30)] for c in CONTENDERS}
        runs["all-jvm"] = [run(19), run(52), run(37)]
        text = table.markdown([Case("q1", 1000, run(100, 300), [], runs)])
        self.assertIn("| q1 | 1,000 | 30 (20 to 50) | 30 (20 to 50) | 37 (19 to 52) |", text)
        self.assertIn("| +2 (-1 to +7) | +0 (+0 to +0) | 0.50 | 0.50 | 0 of 13 |", text)
        self.assertIn("| 2 | 200 | 300 | 202 | `jj` 100% |", text)
