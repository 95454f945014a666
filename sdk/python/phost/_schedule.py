"""What the schedule hook is asked, and what it answers. Nodes and tasks go by their index."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from phost._envelope import Proposal, Request

# The order in which a load was added up must not matter.
_SLACK = 1 + 1e-9


@dataclass(frozen=True)
class Usage:
    """What was measured, or is expected. What is unknown is None, and counts for nothing."""

    cpu: float | None = None
    """In cores."""
    memory_mb: float | None = None


@dataclass(frozen=True)
class Resources:
    """A capacity, or a sum of what tasks need. Adding a `Usage` adds what is known of it."""

    cpu: float = 0
    """In cores."""
    memory_mb: float = 0
    """Infinite in a capacity that has no limit."""

    def __add__(self, usage: Usage) -> "Resources":
        return Resources(self.cpu + (usage.cpu or 0), self.memory_mb + (usage.memory_mb or 0))

    def within(self, capacity: "Resources") -> bool:
        """Say whether this fits a capacity, as the host judges it."""
        return self.cpu <= capacity.cpu * _SLACK and self.memory_mb <= capacity.memory_mb * _SLACK


@dataclass(kw_only=True)
class Node:
    """A machine that is alive."""

    name: str
    capacity: Resources
    """What its tasks may use in all."""
    used: Usage
    """As measured, or else the sum over its tasks."""
    forecast: Sequence[Usage]
    """That in each of the next steps, if its tasks stay."""


@dataclass(kw_only=True)
class Task:
    """One part of an operator."""

    name: str
    operator: str | None = None
    needs: Usage
    node: int | None
    """Where it runs, unless it is new or its node is lost."""


@dataclass(frozen=True)
class Traffic:
    """Flows from one task to another."""

    source: int
    target: int
    tuples_per_second: float


@dataclass(frozen=True)
class Assignment(Proposal):
    """A policy's answer to a `ScheduleRequest`."""

    nodes: list[int | None]
    """Per task. No node's load may both grow and end above its capacity.

    A task that has no node, and then fits on none, stays None.
    """


@dataclass(kw_only=True)
class ScheduleRequest(Request):
    """Says how a cluster runs, and what load the models expect. What is unknown is None."""

    nodes: Sequence[Node]
    tasks: Sequence[Task]
    traffic: Sequence[Traffic] = ()

    forecast_step: timedelta = timedelta()
    """The time that each step of a node's forecast stands for."""
    move_seconds: float | None = None
    """How long a move stops a task."""
    max_moves: int = 0
    """The most tasks that the host will move now. Giving a task its first node is no move.

    Of more, it makes those that fit, and the next request shows which.
    """
    stable_for: timedelta = timedelta()
    """The time since a task last changed its node, or else since the first report."""
    latency_seconds: float | None = None
    """From arrival to result."""

    def unchanged(self) -> Assignment:
        """Return the assignment that is in force, for the caller to modify."""
        return Assignment([task.node for task in self.tasks])

    def loads(self, assignment: Assignment) -> list[Resources]:
        """Return what the tasks on each node need under an assignment."""
        loads = [Resources()] * len(self.nodes)
        for task, node in zip(self.tasks, assignment.nodes, strict=True):
            if node is not None:
                loads[node] += task.needs
        return loads

    def spread(self, assignment: Assignment) -> Assignment:
        """Return a copy in which each task that had no node has one, if it fits on any.

        Of those with room for it, that is the one with the fewest tasks.
        """
        chosen = list(assignment.nodes)
        loads, counts = self.loads(assignment), Counter(chosen)
        for i, task in enumerate(self.tasks):
            if chosen[i] is not None:
                continue
            roomy = [
                n
                for n, node in enumerate(self.nodes)
                if (loads[n] + task.needs).within(node.capacity)
            ]
            if roomy:
                best = chosen[i] = min(roomy, key=lambda n: counts[n])
                loads[best] += task.needs
                counts[best] += 1
        return replace(assignment, nodes=chosen)
