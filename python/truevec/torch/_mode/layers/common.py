"""What the rows of several layers need."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch._decomp import decomposition_table
from torch._prims_common import suggest_memory_format

from truevec.torch._mode.table import HALVES, require

aten = torch.ops.aten

FLOATS = (torch.float32, *HALVES)
"""The dtypes that truevec's own softmax, norms and attention take."""


def decomposed(op: Any, *args: Any) -> Any:
    return decomposition_table[op.default](*args)


def working_dtype(x: Tensor) -> torch.dtype:
    return torch.float32 if x.dtype in HALVES else x.dtype


def format_of(*images: Tensor) -> torch.memory_format:
    """A result has its channels last if any of these has."""
    for x in images:
        is_possible = x.dim() in (4, 5) and x.stride(1) < x.stride(-1) + (x.shape[-1] == 1)
        if is_possible and (form := suggest_memory_format(x)) != torch.contiguous_format:
            return form
    return torch.contiguous_format


def new_images(like: Tensor, shape: Sequence[int], form: torch.memory_format) -> Tensor:
    return torch.empty(shape, dtype=like.dtype, device=like.device, memory_format=form)


def formatted(x: Tensor, like: Tensor) -> Tensor:
    """With the dtype and the memory format of `like`."""
    form = format_of(like)
    return x.to(like.dtype, memory_format=form).contiguous(memory_format=form)


def per_axis(numbers: int | Sequence[int], axes: int) -> list[int]:
    given = [numbers] if isinstance(numbers, int) else list(numbers)
    require(len(given) in (1, axes))
    return given * (axes // len(given))
