"""The place hook's messages."""

from collections.abc import Iterable, Mapping
from itertools import compress, product
from typing import TypeVar

from phost._abi import place_pb2, policy_pb2
from phost._place import OperatorGroup, PlaceOutcome, PlaceRequest
from phost._plan import Device, Edge, Operator, Placement, Plan
from phost._rpc.hook import Hook, decode_envelope
from phost._rpc.unknown import unless_absent, unless_nan, unless_negative

_T = TypeVar("_T")


def _plan(shape: policy_pb2.Shape) -> Plan:
    plan, n = shape.place, len(shape.place.devices)
    pairs = list(product(range(n), range(n)))
    return Plan(
        devices=tuple(Device(d.name, d.kind, d.card or None) for d in plan.devices),
        operators=tuple(
            Operator(operator.name, operator.kind, frozenset(compress(range(n), allowed)))
            for operator, allowed in zip(plan.operators, _split(plan.allowed, n), strict=True)
        ),
        edges=tuple(
            Edge(getattr(edge, "from"), edge.to, frozenset(compress(pairs, forbidden)))
            for edge, forbidden in zip(plan.edges, _split(plan.forbidden, n * n), strict=True)
        ),
    )


def _request(request: policy_pb2.Request, plans: Mapping[int, Plan]) -> PlaceRequest:
    place, plan = request.place, plans[request.shape_id]
    n = len(plan.devices)
    return PlaceRequest(
        **decode_envelope(request),
        plan=plan,
        rows=unless_negative(place.rows),
        estimated=place.estimated,
        operator_seconds=_split(map(unless_nan, place.operator_seconds), n),
        edge_seconds=_split(_split(map(unless_nan, place.edge_seconds), n), n),
        given=place.given,
        operator_samples=_split(place.operator_samples, n),
        edge_samples=_split(_split(place.edge_samples, n), n),
        trained_batches=place.trained_batches,
        explored_batches=place.explored_batches,
        no_exploring=place.no_exploring,
        core_mhz=_per_device(place.core_mhz, n),
        memory_mhz=_per_device(place.memory_mhz, n),
        power_w=_per_device(place.power_w, n),
        max_latency_seconds=unless_absent(place, "max_latency_seconds"),
        max_power_w=unless_absent(place, "max_power_w"),
        outcomes=[_outcome(outcome, plans) for outcome in place.outcomes],
    )


def _outcome(outcome: place_pb2.PlaceOutcome, plans: Mapping[int, Plan]) -> PlaceOutcome:
    return PlaceOutcome(
        sequence=outcome.sequence,
        plan=plans.get(outcome.shape_id),
        chosen_by=outcome.chosen_by,
        rows=unless_negative(outcome.rows),
        devices=tuple(outcome.devices),
        operator_seconds=tuple(map(unless_nan, outcome.operator_seconds)),
        edge_seconds=tuple(map(unless_nan, outcome.edge_seconds)),
        latency_seconds=unless_nan(outcome.latency_seconds),
        groups=tuple(OperatorGroup(tuple(g.operators), g.seconds) for g in outcome.groups),
    )


def _proposal(placement: Placement) -> place_pb2.PlaceProposal:
    return place_pb2.PlaceProposal(devices=placement.devices)


def _per_device(values: Iterable[float], devices: int) -> list[float | None]:
    # The host sends none if no device has a card.
    return list(map(unless_nan, values)) or [None] * devices


def _split(packed: Iterable[_T], width: int) -> list[list[_T]]:
    values = list(packed)
    return [values[start : start + width] for start in range(0, len(values), width)]


HOOK = Hook(Placement, _plan, _request, _proposal)
