"""Batch, instance and group norm: exact statistics, and then one pass over the images.

The mean and the inverse deviation are kept in float32, as PyTorch keeps them. All else that is
worked out for a channel or a group is in float64, with as many axes as the images. So is each
element of a pass, until it is stored.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import torch
from torch import Tensor

from truevec import _core
from truevec.torch import _kernels
from truevec.torch._mode.layers.common import aten, format_of, new_images, working_dtype
from truevec.torch._mode.table import composes, keeps, real, replaces, require

Maybe: TypeAlias = Tensor | None


class Statistics(NamedTuple):
    mean: Tensor
    factor: Tensor
    """The inverse of the deviation."""

    def scale(self, weight: Maybe) -> Tensor:
        return self.factor.double() if weight is None else self.factor.double() * weight

    def normalise(self, out: Tensor, x: Tensor, weight: Maybe, bias: Maybe) -> Tensor:
        affine = 1.0 if weight is None else weight, 0.0 if bias is None else bias
        _core.step("normalised", out, x, self.mean, self.factor, *affine)
        return out

    def sums(self, grad: Tensor, x: Tensor, axes: Sequence[int]) -> tuple[Tensor, Tensor]:
        """Of the gradient, and of its products with x - mean."""
        total = _kernels.reduce("sum", grad, None, axes, True, dtype=torch.float64)
        if x.dtype is torch.float64:
            return total, _kernels.reduce("dot", grad, x - self.mean, axes, True)
        products = _kernels.reduce("dot", grad, x, axes, True, dtype=torch.float64)
        return total, products - self.mean * total

    def gradient(
        self, out: Tensor, grad: Tensor, x: Tensor, weight: Maybe, level: Tensor, slope: Tensor
    ) -> Tensor:
        """That of x. `level` and `slope` are the two sums, times the weight, over the count."""
        factor = self.factor.double()
        less = -factor
        terms = self.scale(weight), slope * factor * factor * less, level * less
        _core.step("channel_slope", out, grad, x, self.mean, *terms)
        return out


def moments(x: Tensor, axes: Sequence[int]) -> tuple[Tensor, Tensor]:
    """The variance is in float64, where it cannot overflow."""
    mean = _kernels.reduce("mean", x, None, axes, True, dtype=working_dtype(x))
    return mean, _kernels.reduce("var", x, None, axes, True, dtype=torch.float64)


def inverse_deviation(variance: Tensor, eps: float, x: Tensor) -> Tensor:
    out = variance.new_empty(variance.shape, dtype=working_dtype(x))
    _core.step("inverse_deviation", out, variance, 1.0, float(eps))
    return out


def like(x: Tensor) -> Tensor:
    return new_images(x, x.shape, format_of(x))


def fit(x: Tensor, *vectors: Maybe) -> bool:
    """Whether these have a number for each channel."""
    return x.dim() > 1 and all(
        y is None or (y.numel() == x.shape[1] and y.dtype in (x.dtype, working_dtype(x)))
        for y in vectors
    )


def shaped(shape: Sequence[int], *vectors: Maybe) -> list[Any]:
    return [y if y is None else y.reshape(shape) for y in vectors]


def by_channel(x: Tensor, *vectors: Maybe) -> list[Any]:
    return shaped([1, x.shape[1], *[1] * (x.dim() - 2)], *vectors)


def other_axes(x: Tensor) -> list[int]:
    return [0, *range(2, x.dim())]


def update(running: Maybe, value: Tensor, momentum: float, correction: float = 1.0) -> None:
    if running is not None:
        # Autograd has saved it, and must not see a new version.
        old, new = running.data, value.view(running.shape)
        _core.step("weighted_sum", old, old, 1.0 - momentum, new, momentum * correction)


@replaces("native_batch_norm", "_native_batch_norm_legit")
def batch_norm(
    x: Tensor,
    weight: Maybe,
    bias: Maybe,
    running_mean: Maybe,
    running_var: Maybe,
    training: bool,
    momentum: float,
    eps: float,
) -> tuple[Tensor, Tensor, Tensor]:
    require(fit(real(x), weight, bias, running_mean, running_var))
    require((running_mean is None) == (running_var is None))
    if training:
        require(x.numel())
        mean, variance = moments(x, other_axes(x))
        count = x.numel() // x.shape[1]
        update(running_mean, mean, momentum)
        update(running_var, variance, momentum, count / (count - 1) if count > 1 else torch.nan)
    else:
        require(running_mean is not None)
        mean, variance = by_channel(x, running_mean, running_var)
    factor = inverse_deviation(variance, eps, x)
    out = Statistics(mean, factor).normalise(like(x), x, *by_channel(x, weight, bias))
    if training:
        return out, mean.view(-1), factor.view(-1)
    return out, factor.new_empty(0), factor.new_empty(0)


@replaces("_native_batch_norm_legit.no_stats", "_native_batch_norm_legit.no_stats_out")
def batch_norm_without_history(
    x: Tensor, weight: Maybe, bias: Maybe, *args: Any, **outs: Any
) -> Any:
    results = batch_norm(x, weight, bias, None, None, *args)
    pairs = zip(outs.values(), results, strict=False)
    return tuple(out.resize_(part.shape).copy_(part) for out, part in pairs) or results


@replaces("_batch_norm_with_update")
def batch_norm_with_update(*args: Any) -> tuple[Tensor, ...]:
    given = *args[:5], True, *args[5:]
    return *batch_norm(*given), args[0].new_empty(0, dtype=torch.uint8)


@replaces("_batch_norm_no_update")
def batch_norm_no_update(*args: Any) -> tuple[Tensor, ...]:
    given = *args[:5], False, *args[5:]
    return *batch_norm(*given), args[0].new_empty(0, dtype=torch.uint8)


@composes("_batch_norm_impl_index")
def batch_norm_without_cudnn(x: Tensor, *args: Any) -> Any:
    vectors, is_training = args[:4], args[4]
    if not (x.numel() and fit(x, *vectors) and (is_training or vectors[2] is not None)):
        return NotImplemented
    return *aten.native_batch_norm(x, *args[:7]), x.new_empty(0, dtype=torch.uint8), 0


def vector_if(is_needed: bool, sums: Tensor, weight: Maybe, x: Tensor) -> Maybe:
    return sums.reshape(-1).to((x if weight is None else weight).dtype) if is_needed else None


@replaces("native_batch_norm_backward", "batch_norm_backward")
def batch_norm_backward(
    grad: Tensor,
    x: Tensor,
    weight: Maybe,
    running_mean: Maybe,
    running_var: Maybe,
    mean: Any,
    factor: Any,
    training: bool,
    eps: float,
    needed: list[bool],
    reserve: Maybe = None,
) -> tuple[Maybe, Maybe, Maybe]:
    if not training and running_var is not None:
        mean, factor = running_mean, inverse_deviation(running_var, eps, x)
    mean, factor, weight = by_channel(real(x), mean, factor, weight)
    stats, of_x = Statistics(mean, factor), None
    total, along = stats.sums(grad, x, other_axes(x))
    if needed[0] and training:
        share = x.shape[1] / x.numel()
        shares = share if weight is None else weight.double() * share
        of_x = stats.gradient(like(x), grad, x, weight, total * shares, along * shares)
    elif needed[0]:
        of_x = torch.mul(grad, stats.scale(weight).to(working_dtype(x)), out=like(x))
    of_weight = vector_if(needed[1], along * stats.factor, weight, x)
    return of_x, of_weight, vector_if(needed[2], total, weight, x)


def in_groups(x: Tensor, groups: int) -> Tensor:
    """A view as (images, groups, channels of a group, ...)."""
    return x.unflatten(1, (groups, x.shape[1] // groups))


def by_group(x: Tensor, groups: int, *vectors: Maybe) -> list[Any]:
    return [y if y is None else in_groups(y, groups) for y in by_channel(x, *vectors)]


@replaces("native_group_norm")
def group_norm(
    x: Tensor, weight: Maybe, bias: Maybe, n: int, c: int, places: int, groups: int, eps: float
) -> tuple[Tensor, Tensor, Tensor]:
    require(fit(real(x), weight, bias) and x.shape[:2] == (n, c) and groups > 0 and c % groups == 0)
    out, grouped = like(x), in_groups(x, groups)
    mean, variance = moments(grouped, range(2, grouped.dim()))
    factor = inverse_deviation(variance, eps, x)
    vectors = by_group(x, groups, weight, bias)
    Statistics(mean, factor).normalise(in_groups(out, groups), grouped, *vectors)
    return out, mean.view(n, groups), factor.view(n, groups)


@replaces("native_group_norm_backward")
def group_norm_backward(
    grad: Tensor,
    x: Tensor,
    mean: Tensor,
    factor: Tensor,
    weight: Maybe,
    n: int,
    c: int,
    places: int,
    groups: int,
    needed: list[bool],
) -> tuple[Maybe, Maybe, Maybe]:
    of_x, (weight,) = like(real(x)) if needed[0] else None, by_group(x, groups, weight)
    grad, x = in_groups(grad, groups), in_groups(x, groups)
    stats = Statistics(*shaped([n, groups, *[1] * (x.dim() - 2)], mean, factor))
    total, along = stats.sums(grad, x, range(3, x.dim()))
    if of_x is not None and x.numel():
        level, slope = (
            (sums if weight is None else sums * weight).mean(2, True) / places
            for sums in (total, along)
        )
        stats.gradient(in_groups(of_x, groups), grad, x, weight, level, slope)
    of_weight = vector_if(needed[1], (along * stats.factor).sum(0), weight, x)
    return of_x, of_weight, vector_if(needed[2], total.sum(0), weight, x)


# The parts of nn.SyncBatchNorm.


@replaces("batch_norm_stats")
def own_statistics(x: Tensor, eps: float) -> tuple[Tensor, Tensor]:
    mean, variance = moments(real(x), other_axes(x))
    return mean.view(-1), inverse_deviation(variance, eps, x).view(-1)


@replaces("batch_norm_gather_stats_with_counts")
def joint_statistics(
    x: Tensor,
    means: Tensor,
    factors: Tensor,
    running_mean: Maybe,
    running_var: Maybe,
    momentum: float,
    eps: float,
    counts: Tensor,
) -> tuple[Tensor, Tensor]:
    counts = counts.double()[:, None]
    count = counts.sum()
    mean = (means * counts).sum(0) / count
    squares = factors.double().square().reciprocal() - eps + (means - mean).square()
    variance = (squares * counts).masked_fill(counts == 0, 0).sum(0) / count
    update(running_mean, mean, momentum)
    update(running_var, variance * count / (count - 1), momentum)
    return mean.to(means.dtype), inverse_deviation(variance, eps, means)


@replaces("batch_norm_elemt")
def normalised(
    x: Tensor, weight: Maybe, bias: Maybe, mean: Tensor, factor: Tensor, _: float
) -> Any:
    stats = Statistics(*by_channel(real(x), mean, factor))
    return stats.normalise(like(x), x, *by_channel(x, weight, bias))


@replaces("batch_norm_backward_reduce")
def own_sums(
    grad: Tensor, x: Tensor, mean: Tensor, factor: Tensor, weight: Maybe, *needed: bool
) -> tuple[Maybe, ...]:
    stats = Statistics(*by_channel(real(x), mean, factor))
    total, along = stats.sums(grad, x, other_axes(x))
    return (
        *(vector_if(needed[0], sums, None, mean) for sums in (total, along)),
        vector_if(needed[1], along * stats.factor, weight, x),
        vector_if(needed[2], total, weight, x),
    )


@replaces("batch_norm_backward_elemt")
def joint_gradient(
    grad: Tensor,
    x: Tensor,
    mean: Tensor,
    factor: Tensor,
    weight: Any,
    total: Tensor,
    along: Tensor,
    counts: Tensor,
) -> Tensor:
    mean, factor, weight, total, along = by_channel(real(x), mean, factor, weight, total, along)
    shares = (torch.ones_like(mean) if weight is None else weight).double() / counts.sum()
    stats = Statistics(mean, factor)
    return stats.gradient(like(x), grad, x, weight, total * shares, along * shares)


keeps("_native_batch_norm_legit_no_training")
