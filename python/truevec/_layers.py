"""Layers of neural networks. docs/layers.md gives the steps that define their bits."""

from collections.abc import Sequence
from typing import Any

from truevec import _core


def softmax(x: Any, axis: int = -1, *, out: Any = None, backend: str | None = None) -> Any:
    """exp(x) over its sum along an axis, for float32, float16 or bfloat16."""
    return _core.softmax(x, axis, False, out, backend)


def log_softmax(x: Any, axis: int = -1, *, out: Any = None, backend: str | None = None) -> Any:
    """The logarithm of `softmax`, without its underflow."""
    return _core.softmax(x, axis, True, out, backend)


def layer_norm(
    x: Any,
    weight: Any = None,
    bias: Any = None,
    eps: float = 1e-5,
    *,
    out: Any = None,
    backend: str | None = None,
) -> Any:
    """(x - mean) / sqrt(variance + eps) * weight + bias, along the last axis."""
    return _core.norm(x, weight, bias, eps, True, out, None, None, backend)


def rms_norm(
    x: Any, weight: Any = None, eps: float = 1e-5, *, out: Any = None, backend: str | None = None
) -> Any:
    """x / sqrt(mean of squares + eps) * weight, along the last axis."""
    return _core.norm(x, weight, None, eps, False, out, None, None, backend)


def attention(
    q: Any,
    k: Any,
    v: Any,
    mask: Any = None,
    causal: bool = False,
    scale: float | None = None,
    *,
    out: Any = None,
    backend: str | None = None,
) -> Any:
    """softmax(scale * q @ k.T + mask) @ v, in memory that is linear in the lengths.

    The arrays are (..., heads, positions, elements), and `q` may have a multiple of the heads of
    `k` and `v`. A bool mask hides a key where it is false, and a real one where it is -inf or its
    dtype's least value. With `causal`, query i sees only the keys up to i. A hidden key has no
    effect, whatever it holds, and a query that sees no key gives zeros.
    """
    return _core.attention(q, k, v, mask, causal, scale, out, None, backend)


def conv(
    x: Any,
    w: Any,
    bias: Any = None,
    stride: int | Sequence[int] = 1,
    padding: int | Sequence[int] | str = 0,
    dilation: int | Sequence[int] = 1,
    groups: int = 1,
    *,
    out: Any = None,
    backend: str | None = None,
) -> Any:
    """PyTorch's conv1d, conv2d or conv3d. Each output is one exact sum, with its bias.

    `x` is (images, channels, ...) or one image, and `w` is (filters, channels / groups, ...).
    `padding` may also be "same" or "valid".
    """
    return _core.conv(x, w, bias, stride, padding, dilation, groups, out, backend)
