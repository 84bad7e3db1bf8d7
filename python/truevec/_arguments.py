"""Arguments that come in several spellings."""

import contextlib
import operator
from collections.abc import Iterator
from typing import Any, NoReturn

import numpy as np


def to_axes(axis: Any) -> list[int]:
    numbers = axis if isinstance(axis, tuple | list) else [axis]
    try:
        # `sum(x, True)` is a slip, as it is in NumPy.
        if not any(isinstance(number, bool) for number in numbers):
            return [operator.index(number) for number in numbers]
    except TypeError:
        pass
    raise TypeError(f"axis must be an integer or a tuple of integers, not {axis!r}")


def to_dtype_name(dtype: Any) -> str:
    # NumPy knows neither PyTorch's dtypes nor, by itself, the name bfloat16.
    text = str(dtype)
    if text.startswith("torch.") or text == "bfloat16":
        return text.removeprefix("torch.")
    return str(np.dtype(dtype).name)


def to_correction(ddof: float, correction: float | None) -> float:
    if correction is not None and ddof != 0:
        raise ValueError("ddof= and correction= are two names of one argument; pass one")
    return ddof if correction is None else correction


def to_bytes(data: Any) -> bytes:
    return data if type(data) is bytes else memoryview(data).tobytes()


def is_zero(start: Any) -> bool:
    return type(start) is int and start == 0


def refuse_operation(name: str, x: Any) -> NoReturn:
    spelled = {"stddev": "std", "weighted_mean": "mean with weights="}.get(name, name)
    raise TypeError(f"truevec offers no {spelled} of a {type(x).__name__}")


@contextlib.contextmanager
def naming(subject: str) -> Iterator[None]:
    """An error of the arithmetic says which column or variable it was about."""
    try:
        yield
    except (TypeError, ValueError, OverflowError) as error:
        if subject not in str(error):
            error.args = (f"{subject}: {error}",)
        raise
