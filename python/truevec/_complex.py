"""Reductions of whole complex arrays, through views of their real and imaginary parts."""

from typing import Any

import numpy as np

from truevec._accumulator import Accumulator
from truevec._optional import is_a
from truevec._plain import check_plain, items_of, to_numpy
from truevec._request import Request

PARTS = {"complex64": "float32", "complex128": "float64"}


def dtype_name(dtype: Any) -> str:
    return str(getattr(dtype, "__name__", dtype)).removeprefix("torch.")


def is_complex(x: Any) -> bool:
    if isinstance(x, list | tuple):
        return any(issubclass(kind, complex | np.complexfloating) for kind in items_of(x)[1])
    return isinstance(x, complex) or dtype_name(getattr(x, "dtype", None)) in PARTS


def is_packed(array: Any) -> bool:
    if is_a(type(array), "torch", "Tensor"):
        return bool(array.ndim > 0 and array.stride(-1) == 1)
    return hasattr(array, "flags") and array.ndim > 0 and array.strides[-1] == array.itemsize


class Parts:
    def __init__(self, x: Any, name: str) -> None:
        check_plain(x, name)
        array = x if hasattr(x, "__dlpack__") else to_numpy(x, name)
        self.dtype = dtype_name(array.dtype)
        if self.dtype not in PARTS:
            raise TypeError(f"{name} has dtype {self.dtype} but the other array is complex")
        # PyTorch conjugates lazily, and would copy to show the result's imaginary parts.
        self.conjugated = hasattr(array, "is_conj") and array.is_conj()
        stored = array.conj() if self.conjugated else array
        self.real, self.imag = stored.real, stored.imag
        # Both parts in turn, which are quicker to read than either alone.
        self.both = stored.view(self.real.dtype) if is_packed(stored) else None


def result_dtype(dtype: Any) -> Any:
    """The type of each part of a result."""
    return "float64" if dtype is complex else PARTS.get(dtype_name(dtype), dtype)


def products(request: Request, a: Parts, b: Parts) -> complex:
    if a.dtype != b.dtype:
        raise TypeError(f"x has dtype {a.dtype} but y has dtype {b.dtype}")
    zero = Accumulator(PARTS[a.dtype])

    def dot(x: Any, y: Any, negated: bool) -> Accumulator:
        total = Accumulator(zero.dtype)
        total.add_products(x, y, backend=request.backend)
        return zero - total if negated else total

    alike = a.conjugated == b.conjugated
    imag = dot(a.real, b.imag, b.conjugated) + dot(a.imag, b.real, a.conjugated)
    if alike or a.both is None or b.both is None:
        real = (dot(a.real, b.real, False) + dot(a.imag, b.imag, alike)).value(request.dtype)
    else:
        real = request.run(a.both, b.both)
    return complex(real, imag.value(request.dtype))


def reduce(request: Request, x: Any, y: Any, conjugate: bool = False) -> Any:
    """With `conjugate`, of the conjugate of x."""
    if request.name not in ("sum", "mean", "dot", "norm"):
        raise TypeError(f"{request.name} takes no complex array; sum, mean, dot, vdot and norm do")
    if not request.gives_number or request.skip_nan or request.out is not None:
        raise TypeError(
            "a complex array is reduced whole, without skip_nan= or out=; "
            "for more, pass x.real and x.imag"
        )
    request = request._replace(dtype=result_dtype(request.dtype))
    a = Parts(x, "x")
    a.conjugated ^= conjugate
    if request.name == "dot":
        return products(request, a, Parts(y, "y"))
    if request.name == "norm" and a.both is not None:
        return request.run(a.both)
    if request.name == "norm":
        squares = Accumulator(PARTS[a.dtype])
        for part in a.real, a.imag:
            squares.add_products(part, part, backend=request.backend)
        return squares.root(request.dtype)
    imag = request.run(a.imag)
    return complex(request.run(a.real), 0.0 - imag if a.conjugated else imag)
