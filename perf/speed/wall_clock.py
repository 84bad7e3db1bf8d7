"""Times calls by the wall clock."""

import math
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

Call = Callable[[], Any]
SECONDS_PER_RACE = 0.1


@dataclass
class Prepared:
    """A call with a step before it that is not timed."""

    prepare: Call
    call: Call

    def __call__(self) -> Any:
        return self.call()


def seconds(call: Call, repeats: int = 1) -> float:
    if isinstance(call, Prepared):
        call.prepare()
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    return (time.perf_counter() - start) / repeats


def race(calls: Sequence[Call]) -> list[float]:
    """The median seconds of each call, timed in turn."""
    once = min(sum(map(seconds, calls)) for _ in range(2))
    # Batches of a millisecond hide the clock's own cost; calls of a second need few rounds.
    repeats = math.ceil(1e-3 / once)
    rounds = 1 if once > 0.5 else max(11, int(SECONDS_PER_RACE / (once * repeats)))
    samples = [[seconds(call, repeats) for call in calls] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*samples, strict=True)]
