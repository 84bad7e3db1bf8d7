"""Losses."""

from torch import Tensor

from truevec.torch._mode.pointwise import log, log1p, maximum
from truevec.torch._mode.reductions import reduce
from truevec.torch._mode.table import replaces, require, wide


@replaces("binary_cross_entropy")
def binary_cross_entropy(
    x: Tensor, target: Tensor, weight: Tensor | None = None, reduction: int = 1
) -> Tensor:
    """Its decomposition would let a probability outside [0, 1] pass."""
    p, t = wide(x), wide(target)
    require(x.shape == target.shape and ((p >= 0) & (p <= 1) & (t >= 0) & (t <= 1)).all())
    loss = (t - 1) * maximum(log1p(-p), -100) - t * maximum(log(p), -100)
    loss = loss if weight is None else loss * wide(weight)
    return (reduce("mean" if reduction == 1 else "sum", loss) if reduction else loss).to(x.dtype)
