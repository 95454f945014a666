"""The rows that a query must give, according to phost's own bench."""

import zlib
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from harness.children import Children
from harness.errors import ExampleError
from harness.phost import PROGRAM
from linearroad.queries import Query


class Twin:
    def __init__(self, children: Children, query: Query, reports: Path, seconds: range) -> None:
        self._query = query
        output = reports.with_suffix(".out")
        flags = [
            "--workload",
            f"linear-road/{query.name}",
            "--policy",
            "all-cpu",
            "--gpu",
            "emulated",
        ]
        children.run("twin", [PROGRAM, "run", *flags, "--input", reports, "--output", output])
        wanted = {str(second) for second in seconds}
        rows = defaultdict(list)
        with output.open() as lines:
            for line in lines:
                if (second := line[: line.index(",")]) in wanted:
                    rows[int(second)].append(line.rstrip())
        output.unlink()
        self._rows = {second: self._canonical(rows.pop(second, [])) for second in seconds}
        if not any(self._rows.values()):
            raise ExampleError(f"{query.name} gives no rows to compare; raise its rate")

    def check(self, who: str, second: int, rows: Iterable[str]) -> int:
        """Fails unless the rows are right, in any order. Returns their checksum."""
        got, want = self._canonical(rows), self._rows[second]
        if got != want:
            ours, theirs = got.split(), want.split()
            raise ExampleError(
                f"{who} gave {len(ours)} rows for second {second} of {self._query.name}, and "
                f"`phost run` {len(theirs)}. Only one has {sorted(set(ours) ^ set(theirs))[:4]}"
            )
        return zlib.crc32(got.encode())

    def _canonical(self, rows: Iterable[str]) -> str:
        if self._query.ends_in_float:
            # Java and Go spell the same number differently.
            parts = (row.rpartition(",") for row in rows)
            rows = (f"{key},{float(number)!r}" for key, _, number in parts)
        return "\n".join(sorted(rows))
