"""The messages of a policy's own models."""

from collections import deque
from collections.abc import Iterable

from phost._abi import model_pb2, policy_pb2
from phost._model import Exchange, Model, Rows
from phost._rpc.unknown import unless_nan


def declare(models: object) -> list[model_pb2.Model]:
    """Return a class's MODELS for its manifest, or raise TypeError if they are something else."""
    if not (isinstance(models, list | tuple) and all(isinstance(m, Model) for m in models)):
        raise TypeError(f"MODELS must be a list or a tuple of phost.Model, and {models!r} is not")
    return [model_pb2.Model(**vars(model)) for model in models]


def decode_exchange(request: policy_pb2.Request) -> Exchange:
    return Exchange(deque(list(map(unless_nan, answer.values)) for answer in request.predictions))


def encode_rows(tables: Iterable[Rows]) -> list[model_pb2.Rows]:
    return [model_pb2.Rows(**vars(rows)) for rows in tables]
