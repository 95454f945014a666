import tempfile
import unittest
from pathlib import Path

from topn import tally

FILES = {
    "one-10-4.tally": "[1.0E2, 1, 0, 0, 0, 0]\n[102.0, 1.5, 60, 20, 8, 2, 2, 90]\n[102.5, 1",
    "one-11-2.tally": "[100.5, 4, 9, 9, 0, 0]\n[101.5, 4.25, 9, 19, 0, 0]\n[110, 9, 9, 99, 0, 0]\n",
    "two-12-3.tally": "[100, 0, 0, 0, 0, 0]\n[104, 1.5, 120, 0, 0, 0]\n",
    "two-9-9.tally": "[90, 0, 0, 0, 0, 0]\n[100, 9, 900, 900, 90, 0]\n",
}


class TallyTest(unittest.TestCase):
    def test_a_stretch_adds_up_the_workers_that_ran_in_it(self) -> None:
        with tempfile.TemporaryDirectory() as name:
            for file, text in FILES.items():
                Path(name, file).write_text(text)
            got = tally.stretch(tally.workers(Path(name)), 100, 105)
        want = tally.Stretch(
            workers=3,
            records=4,
            failed=1,
            latency_ms=45,
            local=60,
            remote=20,
            cores=0.875,
            busiest_cores=0.5,
        )
        self.assertEqual(got, want)
        self.assertEqual(got.remote_share, 0.25)

    def test_a_stop_lasts_until_any_worker_acknowledges_a_record(self) -> None:
        def worker(*acked: tuple[float, float]) -> tally.Worker:
            return tally.Worker("one", 1, 1, [tally.Totals(t, 0, 0, 0, n, 0) for t, n in acked])

        workers = [worker((0, 0), (1, 5), (2, 9), (6, 9), (12, 10)), worker((8, 0), (9, 3))]
        self.assertEqual(tally.stopped_s(workers, 0, 13), 7)
