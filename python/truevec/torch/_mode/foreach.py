"""The `_foreach_` operations that optimisers use, on lists of float32 on a GPU.

Others run one tensor at a time. These take the same steps as the rows for one tensor, and so have
the same bits, but each step is one of PyTorch's launches for a whole list. Sums and products
of lists on the CPU, such as the counts of steps, come to Python once for the list.
"""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor

from truevec.torch._mode.table import replaces

Tensors = list[Tensor]

ON_CPU = torch._C.DispatchKeySet(torch._C.DispatchKey.CPU)
WITHOUT_ROWS = torch._C.DispatchKeySet(torch._C.DispatchKey.BackendSelect)
# Bounds the memory of the intermediate results.
ELEMENTS = 2**26


def is_quick(x: Tensor) -> bool:
    return bool(x.is_cuda and x.dtype is torch.float32 and x.layout is torch.strided)


def are_on_host(tensors: Tensors) -> bool:
    return all(x.is_cpu and x.dtype is torch.float32 and x.layout is torch.strided for x in tensors)


def host_operands(other: Any, count: int) -> Tensors | None:
    """A number, a tensor that stands for one, or a list of either, as so many float32 tensors."""
    items = other if isinstance(other, list) else [other]
    if all(type(x) in (int, float) and float(x) == x for x in items):
        items = list(torch.tensor(items, dtype=torch.float32, device="cpu").unbind())
    elif not (isinstance(items[0], Tensor) and are_on_host(items)):
        return None
    if isinstance(other, list):
        return items
    return None if items[0].dim() else items * count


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


# Without steps, PyTorch's kernel rounds once unless it has an `alpha`, or a tensor of factors.
STEPS: dict[str, Callable[..., Any] | None] = {
    **dict.fromkeys(["add.Scalar", "add.ScalarList", "add.Tensor", "sub.List"]),
    **dict.fromkeys(["abs", "neg", "reciprocal", "sqrt", "div.List", "div.ScalarList"]),
    **dict.fromkeys(["mul.List", "mul.Scalar", "mul.ScalarList", "mul.Tensor"]),
    **dict.fromkeys(["addcmul.Tensor", "addcdiv.Tensor"]),
    **dict.fromkeys(["addcmul.Scalar", "addcmul.ScalarList"], addcmul),
    **dict.fromkeys(["addcdiv.Scalar", "addcdiv.ScalarList"], addcdiv),
    "add.List": add,
    "lerp.Scalar": lerp,
}


def register(name: str, in_place: bool, steps: Callable[..., Any] | None) -> None:
    base, dot, overload = name.partition(".")
    is_simple = base in ("add", "sub", "mul")
    has_factors = base in ("addcmul", "addcdiv") and overload == "Tensor"
    base = f"_foreach_{base}{'_' * in_place}"
    packet = getattr(torch.ops.aten, base)
    op = getattr(packet, overload or "default")

    @replaces(base + dot + overload)
    def row(first: Tensors, *args: Any, alpha: Any = 1) -> Any:
        options = {} if alpha == 1 else {"alpha": alpha}
        is_alike = is_simple and not options and first and are_on_host(first)
        if is_alike and (others := host_operands(args[0], len(first))):
            # Tensors of one dtype need no conversion, and so no factory, whose key this is too.
            with torch._C._ExcludeDispatchKeyGuard(WITHOUT_ROWS):
                return packet.List._handle.redispatch_boxed(ON_CPU, first, others)
        if has_factors and args[2].is_cpu and args[2].shape == (len(first),):
            return packet.ScalarList(first, *args[:2], args[2].tolist())
        lists = [first, *(each for each in args if isinstance(each, list))]
        if first and all(
            len(each) == len(first)
            and (not isinstance(each[0], Tensor) or all(map(is_quick, each)))
            for each in lists
        ):
            if not (options or has_factors) and steps in (None, add):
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
