"""Random numbers by index, from Philox4x32-10: the same on every device, whatever the strides."""

import operator
from typing import Any, SupportsIndex

from truevec import _core


def _signed(name: str, number: SupportsIndex) -> int:
    """The int64 with the bits of a signed or unsigned 64-bit integer."""
    try:
        value = operator.index(number)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {type(number).__name__}") from None
    if not -(2**63) <= value < 2**64:
        raise OverflowError(f"{name} is {value}, which does not fit in 64 bits")
    return value - 2**64 if value >= 2**63 else value


def _draw(
    name: str, out: Any, seed: SupportsIndex, start: SupportsIndex, backend: str | None
) -> Any:
    return _core.draw(name, out, _signed("seed", seed), _signed("start", start), backend)


def uniform(
    out: Any, seed: SupportsIndex, start: SupportsIndex = 0, *, backend: str | None = None
) -> Any:
    """Fills `out` with uniform reals from 0 to below 1, and returns it.

    An element depends only on the dtype, on `seed`, and on `start` plus its index in C order.
    """
    return _draw("uniform", out, seed, start, backend)


def normal(
    out: Any, seed: SupportsIndex, start: SupportsIndex = 0, *, backend: str | None = None
) -> Any:
    """Fills `out` with normal reals of mean 0 and variance 1, and returns it.

    The arguments are those of `uniform`. The two are independent only with different seeds.
    """
    return _draw("normal", out, seed, start, backend)


def bits(
    out: Any, seed: SupportsIndex, start: SupportsIndex = 0, *, backend: str | None = None
) -> Any:
    """Fills an int32 or int64 `out` with the words that `uniform` is made of, and returns it."""
    return _draw("random_bits", out, seed, start, backend)
