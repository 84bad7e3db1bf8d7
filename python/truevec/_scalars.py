"""Scalars that hold more digits than a double."""

import math
import numbers
from decimal import Decimal
from typing import Any


def to_double(number: Any, will_narrow: bool) -> float:
    """The nearest double, or with `will_narrow` one that rounds to fewer digits as `number` does.

    That is the neighbour whose last bit is odd, which cannot be a tie of the narrower type.
    """
    nearest = math.ldexp(number, 0)  # Unlike `float`, this takes no text.
    if not will_narrow or not math.isfinite(nearest):
        return nearest
    # Python's numbers compare exactly with a float, and NumPy's integers do not.
    exact: Any = number.item() if hasattr(number, "item") else number
    if not isinstance(exact, numbers.Real | Decimal) or exact == nearest:
        return nearest
    if nearest / math.ulp(nearest) % 2 == 1:
        return nearest
    return math.nextafter(nearest, -math.inf if exact < nearest else math.inf)
