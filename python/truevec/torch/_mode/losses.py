"""Losses. A reduction is 0 for none, 1 for the mean and 2 for the sum."""

from typing import Any

import torch
from torch import Tensor

from truevec.torch import _kernels
from truevec.torch._mode.table import decomposes, real, replaces, require, wide


def classes_of(
    x: Tensor, target: Tensor, weight: Tensor | None, ignored: int
) -> tuple[int, Tensor, Tensor]:
    """The dimension of the classes, and each sample's class and weight. An ignored one weighs 0."""
    dim = min(x.dim() - 1, 1)
    require(x.dim() > 0 and target.dtype in (torch.int64, torch.uint8))
    if x.dim() == 1 and target.shape == (1,):
        target = target[0]
    require(target.shape == x.shape[:dim] + x.shape[dim + 1 :])
    counts = target != ignored
    classes = (target.long() * counts).unsqueeze(dim)
    if weight is None:
        return dim, classes, counts.to(wide(x.new_empty(0)).dtype)
    require(weight.shape == (x.shape[dim],) and weight.dtype is x.dtype)
    chosen = wide(weight).index_select(0, classes.reshape(-1)).view(target.shape)
    return dim, classes, torch.where(counts, chosen, 0)


def total(x: Tensor, y: Tensor | None = None) -> Tensor:
    name = "sum" if y is None else "dot"
    return _kernels.reduce(name, x, y, range(x.dim()), False, dtype=torch.float64)


@replaces("nll_loss_forward", "nll_loss2d_forward", contiguous=True)
def nll_loss(
    x: Tensor, target: Tensor, weight: Tensor | None, reduction: int, ignored: int
) -> tuple[Tensor, Tensor]:
    dim, classes, weights = classes_of(real(x), target, weight, ignored)
    try:
        picked = wide(x.gather(dim, classes).squeeze(dim))
    except RuntimeError as error:
        raise ValueError("a target is out of bounds") from error
    losses = torch.where(target.view(picked.shape) == ignored, 0, -picked)
    if reduction == 0 and x.dim() > 1:
        return (losses * weights).to(x.dtype), x.new_zeros(())
    loss, weighs = total(losses, weights), total(weights)
    return (loss / weighs if reduction == 1 else loss).to(x.dtype), weighs.to(x.dtype)


@replaces("nll_loss_backward", "nll_loss2d_backward")
def nll_loss_backward(
    grad: Tensor,
    x: Tensor,
    target: Tensor,
    weight: Tensor | None,
    reduction: int,
    ignored: int,
    total_weight: Tensor,
) -> Tensor:
    """The total weight is added up again, since 16 bits may not hold it."""
    dim, classes, weights = classes_of(real(x), target, weight, ignored)
    share = wide(grad) / total(weights).to(weights.dtype) if reduction == 1 else wide(grad)
    values = torch.where(target.view(weights.shape) == ignored, 0, weights * -share)
    return x.new_zeros(x.shape).scatter_(dim, classes, values.to(x.dtype).unsqueeze(dim))


@replaces("binary_cross_entropy")
def binary_cross_entropy(
    x: Tensor, target: Tensor, weight: Tensor | None = None, reduction: int = 1
) -> Tensor:
    """Its decomposition would let a probability outside [0, 1] pass."""
    p, t = wide(x), wide(target)
    require(x.shape == target.shape and x.dtype is target.dtype)
    is_valid = ((p >= 0) & (p <= 1) & (t >= 0) & (t <= 1)).all()
    torch._assert_async(is_valid, "all elements of input and target should be between 0 and 1")
    loss = (t - 1) * (-p).log1p().clamp_min(-100) - t * p.log().clamp_min(-100)
    loss = loss if weight is None else loss * wide(weight)
    return (loss if reduction == 0 else loss.mean() if reduction == 1 else loss.sum()).to(x.dtype)


def share_of(grad: Tensor, x: Tensor, reduction: int) -> Tensor:
    """What a margin loss multiplies each class's term by, as a column."""
    return wide(grad).reshape(-1, 1) / (x.numel() if reduction == 1 else x.shape[1])


@replaces("multi_margin_loss_backward")
def multi_margin_backward(
    grad: Tensor,
    x: Tensor,
    target: Tensor,
    p: Any,
    margin: Any,
    weight: Tensor | None = None,
    reduction: int = 1,
) -> Tensor:
    scores, classes = torch.atleast_2d(wide(x)), target.reshape(-1, 1)
    excess = (margin - scores.gather(1, classes) + scores).scatter_(1, classes, 0)
    terms = torch.where(excess > 0, 1 if p == 1 else excess * 2, excess.new_zeros(()))
    terms = terms * share_of(grad, scores, reduction)
    terms = terms if weight is None else terms * wide(weight).reshape(-1)[classes]
    return terms.scatter_(1, classes, -terms.sum(1, True)).to(x.dtype).contiguous().view(x.shape)


@replaces("multilabel_margin_loss_backward")
def multilabel_margin_backward(
    grad: Tensor, x: Tensor, target: Tensor, reduction: int, is_target: Tensor
) -> Tensor:
    """A row's labels end at its first negative one."""
    scores, labels = torch.atleast_2d(wide(x), target)
    counts = ((labels < 0).cumsum(1) == 0).long()
    times = torch.zeros_like(labels).scatter_add_(1, labels * counts, counts)
    is_near = (1 - scores[:, :, None] + scores[:, None] > 0) & (times[:, None] == 0)
    pairs = is_near * times[:, :, None]
    terms = (pairs.sum(1) - pairs.sum(2)) * share_of(grad, scores, reduction)
    return terms.to(x.dtype).contiguous().view(x.shape)


decomposes(
    """
    binary_cross_entropy_backward binary_cross_entropy_with_logits huber_loss huber_loss_backward
    mse_loss mse_loss_backward smooth_l1_loss smooth_l1_loss_backward soft_margin_loss
    soft_margin_loss_backward multi_margin_loss multilabel_margin_loss_forward
    """
)
