"""Reads an Accumulator's pickle, in each format of docs/formats.md that was ever written."""

from typing import Any

import numpy as np

from truevec import _core

# Later formats are plain bytes.
FORMAT = 1
# This version wrote its own name where the number is now.
FIRST_RELEASE = "1.0.0"
WORD = np.dtype("<i8")
FLAGS = 3
BASE = 2**32
# The word of today's state that counts ones, for integers.
UNITS = 11


def is_real_sum(words: list[int]) -> bool:
    *digits, top = words[:-FLAGS]
    in_range = all(0 <= digit < BASE for digit in digits) and -BASE < top < BASE
    return in_range and set(words[-FLAGS:]) <= {0, 1}


def integer_state(dtype: str, total: int) -> bytearray:
    state = _core.new_state(dtype)
    high, low = divmod(total, BASE)
    np.frombuffer(state, np.int64)[UNITS : UNITS + 2] = low, high
    return state


def unpack(pickled: Any) -> tuple[str, bytearray]:
    match pickled:
        case bytes():
            return _core.read_state(pickled)
        case (int() | str() as number, *_) if number not in (FORMAT, FIRST_RELEASE):
            raise ValueError(
                f"the accumulator is in format {number!r}, unknown to truevec {_core.version}"
            )
        case (int() | str(), str(dtype), bytes(data)) if dtype in _core.dtypes:
            if not _core.dtypes[dtype] and len(data) == WORD.itemsize:
                return dtype, integer_state(dtype, int.from_bytes(data, "little", signed=True))
            if _core.dtypes[dtype] and len(data) == len(_core.new_state(dtype)):
                words = np.frombuffer(data, WORD)
                if is_real_sum(words.tolist()):
                    return dtype, bytearray(words.astype(np.int64).tobytes())
    raise ValueError("the accumulator's state is damaged")
