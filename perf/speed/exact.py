"""Exact arithmetic in integers, which shares nothing with the library."""

import math
from fractions import Fraction

import torch
from torch import Tensor

LIMB_BITS = 18
# At most three products of two limbs meet in one word, and 3 * 2^36 * 2^24 is below 2^63.
GPU_CHUNK = 2**24
# Small enough for a processor's cache.
HOST_CHUNK = 2**16
# The exponents that frexp gives lie between -BIAS and BIAS.
BIAS = 1074


def _split(values: Tensor) -> tuple[list[Tensor], Tensor]:
    """The limbs of an integer, lowest first, and e: value = integer * 2^(e - BIAS - 53)."""
    fraction, exponent = torch.frexp(values.double())
    whole = (fraction * 2.0**53).long()
    mask = (1 << LIMB_BITS) - 1
    return [whole & mask, (whole >> LIMB_BITS) & mask, whole >> 2 * LIMB_BITS], exponent + BIAS


def _chunk_sum(x: Tensor, y: Tensor | None) -> Fraction:
    limbs, exponent = _split(x)
    factors = 1 if y is None else 2
    if y is not None:
        others, other_exponent = _split(y)
        exponent = exponent + other_exponent
        limbs = [
            sum(limbs[i] * others[k - i] for i in range(3) if 0 <= k - i < 3) for k in range(5)
        ]
    # A bin for each exponent, in many copies so that a GPU's atomics seldom meet.
    exponents = 2 * BIAS * factors
    copies = min(512, len(x) // 4096 + 1)
    slot = torch.arange(len(x), dtype=torch.int32, device=x.device) % copies + exponent * copies
    bins = torch.zeros(len(limbs), exponents * copies, dtype=torch.int64, device=x.device)
    for row, limb in zip(bins, limbs, strict=True):
        row.index_add_(0, slot, limb)
    words = bins.view(len(limbs), exponents, copies).sum(2).cpu()
    places = zip(words.nonzero().tolist(), words[words != 0].tolist(), strict=True)
    units = sum(word << (k * LIMB_BITS + e) for (k, e), word in places)
    return Fraction(units, 1 << factors * (BIAS + 53))


def exact_sum(x: Tensor, y: Tensor | None = None) -> Fraction:
    """The sum of a finite vector, or of the products of two."""
    chunk = GPU_CHUNK if x.is_cuda else HOST_CHUNK
    parts = (slice(first, first + chunk) for first in range(0, len(x), chunk))
    return sum((_chunk_sum(x[part], y if y is None else y[part]) for part in parts), Fraction())


def rounded(value: Fraction, dtype: torch.dtype, root: bool = False) -> float:
    """The value, or its square root, rounded once to the nearest `dtype`, ties to even."""
    # In units far below the least subnormal, with one more bit that says whether any is left.
    places = 1100
    scaled = abs(value) * (1 << places * (2 if root else 1))
    floor = math.isqrt(math.floor(scaled)) if root else math.floor(scaled)
    units = 2 * floor + ((floor * floor if root else floor) != scaled)

    info = torch.finfo(dtype)
    digits = 1 - round(math.log2(info.eps))
    least = round(math.log2(info.tiny)) - (digits - 1)
    dropped = max(units.bit_length() - digits, places + 1 + least)
    nearest = Fraction(round(Fraction(units, 1 << dropped)) << dropped, 2 << places)
    magnitude = math.inf if nearest > info.max else float(nearest)
    return -magnitude if value < 0 else magnitude
