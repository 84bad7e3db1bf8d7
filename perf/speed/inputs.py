"""Makes the arrays of a piece of work, on its device and from fixed seeds."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache

import torch
from torch import Tensor

from speed.groupings import Along, Each, Grouping, Index, Keys, Prefixes, Segments, Whole
from speed.work import Shape, Work


@dataclass
class Inputs:
    grouping: Grouping
    x: Tensor
    # The other factor of a dot.
    y: Tensor | None = None
    # One more term for each output: the other operand of an add, or what index_add adds onto.
    extra: Tensor | None = None
    # `x` without its terms that cancel, which would leave nothing of a sum in float64.
    uncancelled: Tensor | None = None
    # Exact sums, by output and by whether of products, for all operations on these inputs.
    sums: dict[tuple[Index, bool], Fraction] = field(default_factory=dict)


_pools: dict[tuple[str, str, int], Tensor] = {}


def _normal(work: Work, shape: Shape, pool: int = 0, skipped: int = 0) -> Tensor:
    """A view of one of a few long arrays, which are made again only to grow."""
    key, size = (work.dtype, work.device, pool), skipped + math.prod(shape)
    if key not in _pools or len(_pools[key]) < size:
        generator = torch.Generator(work.device).manual_seed(pool + 1)
        dtype, length = getattr(torch, work.dtype), 1 << (size - 1).bit_length()
        _pools[key] = torch.randn(length, dtype=dtype, device=work.device, generator=generator)
    return _pools[key][skipped:size].view(shape)


def _viewed(work: Work, view: str, pool: int = 0) -> Tensor:
    *outer, width = work.shape
    makers: dict[str, Callable[[], Tensor]] = {
        "": lambda: _normal(work, work.shape, pool),
        "misaligned": lambda: _normal(work, work.shape, pool, skipped=1),
        "sliced": lambda: _normal(work, (*outer, width + 3), pool)[..., 1:-2],
        "stepped": lambda: _normal(work, (*outer, 2 * width), pool)[..., ::2],
        "transposed": lambda: _normal(work, work.shape[::-1], pool).T,
        "a row": lambda: _normal(work, (width,), pool),
        "a column": lambda: _normal(work, (*outer, 1), pool),
    }
    return makers[view]()


def _values(work: Work, x: Tensor) -> Tensor:
    """Data of the kind that is asked for, from normal data."""
    match work.data:
        case "normal":
            return x
        case "constant":
            first = x.reshape(-1)[0] if work.axis is None else x.narrow(work.axis, 0, 1)
            return first.expand_as(x).contiguous()
        case "whole numbers":
            return torch.randint_like(x, -1000, 1001)
        case "big mean":
            return x + 1e4
        case "epoch seconds":
            return x + 1.7e9
        case "1% infinities":
            return x.masked_fill(torch.rand_like(x) < 0.01, math.inf)
        case "nearly constant":
            return 1 + torch.randint_like(x, 2) * torch.finfo(x.dtype).eps
        case "near a tie":  # The third prefix of a float32 vector.
            return torch.cat([x.new_tensor([1, 2**-24, 2**-60]), x[3:]])
        case "an early doubt" | "a late doubt":  # One float64 prefix is 1 + 2^-53 + 2^-140.
            at = 2 if "early" in work.data else len(x) - 3
            x = x.abs().ceil()
            x[at - 1] = 1 - x[1 : at - 1].sum()
            x[0], x[at], x[at + 1] = 2**-140, 2**-53, -(2**-53)
            return x
        case "exp(-700u)":
            return torch.exp(-700 * torch.rand_like(x))
        case "1% NaN" | "10% NaN":
            share = int(work.data.partition("%")[0]) / 100
            return x.masked_fill(torch.rand_like(x) < share, math.nan)
    raise ValueError(f"no data is called {work.data!r}")


def _cancelling_part(length: int) -> int:
    return 3 * length // 8


def _cancelling(x: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """Along the axis: terms of every exponent, their negatives, and tiny ones; and the tiny alone.

    The top 32 exponents are left out, so that no prefix overflows.
    """
    info, part = torch.finfo(x.dtype), _cancelling_part(x.shape[axis])
    head = x.narrow(axis, 0, part)
    low, high = math.frexp(info.tiny)[1], math.frexp(info.max)[1] - 32
    exponents = torch.randint(low, high, head.shape, device=x.device)
    wide = (head * ((exponents + 1023) << 52).view(torch.float64)).to(x.dtype)
    tiny = x.narrow(axis, 2 * part, x.shape[axis] - 2 * part) * (info.tiny * 2**20)
    zeros = torch.zeros_like(wide)
    return torch.cat([wide, -wide, tiny], axis), torch.cat([zeros, zeros, tiny], axis)


def _keys(work: Work) -> Tensor:
    rows = work.shape[0]
    u = torch.rand(rows, dtype=torch.float64, device=work.device)
    # With Zipf's law, key k is as likely as 1 / (k + 1).
    keys = torch.exp(u * math.log(work.groups + 1)) - 1 if work.keys == "Zipf" else u * work.groups
    if work.keys == "paired":  # As cancelling terms are.
        part = _cancelling_part(rows)
        keys[part : 2 * part] = keys[:part]
    # Single values take the narrow keys that their peers are quickest with.
    return keys.to(torch.int32 if len(work.shape) == 1 else torch.int64).clamp_(0, work.groups - 1)


def _offsets(work: Work) -> Tensor:
    (size,) = work.shape
    if work.segments == "equal":
        return torch.arange(0, size + 1, size // work.groups, device=work.device)
    u = 1 - torch.rand(work.groups, dtype=torch.float64, device=work.device)
    # Whole weights, so that their running sum never falls.
    weights = (1000 * (1 / u if work.segments == "power-law" else -u.log())).long() + 1
    if work.segments == "one long":
        weights[-1] = weights.sum()
    ends = weights.cumsum(0).double()
    return torch.cat([weights.new_zeros(1), (ends / ends[-1] * size).long()])


def _grouping(work: Work) -> Grouping:
    if work.op in ("add", "copy"):
        return Each(work.shape)
    if work.op == "cumsum":
        return Prefixes(work.shape, work.axis or 0)
    if work.keys:
        return Keys(_keys(work), (work.groups, *work.shape[1:]))
    if work.segments:
        return Segments(_offsets(work))
    return Whole(math.prod(work.shape)) if work.axis is None else Along(work.shape, work.axis)


@lru_cache(maxsize=4)
def _make(work: Work) -> Inputs:
    torch.manual_seed(0)
    inputs = Inputs(_grouping(work), _viewed(work, work.view))
    if work.data != "cancelling":
        inputs.x = _values(work, inputs.x)
    elif work.segments:
        inputs.x, inputs.uncancelled = map(
            torch.flatten, _cancelling(inputs.x.view(work.groups, -1), 1)
        )
    else:
        inputs.x, tiny = _cancelling(inputs.x, work.axis or 0)
        inputs.uncancelled = None if work.op == "cumsum" else tiny
    if work.op == "dot":
        inputs.y = _viewed(work, work.other, pool=1)
    elif work.op == "add":
        inputs.extra = _viewed(work, work.other, pool=1)
    elif work.op == "index_add":
        inputs.extra = _normal(work, inputs.grouping.shape, pool=1)
        if inputs.uncancelled is not None:
            inputs.extra = inputs.extra * torch.finfo(inputs.x.dtype).tiny
    return inputs


def inputs_of(work: Work) -> Inputs:
    """Reductions that follow each other on the same arrays share them."""
    shared = work.op in ("mean", "var", "std", "norm", "min", "argmax")
    return _make(replace(work, op="sum") if shared else work)
