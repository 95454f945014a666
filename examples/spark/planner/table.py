"""The comparison, in Markdown."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import geometric_mean, median

from planner.jobs import DEFAULTS

# The contender that has Spark's defaults and the plug-in.
PHOST = "phost"


@dataclass
class Batch:
    job: str
    contender: str
    phase: str  # learning, warm-up or timed
    round: int
    rows: int
    latency_ms: float
    choice: str = ""  # phost's, as it ran


class Figures:
    """One job's timed batches."""

    def __init__(self, batches: Iterable[Batch]) -> None:
        self._cells: dict[str, dict[int, list[Batch]]] = defaultdict(lambda: defaultdict(list))
        for batch in batches:
            if batch.phase == "timed":
                self._cells[batch.contender][batch.rows].append(batch)
        self.sizes = sorted(self._cells[PHOST])
        self.settings = sorted(set(self._cells) - {PHOST}, key=self.overall)

    def latency(self, contender: str, rows: int) -> float:
        return median(batch.latency_ms for batch in self._cells[contender][rows])

    def overall(self, contender: str) -> float:
        return geometric_mean(self.latency(contender, rows) for rows in self.sizes)

    def usual_choice(self, rows: int) -> str:
        return Counter(batch.choice for batch in self._cells[PHOST][rows]).most_common(1)[0][0]


def markdown(batches: Sequence[Batch]) -> str:
    jobs = {
        name: [b for b in batches if b.job == name] for name in sorted({b.job for b in batches})
    }
    figures = {name: Figures(own) for name, own in jobs.items()}
    sizes = next(iter(figures.values())).sizes
    by_size, overall = [], []
    for name, job in figures.items():
        for who in [*job.settings, PHOST]:
            cells = [f"{job.latency(who, rows):,.0f}" for rows in sizes]
            if who == PHOST:
                cells = [f"{c} ({job.usual_choice(n)})" for c, n in zip(cells, sizes, strict=True)]
            by_size.append([name, who, *cells, f"{job.overall(who):,.0f}"])
        best, ours = job.settings[0], job.overall(PHOST)
        ratios = [f"{job.overall(DEFAULTS) / ours:.2f}", f"{ours / job.overall(best) - 1:+.0%}"]
        overall.append([name, best, *ratios, *_learning(jobs[name])])
    return "\n\n".join(
        [
            "Batch latency in ms, as the median at each size, and the geometric mean of those.",
            _table(["job", "setting", *(f"{rows:,} rows" for rows in sizes), "mean"], by_size),
            "phost's mean beside the others'. The targets are 1.5 and at most +5%.",
            _table(
                [
                    *("job", "best setting", "times faster than the defaults", "over the best"),
                    *("learning: batches", "seconds"),
                ],
                overall,
            ),
        ]
    )


def _learning(batches: Sequence[Batch]) -> list[str]:
    learning = [batch.latency_ms for batch in batches if batch.phase == "learning"]
    return [str(len(learning)), f"{sum(learning) / 1000:.0f}"]


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    rule = ["---"] * 2 + ["---:"] * (len(header) - 2)
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])
