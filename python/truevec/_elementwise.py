"""Elementwise operations: IEEE round-to-nearest, nothing contracted, integers wrapping."""

import numbers
from typing import Any, SupportsFloat

from truevec import _core


def add(x: Any, y: Any, out: Any = None, *, backend: str | None = None) -> Any:
    """x[i] + y[i], in `out` or a new array like `x`."""
    return _core.map("add", 0, x, 0, y, out, backend)


def subtract(x: Any, y: Any, out: Any = None, *, backend: str | None = None) -> Any:
    """x[i] - y[i], in `out` or a new array like `x`."""
    return _core.map("subtract", 0, x, 0, y, out, backend)


def multiply(x: Any, y: Any, out: Any = None, *, backend: str | None = None) -> Any:
    """x[i] * y[i], in `out` or a new array like `x`."""
    return _core.map("multiply", 0, x, 0, y, out, backend)


def divide(x: Any, y: Any, out: Any = None, *, backend: str | None = None) -> Any:
    """x[i] / y[i], of reals, in `out` or a new array like `x`."""
    return _core.map("divide", 0, x, 0, y, out, backend)


def squared_difference(x: Any, y: Any, out: Any = None, *, backend: str | None = None) -> Any:
    """d * d, where d = x[i] - y[i], in `out` or a new array like `x`."""
    return _core.map("squared_difference", 0, x, 0, y, out, backend)


def scale(alpha: SupportsFloat, x: Any, out: Any = None, *, backend: str | None = None) -> Any:
    """alpha * x[i], in `out` or a new array like `x`. `alpha` is converted to the dtype first."""
    return _core.map("scale", alpha, x, 0, None, out, backend)


def axpby(
    alpha: SupportsFloat,
    x: Any,
    beta: SupportsFloat,
    y: Any,
    out: Any = None,
    *,
    backend: str | None = None,
) -> Any:
    """fma(alpha, x[i], beta * y[i]), in `out` or a new array like `x`.

    The scalars are converted to the dtype first.
    """
    return _core.map("axpby", alpha, x, beta, y, out, backend)


def sqrt(x: Any, out: Any = None, *, backend: str | None = None) -> Any:
    """The correctly rounded square root of reals, in `out` or a new array."""
    return _core.map("sqrt", 0, x, 0, None, out, backend)


def exp(x: Any, out: Any = None, *, backend: str | None = None) -> Any:
    """The correctly rounded exponential of float32 or narrower, in `out` or a new array."""
    return _core.map("exp", 0, x, 0, None, out, backend)


def log(x: Any, out: Any = None, *, backend: str | None = None) -> Any:
    """The correctly rounded natural logarithm of float32 or narrower, in `out` or a new array."""
    return _core.map("log", 0, x, 0, None, out, backend)


def tanh(x: Any, out: Any = None, *, backend: str | None = None) -> Any:
    """The correctly rounded hyperbolic tangent of float32 or narrower, in `out` or a new array."""
    return _core.map("tanh", 0, x, 0, None, out, backend)


def erf(x: Any, out: Any = None, *, backend: str | None = None) -> Any:
    """The correctly rounded error function of float32 or narrower, in `out` or a new array."""
    return _core.map("erf", 0, x, 0, None, out, backend)


def sin(x: Any, out: Any = None, *, backend: str | None = None) -> Any:
    """The correctly rounded sine of float32 or narrower, in `out` or a new array."""
    return _core.map("sin", 0, x, 0, None, out, backend)


def cos(x: Any, out: Any = None, *, backend: str | None = None) -> Any:
    """The correctly rounded cosine of float32 or narrower, in `out` or a new array."""
    return _core.map("cos", 0, x, 0, None, out, backend)


def tan(x: Any, out: Any = None, *, backend: str | None = None) -> Any:
    """The correctly rounded tangent of float32 or narrower, in `out` or a new array."""
    return _core.map("tan", 0, x, 0, None, out, backend)


def atan(x: Any, out: Any = None, *, backend: str | None = None) -> Any:
    """The correctly rounded inverse tangent of float32 or narrower, in `out` or a new array."""
    return _core.map("atan", 0, x, 0, None, out, backend)


def exp2(x: Any, out: Any = None, *, backend: str | None = None) -> Any:
    """The correctly rounded 2**x of float32 or narrower, in `out` or a new array."""
    return _core.map("exp2", 0, x, 0, None, out, backend)


def expm1(x: Any, out: Any = None, *, backend: str | None = None) -> Any:
    """The correctly rounded exp(x) - 1 of float32 or narrower, in `out` or a new array."""
    return _core.map("expm1", 0, x, 0, None, out, backend)


def log2(x: Any, out: Any = None, *, backend: str | None = None) -> Any:
    """The correctly rounded base-2 logarithm of float32 or narrower, in `out` or a new array."""
    return _core.map("log2", 0, x, 0, None, out, backend)


def log10(x: Any, out: Any = None, *, backend: str | None = None) -> Any:
    """The correctly rounded base-10 logarithm of float32 or narrower, in `out` or a new array."""
    return _core.map("log10", 0, x, 0, None, out, backend)


def log1p(x: Any, out: Any = None, *, backend: str | None = None) -> Any:
    """The correctly rounded log(1 + x) of float32 or narrower, in `out` or a new array."""
    return _core.map("log1p", 0, x, 0, None, out, backend)


def rsqrt(x: Any, out: Any = None, *, backend: str | None = None) -> Any:
    """The correctly rounded 1 / sqrt(x) of float32 or narrower, in `out` or a new array."""
    return _core.map("rsqrt", 0, x, 0, None, out, backend)


def sigmoid(x: Any, out: Any = None, *, backend: str | None = None) -> Any:
    """The correctly rounded 1 / (1 + exp(-x)) of float32 or narrower, in `out` or a new array."""
    return _core.map("sigmoid", 0, x, 0, None, out, backend)


def erfinv(x: Any, out: Any = None, *, backend: str | None = None) -> Any:
    """The correctly rounded inverse of erf of float32 or narrower, in `out` or a new array."""
    return _core.map("erfinv", 0, x, 0, None, out, backend)


def pow(x: Any, y: Any, out: Any = None, *, backend: str | None = None) -> Any:
    """The correctly rounded x[i] ** y[i] of float32 or narrower, in `out` or a new array.

    The special cases are those of C. Either argument may be a number, which is converted to the
    other's dtype first.
    """
    if isinstance(y, numbers.Real):
        y = _core.scalar_like(y, x, backend)
    elif isinstance(x, numbers.Real):
        x = _core.scalar_like(x, y, backend)
    return _core.map("pow", 0, x, 0, y, out, backend)


def copy(x: Any, out: Any = None, *, backend: str | None = None) -> Any:
    """x[i], bit for bit, in `out` or a new array like `x`. It may cross between host and GPU."""
    return _core.map("copy", 0, x, 0, None, out, backend)


def fill(value: SupportsFloat, out: Any, *, backend: str | None = None) -> Any:
    """Sets every element of `out` to `value`, converted to its dtype, and returns `out`."""
    return _core.map("fill", value, None, 0, None, out, backend)
