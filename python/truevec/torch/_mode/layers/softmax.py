"""Softmax and its logarithm."""

import functools
import math

import torch
from torch import Tensor

from truevec import _core
from truevec.torch._mode.layers.common import aten, decomposed
from truevec.torch._mode.table import real, replaces


def with_an_axis(x: Tensor) -> Tensor:
    return x if x.dim() else x[None]


def softmax(is_log: bool, x: Tensor, dim: int, half_to_float: bool) -> Tensor:
    if real(x).dtype is torch.float64:
        op = aten._log_softmax if is_log else aten._softmax
        return decomposed(op, x, dim, half_to_float).contiguous()
    out = x.new_empty(x.shape, dtype=torch.float32 if half_to_float else None)
    _core.softmax(with_an_axis(x), dim, is_log, with_an_axis(out), None)
    return out


def softmax_backward(is_log: bool, grad: Tensor, y: Tensor, dim: int, dtype: torch.dtype) -> Tensor:
    if real(y).dtype is torch.float64:
        op = aten._log_softmax_backward_data if is_log else aten._softmax_backward_data
        return decomposed(op, grad, y, dim, dtype).contiguous()
    out = y.new_empty(y.shape, dtype=dtype)
    _core.softmax_gradient(with_an_axis(grad), with_an_axis(y), dim, is_log, with_an_axis(out))
    return out


for name, is_log in ("_softmax", False), ("_log_softmax", True):
    replaces(name)(functools.partial(softmax, is_log))
    replaces(f"{name}_backward_data")(functools.partial(softmax_backward, is_log))


@replaces("_safe_softmax")
def safe_softmax(x: Tensor, dim: int, dtype: torch.dtype | None = None) -> Tensor:
    """A row that is all -inf gives zeros."""
    x = real(x, dtype)
    shares = softmax(False, x, dim, False)
    return shares.masked_fill_(x.amax(dim, True) == -math.inf, 0) if x.numel() else shares
