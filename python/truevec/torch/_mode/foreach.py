"""The `_foreach_` operations that optimisers use, on lists of float32 on a GPU.

Others run one tensor at a time. These take the same steps as the rows for one tensor, and so have
the same bits, but each step is one of PyTorch's launches for a whole list.
"""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor

from truevec.torch._mode.table import replaces

Tensors = list[Tensor]

ON_CPU = torch._C.DispatchKeySet(torch._C.DispatchKey.CPU)
# Bounds the memory of the intermediate results.
ELEMENTS = 2**26


def is_quick(x: Tensor) -> bool:
    return bool(x.is_cuda and x.dtype is torch.float32 and x.layout is torch.strided)


def runs(tensors: Tensors) -> Iterator[slice]:
    first = size = 0
    for end, x in enumerate(tensors, 1):
        size += x.numel()
        if size >= ELEMENTS or end == len(tensors):
            yield slice(first, end)
            first, size = end, 0


def scaled(factor: Any, x: Tensors) -> Any:
    return x if factor == 1 else torch._foreach_mul(x, factor)


def plus(in_place: bool, x: Tensors, y: Tensors) -> Any:
    return torch._foreach_add_(x, y) if in_place else torch._foreach_add(x, y)


def add(in_place: bool, x: Tensors, y: Tensors, *, alpha: Any) -> Any:
    return plus(in_place, x, scaled(alpha, y))


def addcmul(in_place: bool, x: Tensors, a: Tensors, b: Tensors, value: Any = 1) -> Any:
    return plus(in_place, x, torch._foreach_mul(scaled(value, a), b))


def addcdiv(in_place: bool, x: Tensors, a: Tensors, b: Tensors, value: Any = 1) -> Any:
    return plus(in_place, x, torch._foreach_div(scaled(value, a), b))


def lerp(in_place: bool, start: Tensors, end: Tensors, weight: float) -> Any:
    step = torch._foreach_sub(end, start)
    if abs(weight) < 0.5:
        return plus(in_place, start, torch._foreach_mul(step, weight))
    result = torch._foreach_sub(end, torch._foreach_mul(step, 1 - weight))
    return torch._foreach_copy_(start, result) if in_place else result


# Without steps, PyTorch's kernel rounds once unless it has an `alpha`.
STEPS: dict[str, Callable[..., Any] | None] = {
    **dict.fromkeys(["add.Scalar", "sub.List", "neg", "sqrt", "div.List", "div.ScalarList"]),
    **dict.fromkeys(["mul.List", "mul.Scalar", "mul.ScalarList", "mul.Tensor"]),
    **dict.fromkeys(["addcmul.Scalar", "addcmul.ScalarList"], addcmul),
    **dict.fromkeys(["addcdiv.Scalar", "addcdiv.ScalarList"], addcdiv),
    "add.List": add,
    "lerp.Scalar": lerp,
}


def register(name: str, in_place: bool, steps: Callable[..., Any] | None) -> None:
    base, dot, overload = name.partition(".")
    base = f"_foreach_{base}{'_' * in_place}"
    op = getattr(getattr(torch.ops.aten, base), overload or "default")

    @replaces(base + dot + overload)
    def row(first: Tensors, *args: Any, alpha: Any = 1) -> Any:
        options = {} if alpha == 1 else {"alpha": alpha}
        lists = [first, *(each for each in args if isinstance(each, list))]
        if first and all(
            len(each) == len(first)
            and (not isinstance(each[0], Tensor) or all(map(is_quick, each)))
            for each in lists
        ):
            if not options and steps in (None, add):
                return NotImplemented
            if steps is not None:
                results: Tensors = []
                for run in runs(first):
                    some = (each[run] if isinstance(each, list) else each for each in args)
                    results += steps(in_place, first[run], *some, **options) or []
                return None if in_place else results
        return op._handle.redispatch_boxed(ON_CPU, first, *args, **options)


for _name, _steps in STEPS.items():
    for _in_place in False, True:
        register(_name, _in_place, _steps)
