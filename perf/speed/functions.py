"""The elementary functions and random numbers, beside PyTorch's."""

import math
from functools import partial

import torch
from torch import Tensor

import truevec
from speed.contenders import Contender, Entrants
from speed.work import Elementary

OF_POSITIVES = ("log", "log2", "log10", "log1p", "rsqrt", "pow")


def arguments(case: Elementary) -> list[Tensor | float]:
    torch.manual_seed(0)
    x, y = torch.randn(2, case.size, device=case.device)
    if case.op in OF_POSITIVES:
        x = x.abs()
    elif case.op == "erfinv":
        x = torch.rand_like(x) * 2 - 1
    x, y = (each.to(getattr(torch, case.dtype)) for each in (x, y))
    return [x] if case.op != "pow" else [x, y if case.exponent is None else case.exponent]


def of_function(case: Elementary) -> Entrants:
    given = arguments(case)
    out = torch.zeros(case.size, dtype=getattr(torch, case.dtype), device=case.device)
    ours = partial(getattr(truevec, case.op), *given, out=out)

    def check() -> str:
        """Every result must be the rounding of something very near PyTorch's double."""
        wide = getattr(torch, case.op)(*(torch.as_tensor(each).double() for each in given))
        # PyTorch rounds a double to 16 bits by way of a float.
        margin = 2**-45 if case.dtype == "float32" else 2**-22
        low, high = ((wide * (1 + side * margin)).to(out.dtype) for side in (-1, 1))
        found = ours()
        return "" if ((found == low) | (found == high)).all() else "a result is wrong"

    theirs = Contender(partial(getattr(torch, case.op), *given, out=out))
    return lambda name: Contender(ours, check) if name == "ours" else theirs


def of_random(case: Elementary) -> Entrants:
    out = torch.zeros(case.size, dtype=getattr(torch, case.dtype), device=case.device)
    draw = getattr(truevec, case.op)

    def check() -> str:
        """Both ends must be the CPU's numbers, and the whole must have the right variance."""
        draw(out.zero_(), 1)
        count = min(case.size, 2**16)
        for start in (0, case.size - count):
            right = draw(torch.empty(count, dtype=out.dtype), 1, start)
            if not out[start : start + count].cpu().equal(right):
                return "the numbers are not the CPU's"
        variance = out.double().var().item() * (12 if case.op == "uniform" else 1)
        return "" if abs(variance - 1) < 10 / math.sqrt(case.size) else "the variance is wrong"

    ours = Contender(partial(draw, out, 1), check)
    return lambda name: ours if name == "ours" else Contender(getattr(out, f"{case.op}_"))


def entrants(case: Elementary) -> Entrants:
    return of_random(case) if case.op in ("uniform", "normal") else of_function(case)
