"""What the requests and proposals of all hooks share."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property
from random import Random
from typing import TypeVar

from phost._model import Exchange, Rows

_P = TypeVar("_P", bound="Proposal")


@dataclass(kw_only=True)
class Request:
    """The part of a request that is the same for every hook."""

    sequence: int = 1
    """Counts this hook's decisions from 1, across restarts and swaps."""
    time: timedelta = timedelta()
    """Stream time."""
    seed: int = 0
    """Differs for each decision, and is the same when it is replayed."""
    features: Mapping[str, float] = field(default_factory=dict)
    """Whatever else the engine measured, by name."""
    notes: Mapping[str, bytes] = field(default_factory=dict)
    """The latest that this policy's other hooks left, by hook."""
    _exchange: Exchange | None = field(default=None, repr=False, compare=False)
    """A request that a test has made has none."""

    @cached_property
    def random(self) -> Random:
        """This decision's random numbers."""
        return Random(self.seed)

    def teach(self, model: str, target: float | None, features: Iterable[float | None]) -> None:
        """Give one of the policy's models a sample: what was measured, and a value per feature.

        A sample with no target is left out. A feature that is None is a missing value.
        """
        sample = Rows(model, _numbers(features), _numbers([target]))
        if self._exchange:
            self._exchange.samples.append(sample)

    def predict(self, model: str, rows: Iterable[Iterable[float | None]]) -> list[float | None]:
        """Return a model's prediction for each row of features.

        They are None until it has been trained, and always in a request that a test has made.

        A policy cannot call the host, so at first this ends the hook, with an exception
        that `except Exception` lets by. The hook is then called again with the same
        request, within the same deadline, and this returns. So ask the same things in the
        same order, and change the policy's state only after the last prediction. What was
        taught meanwhile counts once.
        """
        table = [_numbers(row) for row in rows]
        if any(len(row) != len(table[0]) for row in table):
            raise ValueError(f"the rows for {model} differ in length")
        if self._exchange and table:
            return self._exchange.predict(model, table)
        return [None] * len(table)


def _numbers(values: Iterable[float | None]) -> list[float]:
    return [math.nan if value is None else float(value) for value in values]


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """What an answer may say about itself. Change it with `dataclasses.replace`."""

    reason: str = ""
    """Shown to people who ask why."""
    exploring: bool = False
    """The proposal is made to learn from, and not believed the best."""
    approximate: bool = False
    """The search was cut short, so a better proposal may exist."""
    note: bytes | None = None
    """Unless None, replaces this hook's note to the policy's other hooks. At most 4 KiB."""

    def because(self: _P, reason: str) -> _P:
        """Return a copy that gives a reason."""
        return replace(self, reason=reason)
