"""Interpolation, adaptive means and padding.

Each is a sparse matrix along one axis after another, and its gradient is the transpose. The sums
along an axis are exact, and are rounded to float32 or float64.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from truevec import _core
from truevec.torch._mode.layers import taps
from truevec.torch._mode.layers.common import formatted
from truevec.torch._mode.table import keeps, real, replaces, require, wide

Rule = Callable[..., taps.Taps]


class Matrix(NamedTuple):
    """In compressed rows."""

    weights: Tensor
    offsets: Tensor
    columns: Tensor


@functools.lru_cache(maxsize=256)
def cached_matrix(
    rule: Rule, options: tuple[Any, ...], is_transposed: bool, dtype: torch.dtype, device: Any
) -> Matrix:
    places, weights = rule(*options)
    is_tap = places >= 0
    rows = taps.numbers(len(places), torch.long).expand(places.shape)[is_tap]
    columns, weights = places[is_tap], weights[is_tap]
    if is_transposed:
        order = columns.argsort(stable=True)
        rows, columns, weights = columns[order], rows[order], weights[order]
    offsets = torch.searchsorted(rows, torch.arange(options[not is_transposed] + 1, device="cpu"))
    return Matrix(*(x.to(device) for x in (weights.to(dtype), offsets, columns)))


CAPTURED: dict[int, Matrix] = {}
"""A CUDA graph goes on reading these after the cache has dropped them."""


def matrix_for(x: Tensor, rule: Rule, options: tuple[Any, ...], is_transposed: bool) -> Matrix:
    dtype = x.dtype if x.is_floating_point() else torch.float32
    matrix = cached_matrix(rule, options, is_transposed, dtype, x.device)
    if x.is_cuda and torch.cuda.is_current_stream_capturing():
        CAPTURED[id(matrix)] = matrix
    return matrix


def resampled(
    x: Tensor, rule: Rule, options: Sequence[tuple[Any, ...]], is_transposed: bool = False
) -> Tensor:
    """The options are those of the rule, for each of the last axes."""
    y = wide(x)
    for axis, each in enumerate(options, x.dim() - len(options)):
        weights, offsets, columns = matrix_for(y, rule, each, is_transposed)
        lines = y.movedim(axis, 0).contiguous()
        out = y.new_empty((len(offsets) - 1, *lines.shape[1:]))
        structure, flat = (offsets, columns, len(lines)), lines.flatten(1)
        _core.product("matmul", weights, structure, flat, None, None, out.flatten(1), False, None)
        y = out.movedim(0, axis)
    return y


def interpolation_options(
    rule: Rule, shape: Sequence[int], size: Sequence[int], given: Sequence[Any]
) -> list[tuple[Any, ...]]:
    require(len(shape) == len(size) + 2 and min(*shape[1:], *size) > 0)
    flags = () if rule in NEAREST else given[:1]
    scales = [*given[len(flags) :], None, None, None]
    return [(shape[2 + i], after, scales[i], *flags) for i, after in enumerate(size)]


def interpolate(rule: Rule, axes: int, x: Tensor, size: list[int], *given: Any) -> Tensor:
    require(len(size) == axes)
    options = interpolation_options(rule, x.shape, size, given)
    if rule not in NEAREST and x.dtype is torch.uint8 and axes == 2:
        # torchvision does this itself on a GPU, and on a CPU without AVX2.
        return formatted(resampled(x.float(), rule, options).clamp(0, 255).round(), x)
    if rule not in NEAREST:
        return formatted(resampled(x, rule, options), x)
    y = x
    for axis in reversed(range(axes)):
        y = y.index_select(2 + axis, matrix_for(x, rule, options[axis], False).columns)
    return formatted(y, x)


def interpolate_backward(
    rule: Rule, grad: Tensor, size: list[int], shape: list[int], *given: Any
) -> Tensor:
    require(grad.shape == (*shape[:2], *size))
    options = interpolation_options(rule, shape, size, given)
    return formatted(resampled(grad, rule, options, True), grad)


NEAREST = (taps.nearest, taps.nearest_centre)
INTERPOLATIONS: list[tuple[str, Rule, int]] = [
    *((f"upsample_nearest{axes}d", taps.nearest, axes) for axes in (1, 2, 3)),
    *((f"_upsample_nearest_exact{axes}d", taps.nearest_centre, axes) for axes in (1, 2, 3)),
    ("upsample_linear1d", taps.linear, 1),
    ("upsample_bilinear2d", taps.linear, 2),
    ("upsample_trilinear3d", taps.linear, 3),
    ("upsample_bicubic2d", taps.cubic, 2),
    ("_upsample_bilinear2d_aa", taps.antialiased, 2),
    ("_upsample_bicubic2d_aa", taps.antialiased_cubic, 2),
]
for name, rule, axes in INTERPOLATIONS:
    replaces(name)(functools.partial(interpolate, rule, axes))
    replaces(f"{name}_backward")(functools.partial(interpolate_backward, rule))


def adaptive_mean(axes: int, x: Tensor, size: list[int]) -> Any:
    require(len(size) == axes and real(x).dim() - axes in (1, 2) and 0 not in x.shape[-axes:])
    if min(size) <= 0:
        return NotImplemented
    options = list(zip(x.shape[-axes:], size, strict=True))
    if any(before % after for before, after in options):
        return formatted(resampled(x, taps.adaptive_mean, options), x)
    split = [n for before, after in options for n in (after, before // after)]
    return formatted(x.view(*x.shape[:-axes], *split).mean(list(range(-1, -2 * axes, -2))), x)


def adaptive_mean_backward(axes: int, grad: Tensor, x: Tensor) -> Tensor:
    require(0 not in grad.shape[-axes:])
    options = list(zip(x.shape[-axes:], grad.shape[-axes:], strict=True))
    return formatted(resampled(grad, taps.adaptive_mean, options, True), x)


for axes in 2, 3:
    replaces(f"_adaptive_avg_pool{axes}d")(functools.partial(adaptive_mean, axes))
    replaces(f"_adaptive_avg_pool{axes}d_backward")(functools.partial(adaptive_mean_backward, axes))
    # Their `out=` forms have kernels of their own.
    replaces(f"adaptive_avg_pool{axes}d")(functools.partial(adaptive_mean, axes))


def pad_backward(rule: Rule, grad: Tensor, x: Tensor, padding: list[int]) -> Tensor:
    options = [
        (x.shape[axis], grad.shape[axis], padding[-2 * axis - 2])
        for axis in range(-len(padding) // 2, 0)
    ]
    return formatted(resampled(grad, rule, options, True), x)


for kind, rule in ("reflection", taps.reflected), ("replication", taps.replicated):
    for axes in 1, 2, 3:
        keeps(f"{kind}_pad{axes}d")
        replaces(f"{kind}_pad{axes}d_backward")(functools.partial(pad_backward, rule))
