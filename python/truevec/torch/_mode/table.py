"""The table of replacements, which the modules beside this one fill.

A replacement has the arguments of its `aten` operation, and runs outside the mode. So of PyTorch's
arithmetic it may use only what rounds once: +, - and * without `alpha`, on float32 or float64.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor

Function = TypeVar("Function", bound=Callable[..., Any])

REALS = (torch.float32, torch.float64, torch.float16, torch.bfloat16)


class Uncovered(Exception):
    """A replacement does not take these arguments."""


class Replacement(NamedTuple):
    function: Callable[..., Any]
    is_needless: Callable[..., bool]
    """Whether with these arguments PyTorch's own has the same bits everywhere."""


REPLACEMENTS: dict[str, Replacement] = {}
COMPOSITES: dict[Any, Callable[..., Any]] = {}
"""Python functions to replace, by others that run in the mode and under autograd."""


def never(*args: Any, **kwargs: Any) -> bool:
    return False


def replaces(*names: str, unless: Callable[..., bool] = never) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        REPLACEMENTS.update(dict.fromkeys(names, Replacement(function, unless)))
        return function

    return register


def require(holds: Any, reason: str = "truevec does not replace it for these arguments") -> None:
    if not holds:
        raise Uncovered(reason)


def real(x: Tensor, dtype: torch.dtype | None = None) -> Tensor:
    """`x`, converted, if it is then a dense tensor of reals on a CPU or a GPU."""
    require(
        (dtype or x.dtype) in REALS and not x.is_complex(),
        f"truevec does not replace it for {x.dtype}",
    )
    require(x.layout is torch.strided and not x.is_nested, "truevec replaces it for dense tensors")
    require(x.is_cpu or x.is_cuda, f"truevec does not run on {x.device}")
    return x if dtype is None else x.to(dtype)


def wide(x: Tensor) -> Tensor:
    """16-bit reals compute in float32."""
    return real(x, torch.float32 if x.dtype in REALS[2:] else None)
