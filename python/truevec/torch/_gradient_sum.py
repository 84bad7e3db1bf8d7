"""Gradients that depend on the set of micro-batches alone."""

import math
import weakref
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, SupportsFloat

import torch
import torch.distributed as dist
from torch import Tensor

import truevec
from truevec.torch import _distributed, _unrounded
from truevec.torch._unrounded import WORDS, Unrounded

REALS = (torch.float32, torch.float64, torch.float16, torch.bfloat16)

# The weights that are exchanged at a time, in about 100 MB.
BUCKET = 2**21


class Piece(NamedTuple):
    """Some elements of a parameter, and where they are in a bucket."""

    parameter: int
    first: int
    columns: slice


def buckets(sizes: dict[int, int]) -> Iterator[list[Piece]]:
    pieces, filled = [], 0
    for parameter, size in sizes.items():
        first = 0
        while first < size:
            count = min(size - first, BUCKET - filled)
            pieces.append(Piece(parameter, first, slice(filled, filled + count)))
            first, filled = first + count, filled + count
            if filled == BUCKET:
                yield pieces
                pieces, filled = [], 0
    if pieces:
        yield pieces


def check_plain(tensor: Any, name: str) -> None:
    if not isinstance(tensor, Tensor):
        raise TypeError(f"{name} is a {type(tensor).__name__}, not a tensor")
    if type(tensor).__torch_dispatch__ is not Tensor.__torch_dispatch__:
        raise TypeError(
            f"{name} is a {type(tensor).__name__}, but GradientSum takes plain tensors: "
            "each rank holds the whole model"
        )
    if tensor.layout is not torch.strided:
        raise TypeError(f"{name} is {tensor.layout}, but GradientSum takes dense tensors")


def quotient(terms: Tensor, divisor: float, out: Tensor) -> None:
    """Each column's sum over `divisor`, rounded once. The last two rows are 0."""
    if divisor == 1:
        truevec.sum(terms[:-2], 0, out=out)
        return
    # The weights of the zeros bring the sum of the weights to the divisor.
    count = len(terms) - 2
    weights = terms.new_tensor([1] * count + [-count, divisor])
    truevec.mean(terms, 0, weights=weights[:, None], out=out)


class GradientSum:
    """Adds gradients exactly, over micro-batches and ranks, and rounds the total once.

    The result is the same however the micro-batches were dealt to however many ranks. Give it the
    parameters of the model itself, not wrapped in DistributedDataParallel. Between `collect` and
    `finish` it holds 16 bytes for each weight that has a gradient.
    """

    def __init__(self, parameters: Iterable[Tensor]) -> None:
        if isinstance(parameters, Tensor):
            raise TypeError("GradientSum takes an iterable of tensors, such as model.parameters()")
        self._parameters = list({id(given): given for given in parameters}.values())
        if not self._parameters:
            raise ValueError("GradientSum got no parameters")
        for index, parameter in enumerate(self._parameters):
            check_plain(parameter, f"parameter {index}")
        self._sums: dict[int, Unrounded] = {}
        self._results: dict[int, Result] = {}

    def collect(self) -> None:
        """Adds each parameter's `.grad` exactly, and sets it to None. It waits for the GPU."""
        if torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing():
            raise RuntimeError("a CUDA graph cannot hold GradientSum, which waits for the GPU")
        for result in self._results.values():
            result.withdraw()
        self._results.clear()
        by_device: dict[torch.device, dict[int, Tensor]] = defaultdict(dict)
        for index, parameter in enumerate(self._parameters):
            if (gradient := parameter.grad) is not None:
                total = self._sum_for(index, gradient)
                by_device[total.words.device][index] = (
                    gradient.detach().to(total.words.device).contiguous()
                )
        for gradients in by_device.values():
            _unrounded.add([self._sums[index] for index in gradients], list(gradients.values()))
            for index in gradients:
                self._parameters[index].grad = None

    def _sum_for(self, index: int, gradient: Tensor) -> Unrounded:
        name = f"the gradient of parameter {index}"
        check_plain(gradient, name)
        if gradient.dtype not in REALS:
            raise TypeError(f"{name} is {gradient.dtype}, which GradientSum does not add")
        if index not in self._sums:
            self._sums[index] = Unrounded(gradient.numel(), gradient.device)
        if self._sums[index].words.shape[1] != gradient.numel():
            raise ValueError(f"{name} has changed its size since the last collect()")
        return self._sums[index]

    def finish(self, group: Any = None, divide_by: SupportsFloat = 1) -> None:
        """Sets each `.grad` to its sum over the ranks, over `divide_by`, and starts a new sum.

        It collects first. Every rank of `group` calls it, even one that had no micro-batch. Without
        a group that is all ranks, or this process alone if torch.distributed is not in use. Where
        no rank had a gradient, `.grad` is None. The next backward pass replaces the results, and
        does not add to them.
        """
        shared = group is not None or (dist.is_available() and dist.is_initialized())
        ranks = dist.get_world_size(group) if shared else 1
        if ranks < 1:
            raise ValueError("this process is not in the group")
        divisor = float(divide_by)
        if shared:
            self._check_agreement(group, divisor)
        if not 0 < divisor < math.inf:
            raise ValueError(f"divide_by must be positive and finite, not {divisor}")
        self.collect()

        depths = [0] * len(self._parameters)
        for index, total in self._sums.items():
            total.merge_layers()
            depths[index] = WORDS + len(total.layers)
        if shared:
            depths = self._greatest(depths, group)

        results = {}
        for index, parameter in enumerate(self._parameters):
            if depths[index]:
                dtype = parameter.grad_dtype or parameter.dtype
                results[index] = parameter.new_empty(parameter.numel(), dtype=dtype)
        for dtype in REALS:
            sizes = {index: len(flat) for index, flat in results.items() if flat.dtype is dtype}
            for pieces in buckets(sizes):
                depth = max(depths[piece.parameter] for piece in pieces)
                terms = self._my_terms(pieces, depth, ranks, group if shared else False)
                rounded = terms.new_empty(terms.shape[1], dtype=dtype)
                quotient(terms, divisor, rounded)
                rounded = _distributed.gathered(rounded, group) if shared else rounded
                for index, first, columns in pieces:
                    results[index][first:][: columns.stop - columns.start] = rounded[columns]
        self._sums.clear()
        for index in list(results):
            self._results[index] = Result(self._parameters[index], results.pop(index))

    def _my_terms(self, pieces: list[Piece], depth: int, ranks: int, group: Any) -> Tensor:
        """All ranks' terms for this rank's share of a bucket, above two rows of zeros."""
        share = -(-pieces[-1].columns.stop // ranks)
        options: Any = {"dtype": torch.float64, "device": self._parameters[0].device}
        terms = torch.zeros(ranks * depth + 2, share, **options)
        rows = terms if group is False else torch.zeros(depth, ranks * share, **options)
        for index, first, columns in pieces:
            if index in self._sums:
                self._sums[index].write(first, rows[:, columns])
        if group is not False:
            shares = rows.view(depth, ranks, share).transpose(0, 1)
            terms[:-2] = _distributed.dealt(shares, group).view(-1, share)
        return terms

    def _greatest(self, numbers: list[int], group: Any) -> list[int]:
        mine = torch.tensor(numbers, device=self._parameters[0].device)
        greatest: list[int] = (
            _distributed.gathered(mine, group).view(-1, len(mine)).amax(0).tolist()
        )
        return greatest

    def _check_agreement(self, group: Any, divisor: float) -> None:
        kinds = [(tuple(parameter.shape), parameter.dtype) for parameter in self._parameters]
        marks = {"the parameters' shapes or dtypes": kinds, "divide_by": divisor}
        mine = [zlib.crc32(repr(mark).encode()) for mark in marks.values()]
        ends = self._greatest(mine + [-mark for mark in mine], group)
        for name, greatest, least in zip(marks, ends[:2], ends[2:], strict=True):
            if greatest != -least:
                raise ValueError(f"the ranks disagree on {name}")


class Result:
    """A total in a `.grad`. Every rank has it, so it must never become a term of the next sum."""

    def __init__(self, parameter: Tensor, flat: Tensor) -> None:
        gradient = flat.view(parameter.shape)
        if not parameter.is_contiguous():
            gradient = torch.empty_like(parameter, dtype=flat.dtype).copy_(gradient)
        parameter.grad = gradient
        given = weakref.ref(gradient)

        def withdraw(_: Any = None) -> None:
            if parameter.grad is given():
                parameter.grad = None

        self.withdraw = withdraw
        if parameter.requires_grad:
            # This node adds to `.grad`, and lives only while it is held.
            self._node = torch.autograd.graph.get_gradient_edge(parameter).node
            weakref.finalize(self, self._node.register_prehook(withdraw).remove)
