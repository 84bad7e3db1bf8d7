"""What elementwise rows share: PyTorch's rules for the result's dtype and strides."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._decomp import decomposition_table
from torch._prims_common import ELEMENTWISE_TYPE_PROMOTION_KIND as Promotion
from torch._prims_common import compute_elementwise_output_strides, elementwise_dtypes

import truevec
from truevec.torch._mode.table import HALVES, REALS, Function, is_whole, real, replaces, require

NOT_COMPLEX = "truevec does not replace it for complex numbers"


@functools.lru_cache(maxsize=4096)
def strides_for(shape: Sequence[int], *layouts: tuple[Any, Any]) -> tuple[int, ...]:
    inputs = [torch.empty_strided(*layout, device="meta").expand(shape) for layout in layouts]
    return tuple(compute_elementwise_output_strides(*inputs))


def laid_out(result: Tensor, inputs: Sequence[Tensor], dtype: torch.dtype) -> Tensor:
    """With the strides that PyTorch gives an elementwise result of those inputs."""
    if result.is_contiguous() and all(map(Tensor.is_contiguous, inputs)):
        return result if result.dtype is dtype else result.to(dtype)
    strides = strides_for(result.shape, *((x.shape, x.stride()) for x in inputs))
    if result.dtype is dtype and all(
        a == b or n == 1 for a, b, n in zip(strides, result.stride(), result.shape, strict=True)
    ):
        return result
    return result.new_empty_strided(result.shape, strides, dtype=dtype).copy_(result)


def dtype_if_alike(args: Sequence[Any]) -> torch.dtype | None:
    """The usual case: contiguous tensors of one dtype, and real numbers."""
    dtype = None
    for x in args:
        if isinstance(x, Tensor):
            is_usual = x.layout is torch.strided and (x.is_cuda or x.is_cpu) and not x.is_nested
            if not (is_usual and x.is_contiguous() and dtype in (None, x.dtype)):
                return None
            dtype = x.dtype
        elif type(x) is complex:
            return None
    return dtype


def promoting(
    function: Callable[..., Tensor],
    to_real: bool = False,
    operands: int = 0,
    widens: bool = True,
    accepts: Callable[..., bool] | None = None,
) -> Callable[..., Any]:
    """`function` gets its tensors as float32 or float64, or without `widens` in the result's dtype.

    Numbers among the first `operands` arguments take part in choosing it. With `to_real`, integers
    give reals; otherwise they are left to PyTorch. `accepts` judges arguments of unlike dtypes.
    """
    kind = Promotion.INT_TO_FLOAT if to_real else Promotion.DEFAULT

    as_they_are = frozenset(REALS).difference(HALVES * widens)

    def promoted(*args: Any, **kwargs: Any) -> Any:
        if (dtype := dtype_if_alike(args)) in as_they_are:
            result = function(*args, **kwargs)
            return result.contiguous() if result.dtype is dtype else result.to(dtype).contiguous()
        tensors = [x for x in args if isinstance(x, Tensor)]
        dtypes = {x.dtype for x in tensors}
        dtype = dtypes.pop() if len(dtypes) == 1 else None
        if dtype not in REALS or complex in map(type, args):
            require(complex not in map(type, args), NOT_COMPLEX)
            dtype = elementwise_dtypes(*args[:operands], *tensors, type_promotion_kind=kind)[1]
            if is_whole(dtype):
                return NotImplemented
            require(accepts is None or accepts(*args))
        working = torch.float32 if widens and dtype in HALVES else dtype
        if not tensors:
            args = (torch.scalar_tensor(args[0], dtype=working), *args[1:])
        converted = [real(x, working) if isinstance(x, Tensor) else x for x in args]
        return laid_out(function(*converted, **kwargs), tensors, dtype)

    return promoted


def pointwise(
    *names: str, unless: Callable[..., bool] | None = None, **rules: Any
) -> Callable[[Function], Function]:
    """An elementwise row. The rules are those of `promoting`."""

    def register(function: Function) -> Function:
        replaces(*names, unless=unless, casts=True)(promoting(function, **rules))
        return function

    return register


def decomposition_of(name: str) -> Callable[..., Tensor]:
    packet = getattr(torch.ops.aten, name)
    op = packet.default if "default" in packet.overloads() else packet.Tensor
    decomposition: Callable[..., Tensor] = decomposition_table[op]
    return decomposition


def pointwise_by_pytorch(names: str, **options: Any) -> None:
    """Uses PyTorch's decompositions of these elementwise operations."""
    for name in names.split():
        pointwise(name, **options)(decomposition_of(name))


def beside(x: Any, other: Any) -> Tensor:
    """A number, or a tensor on the CPU that stands for one, as a tensor on the other's device."""
    if isinstance(x, Tensor):
        if not (x.is_cpu and isinstance(other, Tensor) and other.is_cuda and x.dim() == 0):
            return x
        x = x.item()
    # PyTorch refuses to fill with a number that overflows.
    if abs(x) > torch.finfo(other.dtype).max:
        return other.new_full((), x, dtype=torch.float64).to(other.dtype)
    return other.new_full((), x)


def scaled(alpha: Any, x: Any) -> Any:
    return x if not isinstance(alpha, Tensor) and alpha == 1 else x * alpha


def divide(a: Any, b: Any) -> Tensor:
    """On a GPU, PyTorch divides by a number by multiplying by its reciprocal."""
    return truevec.divide(beside(a, b), beside(b, a))
