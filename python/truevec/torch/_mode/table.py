"""The table of operations, whose rows the modules beside this one add.

A row is a function with the arguments of its `aten` operation, less trailing ones that have their
default. It runs in the mode, so any arithmetic that it asks of PyTorch goes to another row, and has
the same bits everywhere. It may return NotImplemented where PyTorch's own kernel has those bits
too, and raises Uncovered for arguments that it cannot take.

A name such as "sum" stands for the functional, in-place and `out=` forms of every overload: the row
returns a new result, which is stored where it belongs. "max.dim" is one overload. A name that is
itself in place, such as "_fused_adam_" or "c10d::allreduce_", gets all the arguments and does the
writing.
"""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor

from truevec.torch._mode.state import plain

Function = TypeVar("Function", bound=Callable[..., Any])

HALVES = (torch.float16, torch.bfloat16)
REALS = (torch.float32, torch.float64, *HALVES)
INTEGERS = frozenset(
    getattr(torch, f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)
)


class Uncovered(Exception):
    """A row does not take these arguments."""


class Row(NamedTuple):
    function: Callable[..., Any] | None
    """None is PyTorch's decomposition."""
    unless: Callable[..., bool] | None = None
    """Whether with these arguments PyTorch's own kernel has the same bits everywhere. It is
    asked only of dense tensors on a CPU or a GPU."""
    in_place: bool = False
    """Whether the row changes its first argument, and returns nothing. That may be a copy."""
    casts: bool = False
    """Whether `out=` may have another dtype than the result."""
    above_autograd: bool = False
    shortcut: Callable[..., Any] | None = None
    """A quicker way to the same bits for a row above autograd, when no gradient is recorded and
    the tensors are plain. If it raises Uncovered, TypeError or ValueError, the row runs."""
    contiguous: bool = False
    """Whether the results must be made contiguous, to have PyTorch's strides."""


ROWS: dict[str, Row] = {}
UNCHANGED: set[str] = set()
SWITCHES: list[Callable[[], contextlib.AbstractContextManager[Any]]] = []


def replaces(*names: str, **options: Any) -> Callable[[Function], Function]:
    """A kernel for every device, below autograd and autocast. The options are those of `Row`.

    If it raises TypeError or ValueError, the caller gets PyTorch's own error for those arguments.
    """

    def register(function: Function) -> Function:
        ROWS.update(dict.fromkeys(names, Row(function, **options)))
        return function

    return register


def composes(*names: str, **options: Any) -> Callable[[Function], Function]:
    """For a CompositeImplicitAutograd operation that picks its parts by device or layout. The row
    runs above autograd, which differentiates what it calls, and in inference mode too."""
    return replaces(*names, above_autograd=True, **options)


def decomposes(names: str, **options: Any) -> None:
    """Uses PyTorch's decompositions of these, which must not depend on the device."""
    for name in names.split():
        ROWS.setdefault(name, Row(None, **options))


def keeps(names: str) -> None:
    """PyTorch's kernels for these, in all their forms, only move, choose or compare values, or
    leave their arithmetic to other operations. They get no kernel of ours, so they cost nothing."""
    UNCHANGED.update(names.split())


def while_on(function: Callable[[], Iterator[None]]) -> None:
    """A generator that runs up to its `yield` when the mode turns on, and on when it turns off."""
    SWITCHES.append(contextlib.contextmanager(function))


@contextlib.contextmanager
def patched(owner: Any, name: str, function: Callable[..., Any]) -> Iterator[None]:
    """In this context, `owner.name(...)` is `function(original, ...)`."""
    original = getattr(owner, name)
    setattr(owner, name, lambda *args, **kwargs: function(original, *args, **kwargs))
    try:
        yield
    finally:
        setattr(owner, name, original)


def patches(owner: Any, name: str) -> Callable[[Function], Function]:
    """`patched`, while the mode is on."""

    def register(function: Function) -> Function:
        SWITCHES.append(lambda: patched(owner, name, function))
        return function

    return register


def native(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Calls `function` with PyTorch's own kernels."""
    with plain():
        return function(*args, **kwargs)


def require(holds: Any, reason: str = "truevec does not replace it for these arguments") -> None:
    if not holds:
        raise Uncovered(reason)


def is_whole(dtype: torch.dtype) -> bool:
    return not (dtype.is_floating_point or dtype.is_complex)


def real(x: Tensor, dtype: torch.dtype | None = None) -> Tensor:
    """`x`, converted, if it is then a dense tensor of reals on a CPU or a GPU."""
    if (dtype or x.dtype) not in REALS or x.is_complex():
        raise Uncovered(f"truevec does not replace it for {x.dtype}")
    if x.layout is not torch.strided or x.is_nested:
        raise Uncovered("truevec replaces it for dense tensors")
    if not (x.is_cpu or x.is_cuda):
        raise Uncovered(f"truevec does not run on {x.device}")
    return x if dtype is None or dtype is x.dtype else x.to(dtype)


def wide(x: Tensor) -> Tensor:
    """16-bit reals compute in float32."""
    return real(x, torch.float32 if x.dtype in HALVES else None)
