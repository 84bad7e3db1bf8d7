"""Where the mode's random numbers come from. Each operation takes one integer from a generator of
PyTorch's, as the seed of Philox numbers that depend only on an element's index in C order."""

import itertools
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

import truevec
from truevec import _random
from truevec.torch._mode.state import plain
from truevec.torch._mode.table import require

# A CUDA generator's offset is a multiple of this.
STEP = 4
# CPU generators in the state that a CUDA generator's seed and offset stand for, oldest first.
twins: dict[tuple[int, int], torch.Generator] = {}
lock = threading.Lock()


def integers(count: int, generator: torch.Generator | None) -> Tensor:
    """The CPU's generator gives the same integers on every machine."""
    with plain():
        return torch.empty(count, dtype=torch.int64, device="cpu").random_(generator=generator)


def seed_from_gpu(generator: torch.Generator) -> int:
    """What a CPU generator of the same seed gives after as many operations."""
    with lock:
        seed, drawn = generator.initial_seed(), generator.get_offset() // STEP
        twin = twins.pop((seed, drawn), None)
        if twin is None:
            require(drawn < 2**32, "the generator has been used too much outside the mode; seed it")
            twin = torch.Generator("cpu").manual_seed(seed)
            for done in range(0, drawn, 2**20):
                integers(min(drawn - done, 2**20), twin)
        generator.set_offset((drawn + 1) * STEP)
        twins[seed, drawn + 1] = twin
        if len(twins) > 1024:
            del twins[next(iter(twins))]
        return int(integers(1, twin))


def is_for_a_shard() -> bool:
    """Whether torch.distributed.tensor's `rand` or `randn` is asking, which pass no DTensor."""
    return "torch.distributed.tensor" in sys.modules and any(
        frame.f_code.co_name == "_dtensor_init_helper"
        for frame, _ in itertools.islice(traceback.walk_stack(sys._getframe()), 12)
    )


class Draws:
    """The random numbers of one operation: any number of independent arrays, beside `like`."""

    def __init__(self, like: Tensor, generator: torch.Generator | None) -> None:
        require(like.is_cpu or like.is_cuda, f"truevec does not run on {like.device}")
        require(like.layout is torch.strided and not like.is_nested, "the tensor is not dense")
        require(
            not (like.is_cuda and torch.cuda.is_current_stream_capturing()),
            "a CUDA graph would replay the same random numbers; draw them outside it",
        )
        require(not is_for_a_shard(), "all shards would be alike; fill an empty DTensor instead")
        self.like = like
        on_gpu = generator is not None and generator.device.type == "cuda"
        self.seed = seed_from_gpu(generator) if on_gpu else int(integers(1, generator))

    def _draw(self, fill: Callable[..., Any], dtype: torch.dtype) -> Tensor:
        self.seed = (self.seed + 0x9E3779B97F4A7C15) % 2**64
        return fill(self.like.new_empty(self.like.shape, dtype=dtype), self.seed)

    def uniform(self, dtype: torch.dtype) -> Tensor:
        return self._draw(truevec.uniform, dtype)

    def normal(self, dtype: torch.dtype) -> Tensor:
        return self._draw(truevec.normal, dtype)

    def bits(self) -> Tensor:
        return self._draw(_random.bits, torch.int64)

    def exponential(self, dtype: torch.dtype) -> Tensor:
        """Above 0. It is half a chi-squared of two degrees, which needs no logarithm of float64."""
        x, y = self.normal(dtype), self.normal(dtype)
        return ((x * x + y * y) * 0.5).clamp_min(torch.finfo(dtype).tiny)


def expect(holds: Tensor, message: str) -> None:
    """Checks values as PyTorch does: at once on a CPU, and without waiting on a GPU."""
    torch._assert_async(holds.all(), message)
