"""Calls as a program makes them, timed by the wall clock, and their peers."""

import importlib
import math
from functools import cache, partial
from typing import Any

import numpy as np
import torch

import truevec
from speed.contenders import Contender, Entrants
from speed.wall_clock import Call
from speed.work import Streamed, WholeCall


def judged(run: Call, is_right: Any) -> Contender:
    return Contender(run, lambda: "" if is_right(run()) else "the result is wrong")


def by_xsum(x: Any) -> Any:
    """Neal's exact sum, with the quicker of its two accumulators."""
    xsum = importlib.import_module("xsum")
    total = xsum.xsum_small_accumulator() if len(x) < 2000 else xsum.xsum_large_accumulator()
    xsum.xsum_add(total, x)
    return xsum.xsum_round(total)


def of_complex(call: WholeCall) -> Entrants:
    parts = np.random.default_rng(0).standard_normal((2, 2 * call.size), np.dtype(call.dtype))
    x, y = parts.view(np.result_type(parts, 1j))
    turned = (y * -1j).view(call.dtype)
    right = complex(truevec.dot(parts[0], parts[1]), truevec.dot(parts[0], turned))
    ours = judged(partial(truevec.vdot, x, y), right.__eq__)
    return lambda name: ours if name == "ours" else Contender(partial(np.vdot, x, y))


def on_host(call: WholeCall) -> Entrants:
    if call.op == "vdot":
        return of_complex(call)
    x = np.random.default_rng(0).uniform(-1, 1, call.size)

    def enter(name: str) -> Contender:
        if name == "ours":
            return judged(partial(truevec.sum, x), math.fsum(x).__eq__)
        if name == "fsum":
            # It is quickest on a list, whose making is not timed.
            return Contender(partial(math.fsum, x.tolist()))
        return Contender(partial(np.sum, x) if name == "numpy" else partial(by_xsum, x))

    return enter


def on_gpu(call: WholeCall) -> Entrants:
    torch.manual_seed(0)
    x, y = (torch.rand(2, call.size, device="cuda") * 2 - 1).to(getattr(torch, call.dtype))
    arrays = [x] if call.op in ("sum", "norm") else [x, y]
    in_torch = {"norm": torch.linalg.vector_norm, "distance": torch.dist}.get(call.op) or getattr(
        torch, call.op
    )
    out = torch.zeros_like(x)

    def added(add: Any) -> Any:
        add(x, y, out=out)
        torch.cuda.current_stream().synchronize()
        return out

    def enter(name: str) -> Contender:
        if call.op == "add":
            return judged(
                partial(added, truevec.add if name == "ours" else torch.add), (x + y).equal
            )
        if name == "ours":
            in_doubles = in_torch(*(array.double() for array in arrays)).item()
            return judged(
                partial(getattr(truevec, call.op), *arrays),
                partial(math.isclose, in_doubles, rel_tol=2**-23),
            )
        if name == "torch":
            return Contender(lambda: in_torch(*arrays).item())
        cupy = importlib.import_module("cupy")
        function = cupy.linalg.norm if call.op == "norm" else getattr(cupy, call.op)
        theirs = [cupy.from_dlpack(array) for array in arrays]
        return Contender(lambda: function(*theirs).item())

    return enter


def entrants(call: WholeCall) -> Entrants:
    return on_host(call) if call.device == "cpu" else on_gpu(call)


@cache
def pageable(size: int, dtype: str) -> Any:
    return torch.randn(size, dtype=getattr(torch, dtype), device="cuda").cpu().numpy()


def streamed_entrants(work: Streamed) -> Entrants:
    """The peer is truevec's own copy of the array to the GPU."""
    x = pageable(math.prod(work.shape), work.dtype).reshape(work.shape)
    there = torch.empty(work.shape, dtype=getattr(torch, work.dtype), device="cuda")
    function = partial(getattr(truevec, work.op), axis=work.axis)

    def is_right(result: Any) -> bool:
        truevec.copy(x, out=there)
        return bool(
            np.array_equal(result, torch.as_tensor(function(there), dtype=torch.float64).cpu())
        )

    ours = judged(partial(function, x, backend="cuda"), is_right)
    return lambda name: ours if name == "ours" else Contender(partial(truevec.copy, x, out=there))
