"""Attention. PyTorch picks one of several kernels by the device, the dtype and the shapes."""

import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from truevec import _core
from truevec.torch._mode.layers.common import aten
from truevec.torch._mode.layers.fused import Layer, operation
from truevec.torch._mode.table import REALS, composes, while_on

INPUTS = "Tensor q, Tensor k, Tensor v, Tensor? mask, bool causal, float? scale"


@operation(f"_attention({INPUTS}) -> (Tensor, Tensor)")
def forward(
    q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, causal: bool, scale: float | None
) -> tuple[Tensor, Tensor]:
    rows = q.shape[:-1]
    # A model that has transposed its heads will transpose them back.
    is_like_q = q.dim() == 4 and q.stride(3) == 1 and q.shape[3] == v.shape[3]
    out = torch.empty_like(q) if is_like_q else q.new_empty((*rows, v.shape[-1]))
    stats = q.new_empty((*rows, 2), dtype=torch.float64)
    _core.attention(q, k, v, mask, causal, scale, out, stats, None)
    return out, stats


@operation(
    f"_attention_backward(Tensor grad, {INPUTS}, Tensor out, Tensor stats, bool[] needed) "
    "-> (Tensor, Tensor, Tensor, Tensor)"
)
def backward(
    grad: Tensor,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Tensor | None,
    causal: bool,
    scale: float | None,
    out: Tensor,
    stats: Tensor,
    needed: list[bool],
) -> tuple[Tensor | None, ...]:
    dq, dk, dv = (torch.empty_like(x) if needed[i] else None for i, x in enumerate((q, k, v)))
    # Autograd adds this up along the axes that the mask lacks.
    dmask = q.new_empty((*q.shape[:-1], k.shape[-2]), dtype=torch.float32) if needed[3] else None
    _core.attention_gradients(grad, q, k, v, mask, causal, scale, out, stats, dq, dk, dv, dmask)
    return dq, dk, dv, dmask


def by_parts(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Tensor | None,
    causal: bool,
    scale: float | None,
    dropout: float = 0.0,
) -> Tensor:
    """Products, softmax and dropout, in float32. It holds all the scores at once."""
    if mask is not None and mask.dtype is torch.bool:
        mask = torch.zeros_like(mask, dtype=q.dtype).masked_fill(~mask, -math.inf)
    elif mask is not None:
        mask = mask.masked_fill(mask == torch.finfo(mask.dtype).min, -math.inf)
    if causal and mask is not None:
        later = q.new_ones((q.shape[-2], k.shape[-2]), dtype=torch.bool).triu(1)
        mask, causal = mask.masked_fill(later, -math.inf), False
    is_grouped = q.shape[:-2] != k.shape[:-2]
    return aten._scaled_dot_product_attention_math(
        q, k, v, mask, dropout, causal, scale=scale, enable_gqa=is_grouped
    )[0]


ATTENTION = Layer(forward, backward, by_parts, saves_output=True)


def with_one_batch(q: Tensor, k: Tensor, v: Tensor, is_grouped: bool) -> list[Tensor]:
    """Broadcasts all the axes but the last two, and but the heads of grouped queries."""
    if is_grouped and k.shape[-3] != v.shape[-3]:
        k, v = (x.repeat_interleave(q.shape[-3] // x.shape[-3], -3) for x in (k, v))
    own = -3 if is_grouped else -2
    if q.shape[:own] == k.shape[:own] == v.shape[:own]:
        return [q, k, v]
    batch = torch.broadcast_shapes(q.shape[:own], k.shape[:own], v.shape[:own])
    return [x.expand(*batch, *x.shape[own:]) for x in (q, k, v)]


@composes("scaled_dot_product_attention")
def attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Tensor | None = None,
    dropout: float = 0.0,
    causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Any:
    is_valid = (
        q.dtype is k.dtype is v.dtype
        and q.dtype in REALS
        and min(q.dim(), k.dim(), v.dim()) >= 2 + enable_gqa
        and (mask is None or mask.dtype in (torch.bool, torch.float32, q.dtype))
        and not (q.is_nested or k.is_nested or v.is_nested)
    )
    if not (is_valid and q.numel() and k.numel() and v.numel()):
        return NotImplemented
    q, k, v = with_one_batch(q, k, v, enable_gqa)
    if dropout:
        return by_parts(q, k, v, mask, causal, scale, dropout)
    return ATTENTION((q, k, v, mask), causal, scale)


@while_on
def without_fast_paths() -> Iterator[None]:
    """nn.MultiheadAttention and nn.TransformerEncoder then evaluate as they train. `vmap` takes
    attention apart before our row sees it, and must find only operations that are covered."""
    was_enabled = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)
    with sdpa_kernel(SDPBackend.MATH):
        yield
    torch.backends.mha.set_fastpath_enabled(was_enabled)
