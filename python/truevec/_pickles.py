"""What an Accumulator is pickled as: a format's number, the dtype's name, and bytes.

Format 1 is little-endian 64-bit words. An integer sum is one word. A real sum is digits in base
2^32, least first, of which only the last has a sign; then three flags for NaN, +inf and -inf.
A format that was ever written must stay readable.
"""

from typing import Any

import numpy as np

from truevec import _core

FORMAT = 1
# This version wrote its own name where the number is now.
FIRST_RELEASE = "1.0.0"
WORD = np.dtype("<i8")
FLAGS = 3
BASE = 2**32

Pickled = tuple[int, str, bytes]


def pack(dtype: str, state: bytearray) -> Pickled:
    return FORMAT, dtype, np.frombuffer(bytes(state), np.int64).astype(WORD).tobytes()


def is_real_sum(words: list[int]) -> bool:
    *digits, top = words[:-FLAGS]
    in_range = all(0 <= digit < BASE for digit in digits) and -BASE < top < BASE
    return in_range and set(words[-FLAGS:]) <= {0, 1}


def unpack(pickled: Any) -> tuple[str, bytearray]:
    match pickled:
        case (int() | str() as number, *_) if number not in (FORMAT, FIRST_RELEASE):
            raise ValueError(
                f"the accumulator is in format {number!r}, unknown to truevec {_core.version}"
            )
        case (int() | str(), str(dtype), bytes(data)) if dtype in _core.dtypes:
            if len(data) == len(_core.new_state(dtype)):
                words = np.frombuffer(data, WORD)
                if not _core.dtypes[dtype] or is_real_sum(words.tolist()):
                    return dtype, bytearray(words.astype(np.int64).tobytes())
    raise ValueError("the accumulator's state is damaged")
