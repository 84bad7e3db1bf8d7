"""Which terms each output has."""

from abc import ABC, abstractmethod
from typing import Any

import torch
from torch import Tensor

from speed.work import Shape

Index = tuple[int, ...]


class Grouping(ABC):
    # Of the outputs.
    shape: Shape
    # How many terms each output has, at most: a number, or a tensor that broadcasts to `shape`.
    count: Any
    # How truevec is told.
    arguments: dict[str, Any]

    @abstractmethod
    def terms(self, x: Tensor, index: Index) -> Tensor:
        """The elements of `x` that make one output, as a vector."""

    @abstractmethod
    def total(self, x: Tensor) -> Tensor:
        """The sum for every output, in ordinary arithmetic."""

    @abstractmethod
    def spread(self, outputs: Tensor) -> Tensor:
        """For each element of the input, its output."""


class Each(Grouping):
    """Elementwise work."""

    def __init__(self, shape: Shape) -> None:
        self.shape, self.count, self.arguments = shape, 1, {}

    def terms(self, x: Tensor, index: Index) -> Tensor:
        return x[index].reshape(1)

    def total(self, x: Tensor) -> Tensor:
        return x

    def spread(self, outputs: Tensor) -> Tensor:
        return outputs


class Whole(Grouping):
    def __init__(self, size: int) -> None:
        self.shape, self.count, self.arguments = (), size, {}

    def terms(self, x: Tensor, index: Index) -> Tensor:
        return x.reshape(-1)

    def total(self, x: Tensor) -> Tensor:
        return x.sum()

    def spread(self, outputs: Tensor) -> Tensor:
        return outputs


class Along(Grouping):
    def __init__(self, shape: Shape, axis: int) -> None:
        self.axis = axis
        self.shape = shape[:axis] + shape[axis + 1 :]
        self.count, self.arguments = shape[axis], {"axis": axis}

    def terms(self, x: Tensor, index: Index) -> Tensor:
        return x.movedim(self.axis, -1)[index]

    def total(self, x: Tensor) -> Tensor:
        return x.sum(self.axis)

    def spread(self, outputs: Tensor) -> Tensor:
        return outputs.unsqueeze(self.axis)


class Prefixes(Each):
    def __init__(self, shape: Shape, axis: int) -> None:
        self.axis = axis
        self.shape, self.count, self.arguments = shape, shape[axis], {"axis": axis}

    def terms(self, x: Tensor, index: Index) -> Tensor:
        line = x.movedim(self.axis, -1)[index[: self.axis] + index[self.axis + 1 :]]
        return line[: index[self.axis] + 1]

    def total(self, x: Tensor) -> Tensor:
        return x.cumsum(self.axis)


class Segments(Grouping):
    """Of a vector."""

    def __init__(self, offsets: Tensor) -> None:
        self.offsets, self.count = offsets, offsets.diff()
        self.shape, self.arguments = (len(self.count),), {"offsets": offsets, "check": False}

    def terms(self, x: Tensor, index: Index) -> Tensor:
        first, last = self.offsets[index[0] : index[0] + 2].tolist()
        return x[first:last]

    def total(self, x: Tensor) -> Tensor:
        return torch.segment_reduce(x, "sum", lengths=self.count, unsafe=True, initial=0)

    def spread(self, outputs: Tensor) -> Tensor:
        return outputs.repeat_interleave(self.count)


class Keys(Grouping):
    def __init__(self, keys: Tensor, shape: Shape) -> None:
        self.keys, self.shape = keys, shape
        self.count = keys.bincount(minlength=shape[0]).view(-1, *[1] * len(shape[1:]))
        self.arguments = {"by": keys, "groups": shape[0], "check": False}

    def terms(self, x: Tensor, index: Index) -> Tensor:
        return x.movedim(0, -1)[index[1:]][self.keys == index[0]]

    def total(self, x: Tensor) -> Tensor:
        return x.new_zeros(self.shape).index_add_(0, self.keys, x)

    def spread(self, outputs: Tensor) -> Tensor:
        return outputs[self.keys]
