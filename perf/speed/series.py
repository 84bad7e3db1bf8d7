"""Windows, running sums by keys and the statistics of pairs, on plain arrays, and their peers."""

import importlib
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import torch
from torch import Tensor

import truevec
from speed.contenders import Contender, Entrants
from speed.exact import exact_sum, rounded
from speed.work import Series

SAMPLES = 6
# A result on the GPU is also compared with the processor's, on so many first outputs.
COMPARED = 2**18


def made(case: Series) -> tuple[Tensor, Tensor, Tensor]:
    """Two vectors, of which the second is positive, and keys."""
    torch.manual_seed(0)
    x, y = torch.randn(2, case.rows, dtype=getattr(torch, case.dtype), device=case.device)
    if case.data == "cancelling":
        # Any ten rows in a line add up to the small ones among them.
        large = torch.tensor([2.0**100, 2.0**40, -(2.0**100), -(2.0**40)]).to(x)
        x.view(-1, 10)[:, :4] = large * 1.1
    keys = torch.randint(max(case.groups, 1), (case.rows if case.groups else 0,), device=x.device)
    return x, y.abs_(), keys


def exactly(op: str, x: Tensor, y: Tensor) -> float:
    n = len(x)

    def centred(a: Tensor, b: Tensor) -> Fraction:
        return n * exact_sum(a, b) - exact_sum(a) * exact_sum(b)

    if op == "max":
        return float(x.max())
    if op == "corr":
        both = centred(x, y)
        return rounded(both * abs(both) / centred(x, x) / centred(y, y), x.dtype, root=True)
    if op in ("var", "cov"):
        value = centred(x, x) / n**2 if op == "var" else centred(x, y) / (n * (n - 1))
    elif op == "weighted mean":
        value = exact_sum(x, y) / exact_sum(y)
    else:
        value = exact_sum(x) / (n if op == "mean" else 1)
    return rounded(value, x.dtype)


def call(case: Series, x: Tensor, y: Tensor, keys: Tensor) -> Any:
    """Lacks only `out`."""
    if case.op == "weighted mean":
        return partial(truevec.mean, x, weights=y)
    if case.op == "cumsum":
        return partial(truevec.cumsum, x, by=keys, check=False)
    inputs = (x, y) if case.op in ("cov", "corr") else (x,)
    return partial(getattr(truevec, case.op), *inputs, window=case.window or None)


def ours(case: Series) -> Contender:
    x, y, keys = made(case)
    outputs = case.rows - case.window + 1 if case.window else len(keys) or 1
    out = x.new_empty(outputs)
    # On the processor the peer makes a new array, and so must we.
    run = partial(call(case, x, y, keys), out=out if x.is_cuda or outputs == 1 else None)

    def rows_of(output: int) -> Any:
        if case.groups:
            return torch.nonzero(keys[: output + 1] == keys[output])[:, 0]
        return slice(output, output + (case.window or case.rows))

    def check() -> str:
        result = run()
        for output in {0, outputs - 1, *torch.randint(outputs, (SAMPLES,)).tolist()}:
            rows = rows_of(output)
            if float(result[output]) != exactly(case.op, x[rows], y[rows]):
                return f"output {output} is wrong"
        if x.is_cuda and outputs > 1:
            first = call(case, *(each[: COMPARED + case.window].cpu() for each in (x, y, keys)))()
            if not torch.equal(first, result[: len(first)].cpu()):
                return "it differs from the processor's"
        return ""

    return Contender(run, check)


def by_pandas(case: Series) -> Contender:
    x, _, keys = made(case)
    column = importlib.import_module("pandas").Series(x.numpy())
    if case.groups:
        return Contender(lambda: column.groupby(keys.numpy(), sort=False).cumsum())
    return Contender(lambda: getattr(column.rolling(case.window), case.op)())


def entrants(case: Series) -> Entrants:
    """The peer "fewer rows" is ours on a tenth of them, and so for the groups and the window."""
    tenths = {"fewer rows": "rows", "fewer groups": "groups", "shorter window": "window"}

    def enter(name: str) -> Contender:
        if name == "copy":
            x = made(case)[0]
            return Contender(partial(torch.empty_like(x).copy_, x))
        if name == "dot":
            x, y, _ = made(case)
            return Contender(partial(truevec.dot, x, y, out=x.new_empty(1)))
        if name in tenths:
            return ours(replace(case, **{tenths[name]: getattr(case, tenths[name]) // 10}))
        return by_pandas(case) if name == "pandas" else ours(case)

    return enter
