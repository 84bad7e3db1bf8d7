"""Checks every output against float64 within a bound, and a sample against exact arithmetic."""

import math
import random
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from speed.exact import exact_sum, rounded
from speed.groupings import Index
from speed.inputs import inputs_of
from speed.work import Work

SAMPLED_OUTPUTS = 16
SAMPLED_TERMS = 2**22


def _differences(wrong: Tensor, what: str) -> str:
    count = int(wrong.count_nonzero())
    if count == 0:
        return ""
    first = int(wrong.reshape(-1).byte().argmax())
    return f"{count} of {wrong.numel()} outputs {what}, first number {first}"


class Checker:
    """Each check returns what is wrong with a result, or nothing."""

    def __init__(self, work: Work) -> None:
        self.work, self.inputs = work, inputs_of(work)
        self._root = work.op in ("norm", "std")

    def inexact(self, result: Tensor) -> str:
        """Allows the errors of ordinary arithmetic in the result's own type."""
        return self._against_float64(result, exact=False)

    def exact(self, result: Tensor) -> str:
        fault = self._against_float64(result, exact=True)
        if fault or self.work.op in ("min", "argmax"):
            return fault
        for index in self._sample():
            if result[index].isinf():
                continue  # It was equal to the one in float64.
            got, expected = result[index].item(), self._exact_output(index, result.dtype)
            if got.hex() != expected.hex():
                return f"output {index} is {got!r}, not {expected!r}"
        return self._steps(result) if self.work.op == "cumsum" else ""

    @cached_property
    def _estimate(self) -> tuple[Tensor, Tensor, Any]:
        """In float64: each output before any root, the same formula of its terms' magnitudes, and
        what a variance's peer may add to that by not centring its terms.
        """
        inputs, grouping, op = self.inputs, self.inputs.grouping, self.work.op
        x = (inputs.x if inputs.uncancelled is None else inputs.uncancelled).double()
        count, missing = grouping.count, None
        if self.work.skip_nan:
            missing = x.isnan()
            x, count = x.masked_fill(missing, 0), grouping.total((~missing).double())
        if op in ("var", "std"):
            mean = grouping.total(x) / count
            x = x - grouping.spread(mean)
            if missing is not None:
                x.masked_fill_(missing, 0)
            squares = grouping.total(x * x) / count
            return squares - (grouping.total(x) / count) ** 2, 2 * squares, 2 * mean**2
        if op in ("dot", "norm"):
            x = x * (x if inputs.y is None else inputs.y)
        value = grouping.total(x)
        if op == "cumsum":  # The whole line's, since PyTorch scans some shapes very slowly.
            return value, x.abs().sum(self.work.axis or 0, keepdim=True), 0
        magnitude = value if op == "norm" else grouping.total(x.abs())
        if inputs.extra is not None:
            return value + inputs.extra, magnitude + inputs.extra.abs(), 0
        return (value / count, magnitude / count, 0) if op == "mean" else (value, magnitude, 0)

    def _against_float64(self, result: Tensor, exact: bool) -> str:
        if self.work.op in ("min", "argmax"):
            extreme = torch.amin if self.work.op == "min" else torch.argmax
            return _differences(result != extreme(self.inputs.x, self.work.axis), "differ")

        # n additions in any order err by at most n eps / 2 of the terms' magnitudes. The other
        # half, and 4 more, cover the formula's other steps.
        value, magnitude, uncentred = self._estimate
        info = torch.finfo(result.dtype)
        steps = self.inputs.grouping.count + 4
        if exact:
            bound = magnitude * steps * 2.0**-52
        else:
            bound = (magnitude + uncentred) * steps * (2 * info.eps)
        # Then the one rounding, which squaring a root doubles.
        bound = (
            bound + info.tiny * info.eps + value.abs() * info.eps * (1.01 if self._root else 0.5)
        )
        got = result.double()
        if self._root:
            got = got * got.abs()
        right = ((got - value).abs() <= bound) & value.isfinite()
        right |= (got == value) | (got.isnan() & value.isnan())
        return _differences(~right, "are beyond the bound")

    def _steps(self, result: Tensor) -> str:
        """Neighbouring prefixes differ by a term. On long lines this is far the tighter bound."""
        axis = self.work.axis or 0
        got, terms = result.double().movedim(axis, 0), self.inputs.x.movedim(axis, 0)
        size = got.abs()
        bound = (size[1:] + size[:-1]) * (2 * torch.finfo(result.dtype).eps)
        return _differences(~((got[1:] - got[:-1] - terms[1:]).abs() <= bound), "miss their step")

    def _sample(self) -> list[Index]:
        """The last output, the one with most terms, and seeded others."""
        grouping = self.inputs.grouping
        outputs, terms = math.prod(grouping.shape), grouping.count
        chosen = {outputs - 1}
        if isinstance(terms, Tensor):
            chosen.add(int(terms.argmax()) * math.prod(grouping.shape[1:]))
            terms = self.inputs.x.numel() // outputs
        size = min(outputs, SAMPLED_OUTPUTS, SAMPLED_TERMS // (terms + 1) + 1)
        chosen.update(random.Random(0).sample(range(outputs), size))
        return [tuple(map(int, np.unravel_index(k, grouping.shape))) for k in sorted(chosen)]

    def _exact_output(self, index: Index, dtype: torch.dtype) -> float:
        inputs, op = self.inputs, self.work.op
        x = inputs.grouping.terms(inputs.x, index)
        if "NaN" in self.work.data:
            if not self.work.skip_nan and x.isnan().any():
                return math.nan
            x = x[~x.isnan()]

        def total(of_products: bool) -> Fraction:
            if (index, of_products) not in inputs.sums:
                y = x if inputs.y is None else inputs.grouping.terms(inputs.y, index)
                inputs.sums[index, of_products] = exact_sum(x, y if of_products else None)
            return inputs.sums[index, of_products]

        value = total(of_products=op in ("dot", "norm"))
        if inputs.extra is not None:
            value += Fraction(inputs.extra.expand(inputs.grouping.shape)[index].item())
        if op in ("mean", "var", "std"):
            if len(x) == 0:
                return math.nan
            value /= len(x)
            if op != "mean":
                value = total(of_products=True) / len(x) - value**2
        return rounded(value, dtype, self._root)
