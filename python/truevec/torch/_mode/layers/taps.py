"""For each way of resizing an axis, which places an output takes, and with what weights.

A rule has the lengths before and after, and then its own options. It works on the host.
"""

from typing import NamedTuple

import torch
from torch import Tensor


class Taps(NamedTuple):
    """A row for each output. A negative place is no tap."""

    places: Tensor
    weights: Tensor


def numbers(count: int, dtype: torch.dtype = torch.float64) -> Tensor:
    return torch.arange(count, device="cpu").to(dtype)[:, None]


def copies(places: Tensor) -> Taps:
    return Taps(places.long(), torch.ones_like(places, dtype=torch.float64))


def ratio(before: int, after: int, scale: float | None, aligns_corners: bool = False) -> float:
    if aligns_corners:
        return (before - 1) / (after - 1) if after > 1 else 0
    return 1 / scale if scale is not None and scale > 0 else before / after


def nearest(before: int, after: int, scale: float | None, offset: float = 0.0) -> Taps:
    """PyTorch's choice, which it makes in float32."""
    step = 1 if before == after else ratio(before, after, scale)
    return copies(((numbers(after, torch.float32) + offset) * step).long().clamp_max(before - 1))


def nearest_centre(before: int, after: int, scale: float | None) -> Taps:
    return nearest(before, after, scale, 0.5)


def sources(before: int, after: int, scale: float | None, aligns_corners: bool) -> Tensor:
    step = ratio(before, after, scale, aligns_corners)
    return numbers(after) * step if aligns_corners else (numbers(after) + 0.5) * step - 0.5


def triangle(distance: Tensor) -> Tensor:
    return (1 - distance.abs()).clamp_min(0)


def keys_cubic(distance: Tensor, a: float = -0.75) -> Tensor:
    d = distance.abs()
    near, far = ((a + 2) * d - (a + 3)) * d * d + 1, (((d - 5) * d + 8) * d - 4) * a
    return torch.where(d < 1, near, far).masked_fill(d >= 2, 0)


def linear(before: int, after: int, scale: float | None, aligns_corners: bool) -> Taps:
    if before == after:
        return copies(numbers(after))
    source = sources(before, after, scale, aligns_corners).clamp_min(0)
    places = source.floor() + numbers(2).T
    return Taps(places.long().clamp_max(before - 1), triangle(source - places))


def cubic(before: int, after: int, scale: float | None, aligns_corners: bool) -> Taps:
    source = sources(before, after, scale, aligns_corners)
    places = source.floor() + (numbers(4).T - 1)
    return Taps(places.long().clamp(0, before - 1), keys_cubic(source - places))


def antialiased(
    before: int, after: int, scale: float | None, aligns_corners: bool, is_cubic: bool = False
) -> Taps:
    step = ratio(before, after, scale, aligns_corners)
    width = max(step, 1)
    reach, centres = width * (1 + is_cubic), (numbers(after) + 0.5) * step
    places = (centres - reach + 0.5).long().clamp_min(0) + numbers(int(2 * reach) + 2, torch.long).T
    outside = places >= (centres + reach + 0.5).long().clamp_max(before)
    distances = (places - centres + 0.5) / width
    weights = (keys_cubic(distances, -0.5) if is_cubic else triangle(distances)) * ~outside
    totals = weights.sum(1, keepdim=True)
    return Taps(places.masked_fill(outside, -1), weights / totals.masked_fill(totals == 0, 1))


def antialiased_cubic(before: int, after: int, scale: float | None, aligns_corners: bool) -> Taps:
    return antialiased(before, after, scale, aligns_corners, True)


def adaptive_mean(before: int, after: int) -> Taps:
    outputs = numbers(after, torch.long)
    starts, ends = outputs * before // after, ((outputs + 1) * before + after - 1) // after
    places = starts + numbers(before // after + 2, torch.long).T
    weights = (ends - starts).double().reciprocal().expand(places.shape)
    return Taps(places.masked_fill(places >= ends, -1), weights)


def replicated(before: int, after: int, first: int) -> Taps:
    return copies((numbers(after, torch.long) - first).clamp(0, before - 1))


def reflected(before: int, after: int, first: int) -> Taps:
    last = before - 1
    return copies(last - (last - (numbers(after, torch.long) - first).abs()).abs())
