"""Elementwise operations: IEEE round-to-nearest, nothing contracted, integers wrapping."""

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


def copy(x: Any, out: Any = None, *, backend: str | None = None) -> Any:
    """x[i], bit for bit, in `out` or a new array like `x`. It may cross between host and GPU."""
    return _core.map("copy", 0, x, 0, None, out, backend)


def fill(value: SupportsFloat, out: Any, *, backend: str | None = None) -> Any:
    """Sets every element of `out` to `value`, converted to its dtype, and returns `out`."""
    return _core.map("fill", value, None, 0, None, out, backend)
