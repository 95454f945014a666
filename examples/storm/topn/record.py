"""What phost was told and what it chose, according to its own record."""

import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

DECISIONS = """
SELECT unix_s, inputs, action, reason, chosen_by FROM decisions
WHERE hook = 'schedule' AND unix_s > ? ORDER BY unix_s
"""


@dataclass(frozen=True)
class Round:
    unix_s: float
    chosen_by: str
    reason: str
    held: bool
    moves: int
    move_s: float | None  # what the last restart of a worker took
    tuples: float  # a second
    # Of the fullest node, as shares of its capacity.
    used: float
    forecast: float


def rounds(state: Path, after_unix_s: float) -> list[Round]:
    found = []
    for file in sorted((state / "records").glob("*.db")):
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as db:
            # A new file has no tables for a moment.
            if db.execute("SELECT 1 FROM sqlite_master WHERE name = 'decisions'").fetchone():
                found += [_round(*row) for row in db.execute(DECISIONS, (after_unix_s,))]
    return found


def _round(unix_s: float, inputs: str, action: str, reason: str | None, chosen_by: str) -> Round:
    told, chosen = json.loads(inputs), json.loads(action)
    return Round(
        unix_s=unix_s,
        chosen_by=chosen_by,
        reason=reason or "",
        held=told["max_moves"] == 0,
        moves=sum(t["node"] not in ("", chosen[t["name"]]) for t in told["tasks"]),
        move_s=told["move_seconds"],
        tuples=told["tuples_per_second"],
        used=max((n["used_cpu"] or 0) / n["cpu"] for n in told["nodes"]),
        forecast=max((x or 0) / n["cpu"] for n in told["nodes"] for x in n["forecast_cpu"]),
    )
