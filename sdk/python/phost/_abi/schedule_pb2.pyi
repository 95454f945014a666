from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Cluster(_message.Message):
    __slots__ = ("nodes", "tasks")
    NODES_FIELD_NUMBER: _ClassVar[int]
    TASKS_FIELD_NUMBER: _ClassVar[int]
    nodes: _containers.RepeatedCompositeFieldContainer[Node]
    tasks: _containers.RepeatedCompositeFieldContainer[Task]
    def __init__(self, nodes: _Optional[_Iterable[_Union[Node, _Mapping]]] = ..., tasks: _Optional[_Iterable[_Union[Task, _Mapping]]] = ...) -> None: ...

class Node(_message.Message):
    __slots__ = ("name", "cpu", "memory_mb")
    NAME_FIELD_NUMBER: _ClassVar[int]
    CPU_FIELD_NUMBER: _ClassVar[int]
    MEMORY_MB_FIELD_NUMBER: _ClassVar[int]
    name: str
    cpu: float
    memory_mb: float
    def __init__(self, name: _Optional[str] = ..., cpu: _Optional[float] = ..., memory_mb: _Optional[float] = ...) -> None: ...

class Task(_message.Message):
    __slots__ = ("name", "operator")
    NAME_FIELD_NUMBER: _ClassVar[int]
    OPERATOR_FIELD_NUMBER: _ClassVar[int]
    name: str
    operator: str
    def __init__(self, name: _Optional[str] = ..., operator: _Optional[str] = ...) -> None: ...

class ScheduleRequest(_message.Message):
    __slots__ = ("nodes", "cpu", "memory_mb", "traffic_from", "traffic_to", "tuples_per_second", "used_cpu", "used_memory_mb", "forecast_cpu", "forecast_memory_mb", "forecast_step_seconds", "move_seconds", "max_moves", "stable_seconds", "latency_seconds")
    NODES_FIELD_NUMBER: _ClassVar[int]
    CPU_FIELD_NUMBER: _ClassVar[int]
    MEMORY_MB_FIELD_NUMBER: _ClassVar[int]
    TRAFFIC_FROM_FIELD_NUMBER: _ClassVar[int]
    TRAFFIC_TO_FIELD_NUMBER: _ClassVar[int]
    TUPLES_PER_SECOND_FIELD_NUMBER: _ClassVar[int]
    USED_CPU_FIELD_NUMBER: _ClassVar[int]
    USED_MEMORY_MB_FIELD_NUMBER: _ClassVar[int]
    FORECAST_CPU_FIELD_NUMBER: _ClassVar[int]
    FORECAST_MEMORY_MB_FIELD_NUMBER: _ClassVar[int]
    FORECAST_STEP_SECONDS_FIELD_NUMBER: _ClassVar[int]
    MOVE_SECONDS_FIELD_NUMBER: _ClassVar[int]
    MAX_MOVES_FIELD_NUMBER: _ClassVar[int]
    STABLE_SECONDS_FIELD_NUMBER: _ClassVar[int]
    LATENCY_SECONDS_FIELD_NUMBER: _ClassVar[int]
    nodes: _containers.RepeatedScalarFieldContainer[int]
    cpu: _containers.RepeatedScalarFieldContainer[float]
    memory_mb: _containers.RepeatedScalarFieldContainer[float]
    traffic_from: _containers.RepeatedScalarFieldContainer[int]
    traffic_to: _containers.RepeatedScalarFieldContainer[int]
    tuples_per_second: _containers.RepeatedScalarFieldContainer[float]
    used_cpu: _containers.RepeatedScalarFieldContainer[float]
    used_memory_mb: _containers.RepeatedScalarFieldContainer[float]
    forecast_cpu: _containers.RepeatedScalarFieldContainer[float]
    forecast_memory_mb: _containers.RepeatedScalarFieldContainer[float]
    forecast_step_seconds: float
    move_seconds: float
    max_moves: int
    stable_seconds: float
    latency_seconds: float
    def __init__(self, nodes: _Optional[_Iterable[int]] = ..., cpu: _Optional[_Iterable[float]] = ..., memory_mb: _Optional[_Iterable[float]] = ..., traffic_from: _Optional[_Iterable[int]] = ..., traffic_to: _Optional[_Iterable[int]] = ..., tuples_per_second: _Optional[_Iterable[float]] = ..., used_cpu: _Optional[_Iterable[float]] = ..., used_memory_mb: _Optional[_Iterable[float]] = ..., forecast_cpu: _Optional[_Iterable[float]] = ..., forecast_memory_mb: _Optional[_Iterable[float]] = ..., forecast_step_seconds: _Optional[float] = ..., move_seconds: _Optional[float] = ..., max_moves: _Optional[int] = ..., stable_seconds: _Optional[float] = ..., latency_seconds: _Optional[float] = ...) -> None: ...

class ScheduleProposal(_message.Message):
    __slots__ = ("nodes",)
    NODES_FIELD_NUMBER: _ClassVar[int]
    nodes: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, nodes: _Optional[_Iterable[int]] = ...) -> None: ...
