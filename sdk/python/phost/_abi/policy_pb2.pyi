from phost._abi import clock_pb2 as _clock_pb2
from phost._abi import manifest_pb2 as _manifest_pb2
from phost._abi import model_pb2 as _model_pb2
from phost._abi import place_pb2 as _place_pb2
from phost._abi import scale_pb2 as _scale_pb2
from phost._abi import schedule_pb2 as _schedule_pb2
from phost._abi import train_pb2 as _train_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Op(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    OP_UNSPECIFIED: _ClassVar[Op]
    OP_DESCRIBE: _ClassVar[Op]
    OP_CONFIGURE: _ClassVar[Op]
    OP_SAVE: _ClassVar[Op]
    OP_LOAD: _ClassVar[Op]
    OP_PLACE: _ClassVar[Op]
    OP_CLOCK: _ClassVar[Op]
    OP_TRAIN: _ClassVar[Op]
    OP_SCALE: _ClassVar[Op]
    OP_SCHEDULE: _ClassVar[Op]

class Status(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    STATUS_OK: _ClassVar[Status]
    STATUS_UNSUPPORTED: _ClassVar[Status]
    STATUS_FAILED: _ClassVar[Status]
OP_UNSPECIFIED: Op
OP_DESCRIBE: Op
OP_CONFIGURE: Op
OP_SAVE: Op
OP_LOAD: Op
OP_PLACE: Op
OP_CLOCK: Op
OP_TRAIN: Op
OP_SCALE: Op
OP_SCHEDULE: Op
STATUS_OK: Status
STATUS_UNSUPPORTED: Status
STATUS_FAILED: Status

class Request(_message.Message):
    __slots__ = ("sequence", "time_ns", "seed", "shape_id", "shape", "features", "notes", "settings", "state", "predictions", "place", "clock", "train", "scale", "schedule")
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    TIME_NS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    SHAPE_ID_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    PREDICTIONS_FIELD_NUMBER: _ClassVar[int]
    PLACE_FIELD_NUMBER: _ClassVar[int]
    CLOCK_FIELD_NUMBER: _ClassVar[int]
    TRAIN_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    SCHEDULE_FIELD_NUMBER: _ClassVar[int]
    sequence: int
    time_ns: int
    seed: int
    shape_id: int
    shape: Shape
    features: _containers.RepeatedCompositeFieldContainer[Feature]
    notes: _containers.RepeatedCompositeFieldContainer[Note]
    settings: _containers.RepeatedCompositeFieldContainer[_manifest_pb2.Setting]
    state: bytes
    predictions: _containers.RepeatedCompositeFieldContainer[_model_pb2.Predictions]
    place: _place_pb2.PlaceRequest
    clock: _clock_pb2.ClockRequest
    train: _train_pb2.TrainRequest
    scale: _scale_pb2.ScaleRequest
    schedule: _schedule_pb2.ScheduleRequest
    def __init__(self, sequence: _Optional[int] = ..., time_ns: _Optional[int] = ..., seed: _Optional[int] = ..., shape_id: _Optional[int] = ..., shape: _Optional[_Union[Shape, _Mapping]] = ..., features: _Optional[_Iterable[_Union[Feature, _Mapping]]] = ..., notes: _Optional[_Iterable[_Union[Note, _Mapping]]] = ..., settings: _Optional[_Iterable[_Union[_manifest_pb2.Setting, _Mapping]]] = ..., state: _Optional[bytes] = ..., predictions: _Optional[_Iterable[_Union[_model_pb2.Predictions, _Mapping]]] = ..., place: _Optional[_Union[_place_pb2.PlaceRequest, _Mapping]] = ..., clock: _Optional[_Union[_clock_pb2.ClockRequest, _Mapping]] = ..., train: _Optional[_Union[_train_pb2.TrainRequest, _Mapping]] = ..., scale: _Optional[_Union[_scale_pb2.ScaleRequest, _Mapping]] = ..., schedule: _Optional[_Union[_schedule_pb2.ScheduleRequest, _Mapping]] = ...) -> None: ...

class Shape(_message.Message):
    __slots__ = ("place", "clock", "scale", "schedule")
    PLACE_FIELD_NUMBER: _ClassVar[int]
    CLOCK_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    SCHEDULE_FIELD_NUMBER: _ClassVar[int]
    place: _place_pb2.Plan
    clock: _clock_pb2.Card
    scale: _scale_pb2.Dataflow
    schedule: _schedule_pb2.Cluster
    def __init__(self, place: _Optional[_Union[_place_pb2.Plan, _Mapping]] = ..., clock: _Optional[_Union[_clock_pb2.Card, _Mapping]] = ..., scale: _Optional[_Union[_scale_pb2.Dataflow, _Mapping]] = ..., schedule: _Optional[_Union[_schedule_pb2.Cluster, _Mapping]] = ...) -> None: ...

class Feature(_message.Message):
    __slots__ = ("name", "value")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    name: str
    value: float
    def __init__(self, name: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...

class Note(_message.Message):
    __slots__ = ("hook", "data")
    HOOK_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    hook: Op
    data: bytes
    def __init__(self, hook: _Optional[_Union[Op, str]] = ..., data: _Optional[bytes] = ...) -> None: ...

class Reply(_message.Message):
    __slots__ = ("status", "error", "stack", "reason", "exploring", "approximate", "note", "manifest", "state", "samples", "queries", "place", "clock", "train", "scale", "schedule")
    STATUS_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    STACK_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    EXPLORING_FIELD_NUMBER: _ClassVar[int]
    APPROXIMATE_FIELD_NUMBER: _ClassVar[int]
    NOTE_FIELD_NUMBER: _ClassVar[int]
    MANIFEST_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    SAMPLES_FIELD_NUMBER: _ClassVar[int]
    QUERIES_FIELD_NUMBER: _ClassVar[int]
    PLACE_FIELD_NUMBER: _ClassVar[int]
    CLOCK_FIELD_NUMBER: _ClassVar[int]
    TRAIN_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    SCHEDULE_FIELD_NUMBER: _ClassVar[int]
    status: Status
    error: str
    stack: str
    reason: str
    exploring: bool
    approximate: bool
    note: bytes
    manifest: _manifest_pb2.Manifest
    state: bytes
    samples: _containers.RepeatedCompositeFieldContainer[_model_pb2.Rows]
    queries: _containers.RepeatedCompositeFieldContainer[_model_pb2.Rows]
    place: _place_pb2.PlaceProposal
    clock: _clock_pb2.ClockProposal
    train: _train_pb2.TrainProposal
    scale: _scale_pb2.ScaleProposal
    schedule: _schedule_pb2.ScheduleProposal
    def __init__(self, status: _Optional[_Union[Status, str]] = ..., error: _Optional[str] = ..., stack: _Optional[str] = ..., reason: _Optional[str] = ..., exploring: bool = ..., approximate: bool = ..., note: _Optional[bytes] = ..., manifest: _Optional[_Union[_manifest_pb2.Manifest, _Mapping]] = ..., state: _Optional[bytes] = ..., samples: _Optional[_Iterable[_Union[_model_pb2.Rows, _Mapping]]] = ..., queries: _Optional[_Iterable[_Union[_model_pb2.Rows, _Mapping]]] = ..., place: _Optional[_Union[_place_pb2.PlaceProposal, _Mapping]] = ..., clock: _Optional[_Union[_clock_pb2.ClockProposal, _Mapping]] = ..., train: _Optional[_Union[_train_pb2.TrainProposal, _Mapping]] = ..., scale: _Optional[_Union[_scale_pb2.ScaleProposal, _Mapping]] = ..., schedule: _Optional[_Union[_schedule_pb2.ScheduleProposal, _Mapping]] = ...) -> None: ...
