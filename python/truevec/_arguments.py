"""Arguments that come in several spellings."""

import operator
from typing import Any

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
