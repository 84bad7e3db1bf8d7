"""Times the Python package against NumPy, math.fsum, xsum, PyTorch and CuPy, and prints a table.

Times are medians of the wall clock, ours and the peer's in turn. A wrong result of ours stops the
run; a missed target does not.
"""

import argparse
import importlib
import importlib.util
import math
import os
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import truevec
from speed.wall_clock import Call, race


def compare(work: str, ours: Call, peer: str, theirs: Call, target: float) -> None:
    our_time, their_time = race([ours, theirs])
    ratio = our_time / their_time
    print(
        f"| {work} | {our_time * 1e6:.1f} | {peer} | {their_time * 1e6:.1f} | {ratio:.3f} "
        f"| {target}{'' if ratio <= target else ', missed'} |",
        flush=True,
    )


def validate(work: str, right: bool) -> None:
    if not right:
        raise SystemExit(f"{work}: truevec's result is wrong")


def validate_float32(work: str, result: float, reference: Any) -> None:
    """Against the same formula in float64."""
    validate(work, math.isclose(result, reference.item(), rel_tol=2**-23))


def cpu_rows() -> None:
    x = np.random.default_rng(0).uniform(-1, 1, 2**26)
    small = x[:1000]
    work = "CPU `sum`, 1,000 `float64`"
    validate(work, truevec.sum(small) == math.fsum(small))
    compare(work, partial(truevec.sum, small), "`numpy.sum`", partial(np.sum, small), 1.5)

    # fsum is quickest on a list, whose making is not timed.
    values = x.tolist()
    work = "CPU `sum`, 2^26 `float64`"
    validate(work, truevec.sum(x) == math.fsum(values))
    target = 0.3 if len(os.sched_getaffinity(0)) >= 16 else 1.0
    compare(work, partial(truevec.sum, x), "`numpy.sum`", partial(np.sum, x), target)
    compare(work, partial(truevec.sum, x), "`math.fsum`", partial(math.fsum, values), 0.03)


def xsum_rows(xsum: Any) -> None:
    """Against Neal's exact sum, with the quicker of its two accumulators."""

    def exact_sum(x: Any) -> Any:
        total = xsum.xsum_small_accumulator() if len(x) < 2000 else xsum.xsum_large_accumulator()
        xsum.xsum_add(total, x)
        return xsum.xsum_round(total)

    for power in range(3, 8):
        x = np.random.default_rng(0).normal(size=10**power)
        work = f"CPU `sum`, 10^{power} `float64`"
        validate(work, truevec.sum(x) == exact_sum(x))
        compare(work, partial(truevec.sum, x), "xsum", partial(exact_sum, x), 0.5)


def item_of(function: Callable[..., Any], *arrays: Any) -> Any:
    return function(*arrays).item()


def reduction_rows(torch: Any, cupy: Any, x: Any, y: Any, size: str) -> None:
    for name, arrays, in_torch in (
        ("sum", [x], torch.sum),
        ("dot", [x, y], torch.dot),
        ("norm", [x], torch.linalg.vector_norm),
    ):
        work = f"GPU `{name}`, {size}"
        reference = in_torch(*(array.double() for array in arrays))
        peers = [("PyTorch", in_torch, arrays)]
        if cupy is not None:
            in_cupy = cupy.linalg.norm if name == "norm" else getattr(cupy, name)
            peers.append(("CuPy", in_cupy, [cupy.from_dlpack(array) for array in arrays]))
        for peer, function, theirs in peers:
            ours = partial(getattr(truevec, name), *theirs)
            validate_float32(work, ours(), reference)
            try:
                item_of(function, *theirs)
            except Exception as error:  # A peer may lack bfloat16, and say so in any way.
                print(f"| {work} | | {peer} raises {type(error).__name__} | | | |")
                continue
            compare(work, ours, peer, partial(item_of, function, *theirs), 1.05)


def distance_row(torch: Any, x: Any, y: Any, size: str) -> None:
    work = f"GPU `distance`, {size}"
    ours = partial(truevec.distance, x, y)
    validate_float32(work, ours(), torch.dist(x.double(), y.double()))
    compare(work, ours, "`torch.dist`", partial(item_of, torch.dist, x, y), 0.6)


def add_row(torch: Any, x: Any, y: Any, size: str) -> None:
    work = f"GPU `add`, {size}"
    out = torch.zeros_like(x)
    stream = torch.cuda.current_stream()

    def finished(add: Callable[..., Any]) -> None:
        add(x, y, out=out)
        stream.synchronize()

    validate(work, truevec.add(x, y, out=out).equal(x + y))
    compare(work, partial(finished, truevec.add), "`torch.add`", partial(finished, torch.add), 1.03)


def optional(module: str) -> Any:
    return importlib.import_module(module) if importlib.util.find_spec(module) else None


def gpu_rows() -> None:
    torch = optional("torch")
    built = any(device.backend == "cuda" and device.usable for device in truevec.devices())
    if not built or torch is None or not torch.cuda.is_available():
        print("\nNo GPU rows: they need a GPU, the cuda backend and PyTorch.")
        return
    cupy = optional("cupy")
    torch.manual_seed(0)
    for dtype in ("float32", "bfloat16"):
        for power in (20, 24, 28):
            x, y = (torch.rand(2, 2**power, device="cuda") * 2 - 1).to(getattr(torch, dtype))
            size = f"2^{power} `{dtype}`"
            reduction_rows(torch, cupy, x, y, size)
            if power >= 24:
                add_row(torch, x, y, size)
            if power == 28:
                distance_row(torch, x, y, size)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["cpu", "gpu"])
    only = parser.parse_args().only
    for device in truevec.devices():
        print(f"{device.id}: {device.name or device.reason}")
    print("\n| Work | truevec, us | Peer | Peer, us | Ratio | Target |\n|---|---|---|---|---|---|")
    if only != "gpu":
        cpu_rows()
    if importlib.util.find_spec("xsum"):
        xsum_rows(importlib.import_module("xsum"))
    if only != "cpu":
        gpu_rows()


if __name__ == "__main__":
    main()
