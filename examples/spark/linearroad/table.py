"""The comparison, in Markdown."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import mean, median

from linearroad.case import Case
from linearroad.rig import CONTENDERS, POLICIES, Placed

Figure = Callable[[Placed], float]


def markdown(cases: Sequence[Case]) -> str:
    def table(title: str, columns: Sequence[str], cells: Callable[[Case], list[str]]) -> str:
        rows = [
            ["query", "tuples a second", *columns],
            ["---"] + ["---:"] * (1 + len(columns)),
            *([case.query, f"{case.rate:,}", *cells(case)] for case in cases),
        ]
        return f"{title}\n\n" + "\n".join(f"| {' | '.join(row)} |" for row in rows)

    return "\n\n".join(
        [
            table(
                "Batch latency in ms: the median of the runs' medians, and their range.",
                CONTENDERS,
                lambda case: [_spread(_medians(case, c, _latency)) for c in CONTENDERS],
            ),
            table(
                "The same for the window's query alone, which is the part that phost places.",
                CONTENDERS,
                lambda case: [_spread(_medians(case, c, _query)) for c in CONTENDERS],
            ),
            table(
                "What the plug-in adds to a batch in ms, as differences within each repeat.",
                [
                    "all-jvm less spark",
                    "all-native less comet",
                    "planning waited: median",
                    "longest",
                    "batches with no answer",
                ],
                _overhead,
            ),
            table(
                "The cold start of `dyno`, which is left out above, and what it then chose.",
                ["random batches", "mean ms", "slowest ms", "settled mean ms", "settled on"],
                _cold_start,
            ),
        ]
    )


def _latency(batch: Placed) -> float:
    return batch.latency_ms


def _query(batch: Placed) -> float:
    return batch.query_ms


def _medians(case: Case, contender: str, figure: Figure) -> list[float]:
    return [median(map(figure, run)) for run in case.runs[contender]]


def _spread(values: Sequence[float], sign: str = "") -> str:
    middle, least, greatest = (f"{round(f(values)):{sign}d}" for f in (median, min, max))
    return f"{middle} ({least} to {greatest})"


def _overhead(case: Case) -> list[str]:
    def added(placed: str, plain: str) -> str:
        pairs = zip(_medians(case, placed, _latency), _medians(case, plain, _latency), strict=True)
        return _spread([a - b for a, b in pairs], sign="+")

    batches = [b for contender in POLICIES for run in case.runs[contender] for b in run]
    waits = [b.waited_ms for b in batches if b.waited_ms is not None]
    return [
        added("all-jvm", "spark"),
        added("all-native", "comet"),
        *(f"{f(waits):.2f}" if waits else "unknown" for f in (median, max)),
        f"{sum(b.chosen_by is None for b in batches)} of {len(batches)}",
    ]


def _cold_start(case: Case) -> list[str]:
    cold = [b.latency_ms for b in case.cold_start]
    settled = [b for run in case.runs["dyno"] for b in run]
    shares = Counter("exploring" if b.exploring else f"`{b.placement}`" for b in settled)
    return [
        str(len(cold)),
        f"{mean(cold):.0f}",
        f"{max(cold):.0f}",
        f"{mean(map(_latency, settled)):.0f}",
        ", ".join(f"{what} {n / len(settled):.0%}" for what, n in shares.most_common()),
    ]
