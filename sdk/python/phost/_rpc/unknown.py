"""The ABI's stand-ins for a missing value, as None."""

import math
from datetime import timedelta

from google.protobuf.message import Message


def unless_nan(value: float) -> float | None:
    return None if math.isnan(value) else value


def duration(seconds: float) -> timedelta:
    """Convert a time that the host always knows."""
    return timedelta(seconds=seconds) if seconds < timedelta.max.total_seconds() else timedelta.max


def unless_negative(count: int) -> int | None:
    return None if count < 0 else count


def unless_absent(message: Message, field: str) -> float | None:
    return getattr(message, field) if message.HasField(field) else None
