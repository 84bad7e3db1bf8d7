"""The exact sum of some tensors of one shape, held as a few float64 terms for each element.

Nearly every sum fits two. A term that does not is set aside in a sparse layer.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

import truevec
from truevec import _core

WORDS = 2
GREATEST = torch.finfo(torch.float64).max


class Layer(NamedTuple):
    """Finite float64 terms, at rising places in C order."""

    places: Tensor
    terms: Tensor


class Unrounded:
    def __init__(self, size: int, device: torch.device) -> None:
        self.words = torch.zeros(WORDS, size, dtype=torch.float64, device=device)
        self.layers: list[Layer] = []
        self._merged = 0

    def set_aside(self, terms: Tensor, refused: Tensor) -> None:
        """Keeps those of `terms` whose bits are set in `refused`."""
        marked = refused.nonzero()
        word, bit = (refused[marked] >> torch.arange(32, device=terms.device) & 1).nonzero().T
        places = marked[word, 0] * 32 + bit
        if len(places):
            # A sum of one term widens it, and never flushes a subnormal.
            widened = truevec.sum(terms.view(-1)[places][None], 0, dtype=torch.float64)
            self.layers.append(Layer(places, widened))
        if len(self.layers) > 2 * self._merged + 4:
            self.merge_layers()

    def merge_layers(self) -> None:
        """Each new layer is the nearest float64 to what is still left. It takes 53 bits of that, so
        sums of float32 need at most 6, however many terms there were."""
        if len(self.layers) < 2:
            return
        places, keys = torch.cat([layer.places for layer in self.layers]).unique(
            return_inverse=True
        )
        terms = torch.cat([layer.terms for layer in self.layers])
        layers = []
        while True:
            left = truevec.sum(terms, by=keys, groups=len(places)).clamp(-GREATEST, GREATEST)
            some = left.view(torch.int64).nonzero()[:, 0]
            if not len(some):
                break
            layers.append(Layer(places[some], left[some]))
            keys, terms = torch.cat([keys, some]), torch.cat([terms, -left[some]])
        self.layers, self._merged = layers, len(layers)

    def write(self, first: int, rows: Tensor) -> None:
        """Puts the terms of the elements from `first` on in the columns of `rows`, which are 0."""
        end = first + rows.shape[1]
        rows[:WORDS] = self.words[:, first:end]
        for row, (places, terms) in enumerate(self.layers, WORDS):
            here = (places >= first) & (places < end)
            rows[row, (places[here] - first).to(rows.device)] = terms[here].to(rows.device)


def add(sums: Sequence[Unrounded], terms: Sequence[Tensor]) -> None:
    """Adds a contiguous tensor to each sum. All are on one device, for which it waits once."""
    sizes = [(term.numel() + 31) // 32 for term in terms]
    marks = torch.zeros(sum(sizes), dtype=torch.int32, device=terms[0].device)
    refusals = marks.split(sizes)
    for total, term, refused in zip(sums, terms, refusals, strict=True):
        _core.collect(term, total.words, refused)
    if marks.any():
        hit = torch.stack([refused.any() for refused in refusals])
        for i in hit.nonzero()[:, 0].tolist():
            sums[i].set_aside(terms[i], refusals[i])
