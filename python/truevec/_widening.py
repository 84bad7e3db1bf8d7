"""Which dtype two inputs meet in. No value changes: one that would is refused."""

import functools
import math
from typing import Any

import numpy as np

from truevec._plain import check_fit_float64

REALS = {
    "float16": (11, -24, 16),
    "bfloat16": (8, -133, 128),
    "float32": (24, -149, 128),
    "float64": (53, -1074, 1024),
}
"""The bits of each, and the powers of two of its least value and just past its greatest."""


@functools.cache
def common_dtype(a: str, b: str) -> str:
    """That of NumPy, among our own. `int64` meets a real in `float64`, which may not hold it."""
    if a == b and a in REALS:
        return a
    if "bfloat16" in (a, b):
        other = b if a == "bfloat16" else a
        return "bfloat16" if np.dtype(other).itemsize == 1 else common_dtype("float32", other)
    common = np.promote_types(a, b)
    return str(common if common.kind == "f" else np.promote_types(common, np.int32))


def holds(dtype: str, number: float) -> bool:
    if dtype not in REALS:
        return (
            not isinstance(number, float) and np.iinfo(dtype).min <= number <= np.iinfo(dtype).max
        )
    if number == 0 or not math.isfinite(number):
        return True
    bits, least, past = REALS[dtype]
    exponent = math.frexp(number)[1]
    unit = max(exponent - bits, least)
    return exponent <= past and float(number) == number and math.ldexp(number, -unit).is_integer()


def dtype_beside(number: float, name: str, dtype: str) -> str:
    """A Python number takes the array's dtype if that holds it, and else widens the array."""
    if holds(dtype, number):
        return dtype
    if isinstance(number, float):
        return "float64"
    if dtype not in REALS:
        return "int64"
    check_fit_float64([number], name)
    return "float64"


def is_number(x: Any) -> bool:
    return type(x) in (bool, int, float)


def typed(number: Any, name: str, other: Any) -> Any:
    """Such a number as an array without axes, for code that would take it for 64 bits."""
    dtype = getattr(other, "dtype", None)
    if not is_number(number) or not isinstance(dtype, np.dtype):
        return number
    if dtype.kind not in "biuf" and dtype.name not in REALS:
        return number
    return np.asarray(number, dtype_beside(number, name, common_dtype(dtype.name, dtype.name)))
