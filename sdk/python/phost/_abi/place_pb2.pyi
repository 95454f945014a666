from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Plan(_message.Message):
    __slots__ = ("devices", "operators", "edges", "allowed", "forbidden")
    DEVICES_FIELD_NUMBER: _ClassVar[int]
    OPERATORS_FIELD_NUMBER: _ClassVar[int]
    EDGES_FIELD_NUMBER: _ClassVar[int]
    ALLOWED_FIELD_NUMBER: _ClassVar[int]
    FORBIDDEN_FIELD_NUMBER: _ClassVar[int]
    devices: _containers.RepeatedCompositeFieldContainer[Device]
    operators: _containers.RepeatedCompositeFieldContainer[Operator]
    edges: _containers.RepeatedCompositeFieldContainer[Edge]
    allowed: _containers.RepeatedScalarFieldContainer[bool]
    forbidden: _containers.RepeatedScalarFieldContainer[bool]
    def __init__(self, devices: _Optional[_Iterable[_Union[Device, _Mapping]]] = ..., operators: _Optional[_Iterable[_Union[Operator, _Mapping]]] = ..., edges: _Optional[_Iterable[_Union[Edge, _Mapping]]] = ..., allowed: _Optional[_Iterable[bool]] = ..., forbidden: _Optional[_Iterable[bool]] = ...) -> None: ...

class Device(_message.Message):
    __slots__ = ("name", "kind", "card")
    NAME_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    CARD_FIELD_NUMBER: _ClassVar[int]
    name: str
    kind: str
    card: str
    def __init__(self, name: _Optional[str] = ..., kind: _Optional[str] = ..., card: _Optional[str] = ...) -> None: ...

class Operator(_message.Message):
    __slots__ = ("name", "kind")
    NAME_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    name: str
    kind: str
    def __init__(self, name: _Optional[str] = ..., kind: _Optional[str] = ...) -> None: ...

class Edge(_message.Message):
    __slots__ = ("to",)
    FROM_FIELD_NUMBER: _ClassVar[int]
    TO_FIELD_NUMBER: _ClassVar[int]
    to: int
    def __init__(self, to: _Optional[int] = ..., **kwargs) -> None: ...

class PlaceRequest(_message.Message):
    __slots__ = ("rows", "estimated", "operator_seconds", "edge_seconds", "given", "operator_samples", "edge_samples", "trained_batches", "explored_batches", "outcomes", "core_mhz", "memory_mhz", "power_w", "max_latency_seconds", "max_power_w", "no_exploring")
    ROWS_FIELD_NUMBER: _ClassVar[int]
    ESTIMATED_FIELD_NUMBER: _ClassVar[int]
    OPERATOR_SECONDS_FIELD_NUMBER: _ClassVar[int]
    EDGE_SECONDS_FIELD_NUMBER: _ClassVar[int]
    GIVEN_FIELD_NUMBER: _ClassVar[int]
    OPERATOR_SAMPLES_FIELD_NUMBER: _ClassVar[int]
    EDGE_SAMPLES_FIELD_NUMBER: _ClassVar[int]
    TRAINED_BATCHES_FIELD_NUMBER: _ClassVar[int]
    EXPLORED_BATCHES_FIELD_NUMBER: _ClassVar[int]
    OUTCOMES_FIELD_NUMBER: _ClassVar[int]
    CORE_MHZ_FIELD_NUMBER: _ClassVar[int]
    MEMORY_MHZ_FIELD_NUMBER: _ClassVar[int]
    POWER_W_FIELD_NUMBER: _ClassVar[int]
    MAX_LATENCY_SECONDS_FIELD_NUMBER: _ClassVar[int]
    MAX_POWER_W_FIELD_NUMBER: _ClassVar[int]
    NO_EXPLORING_FIELD_NUMBER: _ClassVar[int]
    rows: int
    estimated: bool
    operator_seconds: _containers.RepeatedScalarFieldContainer[float]
    edge_seconds: _containers.RepeatedScalarFieldContainer[float]
    given: bool
    operator_samples: _containers.RepeatedScalarFieldContainer[int]
    edge_samples: _containers.RepeatedScalarFieldContainer[int]
    trained_batches: int
    explored_batches: int
    outcomes: _containers.RepeatedCompositeFieldContainer[PlaceOutcome]
    core_mhz: _containers.RepeatedScalarFieldContainer[float]
    memory_mhz: _containers.RepeatedScalarFieldContainer[float]
    power_w: _containers.RepeatedScalarFieldContainer[float]
    max_latency_seconds: float
    max_power_w: float
    no_exploring: bool
    def __init__(self, rows: _Optional[int] = ..., estimated: bool = ..., operator_seconds: _Optional[_Iterable[float]] = ..., edge_seconds: _Optional[_Iterable[float]] = ..., given: bool = ..., operator_samples: _Optional[_Iterable[int]] = ..., edge_samples: _Optional[_Iterable[int]] = ..., trained_batches: _Optional[int] = ..., explored_batches: _Optional[int] = ..., outcomes: _Optional[_Iterable[_Union[PlaceOutcome, _Mapping]]] = ..., core_mhz: _Optional[_Iterable[float]] = ..., memory_mhz: _Optional[_Iterable[float]] = ..., power_w: _Optional[_Iterable[float]] = ..., max_latency_seconds: _Optional[float] = ..., max_power_w: _Optional[float] = ..., no_exploring: bool = ...) -> None: ...

class PlaceOutcome(_message.Message):
    __slots__ = ("sequence", "shape_id", "chosen_by", "rows", "devices", "operator_seconds", "edge_seconds", "latency_seconds", "groups")
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    SHAPE_ID_FIELD_NUMBER: _ClassVar[int]
    CHOSEN_BY_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    DEVICES_FIELD_NUMBER: _ClassVar[int]
    OPERATOR_SECONDS_FIELD_NUMBER: _ClassVar[int]
    EDGE_SECONDS_FIELD_NUMBER: _ClassVar[int]
    LATENCY_SECONDS_FIELD_NUMBER: _ClassVar[int]
    GROUPS_FIELD_NUMBER: _ClassVar[int]
    sequence: int
    shape_id: int
    chosen_by: str
    rows: int
    devices: _containers.RepeatedScalarFieldContainer[int]
    operator_seconds: _containers.RepeatedScalarFieldContainer[float]
    edge_seconds: _containers.RepeatedScalarFieldContainer[float]
    latency_seconds: float
    groups: _containers.RepeatedCompositeFieldContainer[OperatorGroup]
    def __init__(self, sequence: _Optional[int] = ..., shape_id: _Optional[int] = ..., chosen_by: _Optional[str] = ..., rows: _Optional[int] = ..., devices: _Optional[_Iterable[int]] = ..., operator_seconds: _Optional[_Iterable[float]] = ..., edge_seconds: _Optional[_Iterable[float]] = ..., latency_seconds: _Optional[float] = ..., groups: _Optional[_Iterable[_Union[OperatorGroup, _Mapping]]] = ...) -> None: ...

class OperatorGroup(_message.Message):
    __slots__ = ("operators", "seconds")
    OPERATORS_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    operators: _containers.RepeatedScalarFieldContainer[int]
    seconds: float
    def __init__(self, operators: _Optional[_Iterable[int]] = ..., seconds: _Optional[float] = ...) -> None: ...

class PlaceProposal(_message.Message):
    __slots__ = ("devices",)
    DEVICES_FIELD_NUMBER: _ClassVar[int]
    devices: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, devices: _Optional[_Iterable[int]] = ...) -> None: ...
