"""Bags of embeddings, and the limit on an embedding's norm."""

from typing import Any

import torch
from torch import Tensor

from truevec.torch._mode.table import REALS, composes, replaces, wide

SUM, MEAN, MAX = range(3)
INDICES = (torch.int32, torch.int64)


def first_greatest(rows: Tensor, bags: Tensor, count: int) -> Tensor:
    """For each bag and column, the number of a row. An empty bag gets the number of rows."""
    keys, values = bags[:, None].expand(rows.shape), rows.detach()
    tops = values.new_zeros(count, rows.shape[1])
    tops.scatter_reduce_(0, keys, values, "amax", include_self=False)
    numbers = torch.arange(len(rows), device=rows.device)[:, None]
    candidates = numbers.where((values == tops[bags]) | values.isnan(), len(rows))
    return keys.new_full(tops.shape, len(rows)).scatter_reduce_(0, keys, candidates, "amin")


@composes("embedding_bag")
def embedding_bag(
    weight: Tensor,
    indices: Tensor,
    offsets: Tensor,
    by_frequency: bool = False,
    mode: int = SUM,
    is_sparse: bool = False,
    factors: Tensor | None = None,
    has_end: bool = False,
    padding: int | None = None,
) -> Any:
    is_valid = (
        (weight.dim(), indices.dim(), offsets.dim()) == (2, 1, 1)
        and weight.dtype in REALS
        and indices.dtype in INDICES
        and offsets.dtype in INDICES
        and len(offsets) >= has_end
        and (padding is None or -len(weight) <= padding < len(weight))
        and (factors is None or (mode, factors.dtype) == (SUM, weight.dtype))
        and (factors is None or factors.shape == indices.shape)
    )
    if not is_valid:
        return NotImplemented
    count, offsets = len(offsets) - has_end, offsets.long().contiguous()
    torch._assert_async(
        (offsets[:1] == 0).all() & (offsets.diff() >= 0).all() & (offsets <= len(indices)).all(),
        "offsets must start at 0, never fall, and not exceed the number of indices",
    )
    # What belongs to no bag goes into one more.
    places = torch.arange(len(indices), device=indices.device)
    bags = (torch.searchsorted(offsets, places, right=True) - 1) % (count + 1)
    padding = -1 if padding is None else padding % len(weight)
    bags = bags.masked_fill(indices == padding, count)
    sizes = bags.new_zeros(count + 1).index_add_(0, bags, torch.ones_like(bags))[:count]
    rows = torch.embedding(weight, indices, padding, by_frequency, is_sparse)
    zeros, chosen = rows.new_zeros(count + 1, rows.shape[1]), sizes
    if mode == MAX:
        numbers = first_greatest(rows, bags, count + 1)
        out = torch.cat([rows, zeros[:1]]).gather(0, numbers)
        chosen = torch.cat([indices.long(), bags.new_zeros(1)])[numbers[:count]]
    elif mode == MEAN:
        out = zeros.scatter_reduce(
            0, bags[:, None].expand(rows.shape), rows, "mean", include_self=False
        )
    elif factors is None:
        out = zeros.index_add(0, bags, rows)
    else:
        terms = wide(rows) * wide(factors)[:, None]
        out = wide(zeros).index_add(0, bags, terms).to(weight.dtype)
    return out[:count].clone(), bags, sizes, chosen


@replaces("embedding_renorm_")
def embedding_renorm_(weight: Tensor, indices: Tensor, limit: float, order: float) -> Any:
    if weight.dim() != 2 or indices.dtype not in INDICES:
        return NotImplemented
    rows = wide(weight[indices])
    norms = torch.linalg.vector_norm(rows, order, -1, keepdim=True)
    scaled = rows.where(~(norms > limit), rows * (limit / (norms + 1e-7)))
    return weight.index_put_((indices,), scaled.to(weight.dtype))
