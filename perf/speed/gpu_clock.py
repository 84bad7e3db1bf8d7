"""Times queued calls by CUDA events, on an emptied L2 cache."""

import statistics
from collections.abc import Sequence

import torch

from speed.wall_clock import Call

SECONDS_PER_RACE = 0.025
# Reading this many floats takes about 180 us on an H100, and a sample a little more.
FLUSH_SIZE = 2**27
SECONDS_PER_FLUSH = 250e-6


class GpuClock:
    def __init__(self) -> None:
        self._zeros = torch.zeros(FLUSH_SIZE, device="cuda")
        self._start = torch.cuda.Event(enable_timing=True)
        self._stop = torch.cuda.Event(enable_timing=True)
        self._flush(300)  # An idle GPU takes a while to raise its clock.

    def _flush(self, passes: int) -> None:
        """Only reads, so as to leave nothing dirty in the cache."""
        for _ in range(passes):
            self._zeros.sum()

    def seconds(self, call: Call) -> float:
        """The flush also keeps the GPU busy while Python queues the call.

        A sample in which Python was too slow for that is taken again behind a longer flush. A call
        that waits for the GPU can never be in time, and its last sample stands.
        """
        for passes in (1, 4, 16):
            self._flush(passes)
            self._start.record()
            call()
            self._stop.record()
            in_time = not self._start.query()
            self._stop.synchronize()
            if in_time:
                break
        return float(self._start.elapsed_time(self._stop)) * 1e-3

    def race(self, calls: Sequence[Call]) -> list[float]:
        """The median seconds of each call, timed in turn. Each must have run before."""
        samples = [[self.seconds(call)] for call in calls]
        once = sum(own[0] + SECONDS_PER_FLUSH for own in samples)
        rounds = 1 if once > 0.1 else 3 if once > 0.01 else max(9, int(SECONDS_PER_RACE / once)) | 1
        turns = list(zip(calls, samples, strict=True))
        for _ in range(rounds - 1):
            turns.reverse()
            for call, own in turns:
                own.append(self.seconds(call))
        return [statistics.median(own) for own in samples]
