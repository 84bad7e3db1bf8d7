"""Judges the speed targets of matrix products and distances, and checks every result.

A row gives our median time in microseconds, the peer's, and our ratio to it over the limit. The
peer "normal" is truevec on normal data. Host work runs on one thread. A wrong result stops the
run; a missed target does not.
"""

import os

# Before the libraries start their threads.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import argparse
import importlib
import itertools
import re
import warnings
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

import truevec
from speed import wall_clock
from speed.gpu_clock import GpuClock
from speed.targets import CLIFF

Factors = tuple[Tensor, Tensor]


class Row(NamedTuple):
    name: str
    make: Callable[[], Factors]
    limit: float
    # Of the same shapes, if the peer is truevec on normal data.
    normal: Callable[[], Factors] | None = None


def dense(m: int, k: int, n: int, data: str = "normal", **where: Any) -> Factors:
    """An extent of 0 stands for a vector. For "points", b has one in each row."""
    a = torch.randn((m, k) if m else (k,), **where)
    b = torch.randn((n, k) if data == "points" else (k, n) if n else (k,), **where)
    if data == "whole numbers":
        return (a * 100).round(), (b * 100).round()
    if data == "one-hot rows":
        return (a == a.amax(1, keepdim=True)).to(a.dtype), b
    if data == "half zeros":
        return a.relu(), b.relu()
    if data == "orthogonal":
        q = torch.linalg.qr(a).Q.contiguous()
        return q, q.T
    return a, b


def sparse(kind: str, rows: int, n: int, **where: Any) -> Factors:
    """A seven-point stencil, or a graph whose degrees follow a power law."""
    device = where["device"]
    if kind == "stencil":
        side = round(rows ** (1 / 3))
        steps = torch.tensor([-side * side, -side, -1, 0, 1, side, side * side], device=device)
        columns = ((torch.arange(rows, device=device)[:, None] + steps) % rows).flatten()
        lengths = torch.full((rows,), 7, device=device)
    else:
        lengths = (4 * torch.rand(rows, device=device) ** -0.75).clamp(max=rows // 8).long()
        columns = torch.randint(rows, (int(lengths.sum()),), device=device)
    offsets = torch.cat([lengths.new_zeros(1), lengths.cumsum(0)])
    values = torch.randn(len(columns), **where)
    a = torch.sparse_csr_tensor(offsets.int(), columns.int(), values, (rows, rows))
    return a, torch.randn((rows, n) if n else (rows,), **where)


def rows_for(device: str, dtype: torch.dtype, between: bool) -> Iterator[Row]:
    where, single = {"device": device, "dtype": dtype}, dtype == torch.float32

    def product(m: int, k: int, n: int, limit: float, data: str = "normal") -> Row:
        normal = None if data in ("normal", "points") else partial(dense, m, k, n, **where)
        name = f"{'cdist' if data == 'points' else 'matmul'} {m or 1} x {k} x {n or 1} {data}"
        return Row(name, partial(dense, m, k, n, data, **where), limit, normal)

    def by_rows(kind: str, rows: int, n: int, limit: float) -> Row:
        name = f"sparse {kind} {rows} x {n or 1}"
        return Row(name, partial(sparse, kind, rows, n, **where), limit)

    if between:
        sides = (3, 12, 50, 130, 700, 3001, 70_000)
        for m, k, n in itertools.product(sides, sides[1:-1], sides):
            if m >= n and 2**23 < m * k * n < 2**35 and m * n < 2**28:
                yield product(m, k, n, CLIFF if single else 8 * CLIFF)
        yield from (product(side, 20_000, side, CLIFF) for side in sides[1:4] if single)
        for kind, n in itertools.product(("stencil", "graph"), (2, 5, 12, 33, 200)):
            yield by_rows(kind, 2**17, n, CLIFF)
        return
    if device == "cpu":
        yield from [product(1024, 1024, 1024, 3.5)] if single else []
        yield from (by_rows(kind, 2**18, 0, 2) for kind in ("stencil", "graph"))
        return
    yield from (product(16384, 16384, 0, 1.05), product(0, 16384, 16384, 1.05))
    for kind in ("stencil", "graph"):
        yield from (by_rows(kind, 2**21, 0, 1.15), by_rows(kind, 2**18, 64, 1.3))
    for shape in ((2048, 2048, 2048), (4096, 4096, 4096), (8192, 768, 8192)):
        yield product(*shape, 1.3 if single else 8)
    if single:
        yield from (product(1024, 1024, 1024, 1.6), product(16, 4096, 4096, 1.5))
        for data in ("whole numbers", "one-hot rows", "half zeros", "orthogonal"):
            yield product(2048, 2048, 2048, 10 if data == "orthogonal" else 1.5, data)
        yield from (product(*shape, 1.3, "points") for shape in ((4096,) * 3, (8192, 768, 8192)))


def validate(name: str, a: Tensor, b: Tensor, out: Tensor) -> None:
    """Some outputs, against sums of fractions: no neighbour may be nearer to the true value."""
    distances = name.startswith("cdist")
    columns = b if distances else b.reshape(len(b), -1).T
    result = out.reshape(-1, len(columns))
    for i, j in np.random.default_rng(0).integers(result.shape, size=(12, 2)).tolist():
        if a.layout == torch.strided:
            x, y = a.reshape(len(result), -1)[i], columns[j]
        else:
            own = slice(*a.crow_indices()[i : i + 2].tolist())
            x, y = a.values()[own], columns[j][a.col_indices()[own]]
        pairs = zip(map(Fraction, x.tolist()), map(Fraction, y.tolist()), strict=True)
        exact = sum((p - q) ** 2 if distances else p * q for p, q in pairs)
        ours = result[i, j].cpu().numpy()
        ends = np.nextafter(ours, np.array([-np.inf, np.inf], ours.dtype)).tolist()
        low, high = ((Fraction(ours.item()) + Fraction(end)) / 2 for end in ends)
        if not (low**2 <= exact <= high**2 if distances else low <= exact <= high):
            raise SystemExit(f"{name}: truevec's output ({i}, {j}) is wrong")


def peer_of(row: Row, a: Tensor, b: Tensor, out: Tensor) -> tuple[str, wall_clock.Call]:
    if row.normal:
        return "normal", partial(truevec.matmul, *row.normal(), out=out)
    if row.name.startswith("cdist"):
        return "torch.cdist", partial(torch.cdist, a, b, compute_mode="use_mm_for_euclid_dist")
    if a.layout == torch.strided and a.is_cuda:
        return "cuBLAS", partial(torch.matmul, a, b)
    if a.layout == torch.strided:
        return "OpenBLAS", partial(np.matmul, a.numpy(), b.numpy(), out=out.numpy())
    if a.is_cuda:
        return "cuSPARSE", partial(torch.mv if b.ndim == 1 else torch.mm, a, b, out=out)
    parts = tuple(part.numpy() for part in (a.values(), a.col_indices(), a.crow_indices()))
    matrix = importlib.import_module("scipy.sparse").csr_array(parts, shape=tuple(a.shape))
    return "SciPy", partial(matrix.dot, b.numpy())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cuda", "cpu"])
    parser.add_argument("--only", type=re.compile, default="", help="rows whose name matches")
    parser.add_argument("--between", action="store_true", help="shapes between the named ones")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "Sparse")
    torch.backends.cuda.matmul.allow_tf32 = False
    race = GpuClock().race if options.device == "cuda" else wall_clock.race
    for dtype in (torch.float32, torch.float64):
        for row in rows_for(options.device, dtype, options.between):
            name = f"{row.name} {str(dtype).removeprefix('torch.')}"
            if not options.only.search(name):
                continue
            torch.manual_seed(0)
            a, b = row.make()
            ours: Any = truevec.cdist if "cdist" in name else partial(truevec.matmul, check=False)
            out = ours(a, b)
            peer, theirs = peer_of(row, a, b, torch.empty_like(out))
            theirs()
            our_time, their_time = race([partial(ours, a, b, out=out.fill_(0)), theirs])
            validate(name, a, b, out)
            ratio = our_time / their_time
            print(
                f"{name:52} {our_time * 1e6:9.1f}  {peer:11} {their_time * 1e6:9.1f}  "
                f"{ratio:5.2f}/{row.limit:<4} {'met' if ratio <= row.limit else 'MISSED'}",
                flush=True,
            )


if __name__ == "__main__":
    main()
