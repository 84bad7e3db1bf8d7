"""Seeded shapes, layouts and hard data for the property tests."""

import ml_dtypes
import numpy as np

from libraries import PyTorch
from oracle import INTEGERS, REALS, sample

GUARD = 77


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def shape_of(rng, most=300):
    while True:
        shape = tuple(pick(rng, (1, 2, 3, 4, 5, 8, 17, 33, 70)) for _ in range(rng.integers(1, 5)))
        if np.prod(shape) <= most:
            return shape


def reals(rng, dtype, shape):
    """Of one kind."""
    info = ml_dtypes.finfo(dtype)
    top, least, eps = float(info.max), float(info.smallest_subnormal), float(info.eps)
    signs = rng.choice([-1.0, 1.0], shape)
    kinds = {
        "ordinary": rng.normal(size=shape),
        "ties": signs * rng.choice([1, eps / 2, 2.0**-24, least, 0], shape),
        "cancelling": signs * rng.choice([top / 1024, 0.1, 3 * least], shape),
        "subnormal": rng.integers(-9, 10, shape) * least,
        "overflowing": signs * rng.choice([top, top / 2], shape),
        "nearly constant": 1 + rng.integers(0, 2, shape) * eps,
        "missing": np.where(rng.random(shape) < 0.3, np.nan, rng.normal(size=shape)),
        "special": rng.choice([np.inf, -np.inf, 0.0, -0.0, -0.0, -0.0], shape),
    }
    return pick(rng, list(kinds.values())).astype(dtype)


def hard(rng, dtype, shape):
    """Two kinds of data side by side, so that one call has both easy and doubtful outputs."""
    spread = sample(dtype, shape, rng.integers(2**32))
    if dtype in INTEGERS:
        first, second = spread, rng.integers(-2, 3, shape).astype(dtype)
    else:
        first, second = reals(rng, dtype, shape), pick(rng, (spread, reals(rng, dtype, shape)))
    axis = rng.integers(len(shape))
    stripes = [length if each == axis else 1 for each, length in enumerate(shape)]
    return np.where(rng.random(stripes) < 0.6, first, second)


def result_option(rng, dtype, operation):
    """A `dtype=` that the operation can give, or None."""
    is_real = dtype in REALS or operation in ("mean", "var", "std")
    if operation.endswith(("min", "max")) or not is_real:
        return None
    return pick(rng, (None, pick(rng, REALS)))


class Placed:
    """An array in a library, as a transposed and stepped block of one that holds guard values."""

    def __init__(self, rng, library, x):
        self.library = library
        self.swaps = [tuple(map(int, rng.integers(x.ndim, size=2))) for _ in range(x.ndim // 2)]
        inner = x
        for pair in reversed(self.swaps):
            inner = inner.swapaxes(*pair)
        lengths, index = [], []
        for length in inner.shape:
            margin, step = pick(rng, (0, 0, 1)), pick(rng, (1, 1, 1, 2))
            lengths.append(length * step + 2 * margin)
            index.append(slice(margin, margin + length * step, step))
        # PyTorch has no negative strides.
        backwards = (rng.random(x.ndim) < 0.2) & (not isinstance(library, PyTorch))
        self.slices = tuple(index), tuple(slice(None, None, -1 if b else 1) for b in backwards)

        whole = np.full(lengths, GUARD, x.dtype)
        self.view_of(whole)[...] = x
        self.theirs = library.put(whole)
        self.array = self.view_of(self.theirs)

    def view_of(self, whole):
        view = whole[self.slices[0]][self.slices[1]]
        for pair in self.swaps:
            view = view.swapaxes(*pair)
        return view

    def read(self):
        """The array as it is now, with every guard value intact."""
        now = np.array(self.library.get(self.theirs))
        result = self.view_of(now).copy()
        self.view_of(now)[...] = GUARD
        assert (now == GUARD).all()
        return result
