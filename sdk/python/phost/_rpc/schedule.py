"""The schedule hook's messages."""

from collections.abc import Mapping
from itertools import islice

from phost._abi import policy_pb2, schedule_pb2
from phost._rpc.hook import Hook, decode_envelope
from phost._rpc.unknown import duration, unless_nan, unless_negative
from phost._schedule import Assignment, Node, Resources, ScheduleRequest, Task, Traffic, Usage


def _cluster(shape: policy_pb2.Shape) -> schedule_pb2.Cluster:
    return shape.schedule


def _request(
    request: policy_pb2.Request, clusters: Mapping[int, schedule_pb2.Cluster]
) -> ScheduleRequest:
    m, cluster = request.schedule, clusters[request.shape_id]
    forecasts = map(_usage, m.forecast_cpu, m.forecast_memory_mb)
    nodes = [
        Node(
            name=node.name,
            capacity=Resources(node.cpu, node.memory_mb),
            used=_usage(m.used_cpu[i], m.used_memory_mb[i]),
            forecast=tuple(islice(forecasts, len(m.forecast_cpu) // len(cluster.nodes))),
        )
        for i, node in enumerate(cluster.nodes)
    ]
    tasks = [
        Task(
            name=task.name,
            operator=task.operator or None,
            needs=_usage(m.cpu[i], m.memory_mb[i]),
            node=unless_negative(m.nodes[i]),
        )
        for i, task in enumerate(cluster.tasks)
    ]
    return ScheduleRequest(
        **decode_envelope(request),
        nodes=nodes,
        tasks=tasks,
        traffic=list(map(Traffic, m.traffic_from, m.traffic_to, m.tuples_per_second)),
        forecast_step=duration(m.forecast_step_seconds),
        move_seconds=unless_nan(m.move_seconds),
        max_moves=m.max_moves,
        stable_for=duration(m.stable_seconds),
        latency_seconds=unless_nan(m.latency_seconds),
    )


def _usage(cpu: float, memory_mb: float) -> Usage:
    return Usage(unless_nan(cpu), unless_nan(memory_mb))


def _proposal(assignment: Assignment) -> schedule_pb2.ScheduleProposal:
    return schedule_pb2.ScheduleProposal(nodes=[-1 if n is None else n for n in assignment.nodes])


HOOK = Hook(Assignment, _cluster, _request, _proposal)
