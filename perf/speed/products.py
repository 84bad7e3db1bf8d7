"""Matrix products and distances, and their peers."""

import importlib
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

import truevec
from speed.contenders import Contender, Entrants
from speed.wall_clock import Call
from speed.work import Product

Factors = tuple[Tensor, Tensor]


def dense(m: int, k: int, n: int, data: str = "normal", **where: Any) -> Factors:
    """An extent of 0 stands for a vector. For points, b has one in each row."""
    a = torch.randn((m, k) if m else (k,), **where)
    b = torch.randn((n, k) if data.endswith("points") else (k, n) if n else (k,), **where)
    if data == "whole numbers":
        return (a * 100).round(), (b * 100).round()
    if data == "one-hot rows":
        return (a == a.amax(1, keepdim=True)).to(a.dtype), b
    if data == "half zeros":
        return a.relu(), b.relu()
    if data == "orthogonal":
        q = torch.linalg.qr(a).Q.contiguous()
        return q, q.T
    if data == "Gaussian kernel":
        points = 40 * torch.rand(m, 2, **where)
        kernel = (-torch.cdist(points, points).square() / 2).exp()
        return kernel, kernel
    if data == "softmax rows":
        return (20 * a).softmax(1), (20 * b).softmax(0)
    if data == "near 1e-120":
        return a * 1e-120, b * 1e-120
    if data == "a column of infinities":
        a[:, 5] = torch.inf
    if data == "far points":
        a[:, 0] = b[:, 0] = 1.7e9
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


def fault(distances: bool, a: Tensor, b: Tensor, out: Tensor) -> str:
    """Some outputs, against sums of fractions: no neighbour may be nearer to the true value."""
    columns = b if distances else b.reshape(len(b), -1).T
    result = out.reshape(-1, len(columns))
    for i, j in np.random.default_rng(0).integers(result.shape, size=(12, 2)).tolist():
        if a.layout == torch.strided:
            x, y = a.reshape(len(result), -1)[i], columns[j]
        else:
            own = slice(*a.crow_indices()[i : i + 2].tolist())
            x, y = a.values()[own], columns[j][a.col_indices()[own]]
        if not x.isfinite().all():
            if result[i, j] != (x * y).sum():
                return f"output ({i}, {j}) is not its infinity"
            continue
        pairs = zip(map(Fraction, x.tolist()), map(Fraction, y.tolist()), strict=True)
        exact = sum((p - q) ** 2 if distances else p * q for p, q in pairs)
        ours = result[i, j].cpu()
        ends = ours.nextafter(ours.new_tensor([-torch.inf, torch.inf])).tolist()
        low, high = ((Fraction(ours.item()) + Fraction(end)) / 2 for end in ends)
        if not (low**2 <= exact <= high**2 if distances else low <= exact <= high):
            return f"output ({i}, {j}) is wrong"
    return ""


def for_scipy(a: Tensor) -> Any:
    parts = tuple(part.numpy() for part in (a.values(), a.col_indices(), a.crow_indices()))
    return importlib.import_module("scipy.sparse").csr_array(parts, shape=tuple(a.shape))


def by_columns(a: Tensor, b: Tensor) -> Entrants:
    matrix, x, out = for_scipy(a).tocsc(), b.numpy(), b.new_zeros(len(a))
    ours = Contender(
        partial(truevec.matmul, matrix, x, out=out.numpy()), partial(fault, False, a, b, out)
    )
    return lambda name: ours if name == "ours" else Contender(partial(matrix.dot, x))


def peer(name: str, a: Tensor, b: Tensor, out: Tensor) -> Call:
    if name == "SciPy cdist":
        return partial(
            importlib.import_module("scipy.spatial.distance").cdist, a.numpy(), b.numpy()
        )
    if name == "SciPy":
        return partial(for_scipy(a).dot, b.numpy())
    if name == "OpenBLAS":
        return partial(np.matmul, a.numpy(), b.numpy(), out=out.numpy())
    return {
        "torch.cdist": partial(torch.cdist, a, b, compute_mode="use_mm_for_euclid_dist"),
        "cuBLAS": partial(torch.matmul, a, b),
        "cuSPARSE": partial(torch.mv if b.ndim == 1 else torch.mm, a, b, out=out),
    }[name]


def entrants(product: Product) -> Entrants:
    torch.manual_seed(0)
    torch.backends.cuda.matmul.allow_tf32 = False
    where = {"device": product.device, "dtype": getattr(torch, product.dtype)}
    if product.sparse:
        a, b = sparse(product.sparse, product.m, product.n, **where)
        if product.turned:
            return by_columns(a, b)
    else:
        a, b = dense(product.m, product.k, product.n, product.data, **where)
    a, b = (
        x.mT.contiguous().mT if name in product.turned else x for name, x in (("a", a), ("b", b))
    )
    distances = product.is_distance
    ours: Any = truevec.cdist if distances else partial(truevec.matmul, check=False)
    out = ours(a, b, dtype=b.dtype).fill_(0)

    def enter(name: str) -> Contender:
        if name == "ours":
            return Contender(partial(ours, a, b, out=out), partial(fault, distances, a, b, out))
        if name == "normal":
            return entrants(replace(product, data="points" if distances else "normal"))("ours")
        return Contender(peer(name, a, b, torch.empty_like(out)))

    return enter
