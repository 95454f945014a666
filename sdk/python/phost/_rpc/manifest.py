"""What a policy's class tells the host, and the settings that come back."""

import dataclasses
import inspect
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from phost._abi import manifest_pb2
from phost._rpc import clock, model, place, scale, schedule, train
from phost._rpc.hook import Hook

# By name, which is also that of the policy's method and of the field in each message.
HOOKS: dict[str, Hook[Any, Any]] = {
    "place": place.HOOK,
    "clock": clock.HOOK,
    "train": train.HOOK,
    "scale": scale.HOOK,
    "schedule": schedule.HOOK,
}

# By annotation: the field of Setting that carries it, and what its default may be.
_TYPES: dict[str, tuple[str, type | tuple[type, ...]]] = {
    "bool": ("bool_value", bool),
    "int": ("int_value", int),
    "float": ("float_value", (float, int)),
    "str": ("string_value", str),
    "timedelta": ("duration_ns", timedelta),
}


def describe(policy: type, name: str, version: str) -> manifest_pb2.Manifest:
    """Return a policy's manifest, or raise TypeError if the class is not fit to be one."""
    if not (isinstance(policy, type) and dataclasses.is_dataclass(policy)):
        raise TypeError(f"a policy is a class marked @dataclass, and {policy!r} is not")
    return manifest_pb2.Manifest(
        name=name,
        version=version,
        summary=_summary(policy),
        hooks=[hook for hook in HOOKS if callable(getattr(policy, hook, None))],
        settings=[_declare(field) for field in dataclasses.fields(policy) if field.init],
        models=model.declare(getattr(policy, "MODELS", ())),
    )


def arguments(settings: Iterable[manifest_pb2.Setting]) -> dict[str, object]:
    """Return the host's settings as arguments for a policy's class."""
    return {setting.name: _value(setting) for setting in settings}


def _summary(policy: type) -> str:
    line = inspect.cleandoc(policy.__doc__ or "").partition("\n")[0]
    # A dataclass without a docstring is given its signature for one.
    return "" if line.startswith(f"{policy.__name__}(") else line


def _declare(field: dataclasses.Field[object]) -> manifest_pb2.Setting:
    # An annotation may be text, such as "datetime.timedelta". Evaluating the class's
    # annotations would fail on state whose type is imported only for type checkers.
    annotation = getattr(field.type, "__name__", str(field.type)).rpartition(".")[2]
    if annotation not in _TYPES:
        raise TypeError(
            f"the setting {field.name} must be one of {', '.join(_TYPES)}; "
            "to keep state in it, make it a field(init=False)"
        )
    carrier, accepted = _TYPES[annotation]
    default = field.default
    if not isinstance(default, accepted):
        raise TypeError(f"the setting {field.name} needs a default of type {annotation}")
    if isinstance(default, timedelta):
        default = default // timedelta(microseconds=1) * 1000
    setting = manifest_pb2.Setting(name=field.name, help=field.metadata.get("help", ""))
    setattr(setting, carrier, default)
    return setting


def _value(setting: manifest_pb2.Setting) -> object:
    match setting.WhichOneof("value"):
        case None:
            raise ValueError(f"the setting {setting.name} has no value")
        case "duration_ns":
            return timedelta(microseconds=setting.duration_ns // 1000)
        case carrier:
            return getattr(setting, carrier)
