"""Makes one row serve an operation's functional, in-place and `out=` forms."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._decomp import decomposition_table
from torch._prims_common import is_non_overlapping_and_dense_or_false as is_dense
from torch._prims_common.wrappers import _maybe_resize_out

from truevec.torch._mode.state import plain
from truevec.torch._mode.table import Row, require


def inputs_of(op: Any) -> list[tuple[str, str]]:
    return [(each.name, str(each.type)) for each in op._schema.arguments if not each.is_out]


def decomposition(op: Any) -> Callable[..., Any] | None:
    """That of the functional overload with the same inputs."""
    packet = getattr(torch.ops.aten, op._opname.removesuffix("_"))
    for other in (getattr(packet, overload) for overload in packet.overloads()):
        is_functional = not other._schema.is_mutable
        if is_functional and other in decomposition_table and inputs_of(other) == inputs_of(op):
            function: Callable[..., Any] = decomposition_table[other]
            return function
    return None


def made_contiguous(function: Callable[..., Any]) -> Callable[..., Any]:
    def contiguous(*args: Any, **kwargs: Any) -> Any:
        result = function(*args, **kwargs)
        if isinstance(result, tuple):
            return tuple(part if part is None else part.contiguous() for part in result)
        return result if result is NotImplemented else result.contiguous()

    return contiguous


def store(target: Tensor, result: Tensor, resize: bool) -> Tensor:
    if target.shape != result.shape:
        _maybe_resize_out(target, result.shape)
        if resize and is_dense(result):
            target.as_strided_(result.shape, result.stride())
    return target.copy_(result)


def overlap(targets: Sequence[Tensor], args: Sequence[Any]) -> bool:
    others = [y for x in args for y in (x if isinstance(x, list) else [x]) if isinstance(y, Tensor)]
    return any(torch._C._is_alias_of(target, x) for target in targets for x in others)


def on_a_copy(update: Callable[..., None], row: Row) -> Callable[..., Tensor]:
    def functional(x: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        form = torch.contiguous_format if row.contiguous else torch.preserve_format
        update(result := x.clone(memory_format=form), *args, **kwargs)
        return result

    return functional


def without_a_copy(update: Callable[..., None], stored: Callable[..., Any]) -> Callable[..., Any]:
    def in_place(x: Tensor, *args: Any, **kwargs: Any) -> Any:
        if overlap([x], args):
            return stored(x, *args, **kwargs)
        update(x, *args, **kwargs)
        return x

    return in_place


def storing(op: Any, row: Row, function: Callable[..., Any]) -> Callable[..., Any]:
    outs = [argument.name for argument in op._schema.arguments if argument.is_out]

    def stored(*args: Any, **kwargs: Any) -> Any:
        result = function(*args, **{key: kwargs[key] for key in kwargs if key not in outs})
        if result is NotImplemented:
            return result
        targets = [kwargs[name] for name in outs] or [args[0]]
        pairs = list(zip(targets, result if len(outs) > 1 else [result], strict=True))
        for target, part in pairs:
            require(outs or target.shape == part.shape, "the result has another shape")
            require(target.device == part.device, "the result is on another device")
            require(
                target.dtype is part.dtype
                or (row.casts and torch.can_cast(part.dtype, target.dtype)),
                f"the result is {part.dtype}, not {target.dtype}",
            )
        if not row.above_autograd and (
            overlap(targets, args[not outs :])
            or (len(outs) > 1 and overlap(targets[:1], targets[1:]))
        ):
            # PyTorch knows which overlaps are errors. What it writes is overwritten.
            with plain():
                pairs = [(target, part.clone()) for target, part in pairs]
                op(*args, **kwargs)
        results = tuple(store(target, part, bool(outs)) for target, part in pairs)
        return results if len(outs) > 1 else results[0]

    return stored


def form(op: Any, row: Row, is_literal: bool) -> Callable[..., Any] | None:
    """The row with the arguments and results of `op`. A literal row has them already."""
    function = row.function or decomposition(op)
    if function is None:
        return None
    if row.in_place:
        update, function = function, on_a_copy(function, row)
        if op._opname.endswith("_"):
            return without_a_copy(update, storing(op, row, function))
    elif row.contiguous:
        function = made_contiguous(function)
    writes = op._opname.endswith("_") or any(each.is_out for each in op._schema.arguments)
    return storing(op, row, function) if writes and not is_literal else function
