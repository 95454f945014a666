"""Seeded position reports, in the benchmark's form of seven columns."""

import random
from collections.abc import Iterator

COLUMNS = ("time", "vehicle", "speed", "highway", "lane", "direction", "position")
SEGMENT_FEET = 5280
HIGHWAY_FEET = 100 * SEGMENT_FEET
REPORTS_PER_HIGHWAY = 1850


def reports(rate: int, second: int, seed: int) -> Iterator[str]:
    """Gives exactly rate reports, so that a second is a known range of Kafka offsets.

    A vehicle reports every 28 to 32 seconds, and one segment in ten is congested.
    """
    uniform = random.Random(f"{seed}/{second}").random
    highways = -(-rate // REPORTS_PER_HIGHWAY)
    for i in range(rate):
        vehicle = 32 * i + second % (28 + i % 5)
        position = (vehicle * 104_729 + second * 88) % HIGHWAY_FEET
        slowest = 15 if position // SEGMENT_FEET % 10 == 0 else 45
        speed = slowest + int(50 * uniform())
        direction = i // highways % 2
        yield f"{second},{vehicle},{speed},{i % highways},{vehicle % 5},{direction},{position}"
