"""What phost chose, according to its own record."""

import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass

from harness.phost import Phost
from linearroad import plans

DECISIONS = """
SELECT batch, action, exploring FROM decisions
WHERE hook = 'place' AND subject GLOB ? || '#*' AND unix_s >= ?
"""


@dataclass(frozen=True)
class Choice:
    placement: str
    exploring: bool


def choices(phost: Phost, job: str, since_unix_s: float) -> dict[int, Choice]:
    """Returns a job's choices by batch. A kill can have lost the last of them."""
    found = {}
    for file in sorted((phost.state / "records").glob("*.db")):
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as db:
            for batch, action, exploring in db.execute(DECISIONS, (job, since_unix_s)):
                found[batch] = Choice(plans.chosen(json.loads(action)), bool(exploring))
    return found
