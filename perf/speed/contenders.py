"""The ways to do a piece of work: truevec's, and its peers'."""

import importlib
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

import truevec
from speed import atomics
from speed.checks import Checker
from speed.wall_clock import Call
from speed.work import Work


@dataclass
class Contender:
    run: Call
    # Says what is wrong with the result.
    check: Callable[[], str] = str
    # The most bytes of the card that it uses, if a target asks.
    memory: Callable[[], int] = int


# Makes truevec's contender of the name "ours", and a peer's of its name.
Entrants = Callable[[str], Contender]


def _output(checker: Checker) -> Tensor:
    inputs, op = checker.inputs, checker.work.op
    if op == "index_add" and inputs.extra is not None:
        return inputs.extra.clone()
    return inputs.x.new_empty(inputs.grouping.shape, dtype=torch.int64 if op == "argmax" else None)


def _writing(checker: Checker, run: Call, out: Tensor, exact: bool = False) -> Contender:
    def check() -> str:
        if checker.work.op == "index_add":
            out.copy_(checker.inputs.extra)
        else:
            # Not NaN, which is the right result for some outputs.
            out.fill_(math.inf if out.is_floating_point() else -2)
        run()
        return checker.exact(out) if exact else checker.inexact(out)

    return Contender(run, check)


def _returning(checker: Checker, run: Call, exact: bool = False, read: Any = np.array) -> Contender:
    def check() -> str:
        result = torch.tensor(read(run()), dtype=checker.inputs.x.dtype)
        return checker.exact(result) if exact else checker.inexact(result)

    return Contender(run, check)


def _native(value: Any) -> Any:
    """Host arrays are passed as NumPy's."""
    return value.numpy() if isinstance(value, Tensor) and not value.is_cuda else value


def _operands(checker: Checker) -> list[Tensor]:
    inputs = checker.inputs
    return [array for array in (inputs.x, inputs.y, inputs.extra) if array is not None]


def _is_host_number(checker: Checker) -> bool:
    return checker.work.device == "cpu" and checker.inputs.grouping.shape == ()


def library(checker: Checker, backend: str | None = None) -> Contender:
    work, grouping, out = checker.work, checker.inputs.grouping, _output(checker)
    arrays, options = _operands(checker), dict(grouping.arguments)
    if work.op == "index_add":
        arrays, options = [out, options["by"], checker.inputs.x], {"check": False}
    elif not _is_host_number(checker):
        options["out"] = out
    if work.skip_nan:
        options["skip_nan"] = True
    if backend:
        options["backend"] = backend
    options = {name: _native(value) for name, value in options.items()}
    run = partial(getattr(truevec, work.op), *map(_native, arrays), **options)
    if _is_host_number(checker):
        return _returning(checker, run, exact=backend is None)
    return _writing(checker, run, out, exact=backend is None)


def _on_normal_data(checker: Checker) -> Contender:
    return library(Checker(replace(checker.work, data="normal", skip_nan=False)))


@cache
def _whole_sum(size: int, dtype: str, device: str) -> Contender:
    return library(Checker(Work("sum", (size,), dtype=dtype, device=device)))


def _limit(checker: Checker) -> Contender:
    """The sum of one vector of as many bytes as the work reads and writes."""
    arrays = [*_operands(checker), _output(checker), *checker.inputs.grouping.arguments.values()]
    size = sum(array.nbytes for array in arrays if isinstance(array, Tensor))
    return _whole_sum(size // checker.inputs.x.itemsize, checker.work.dtype, checker.work.device)


def _torch(checker: Checker) -> Contender:
    work, out = checker.work, _output(checker)
    if work.op == "copy":
        return _writing(checker, partial(out.copy_, checker.inputs.x), out)
    function = {
        "norm": torch.linalg.vector_norm,
        "min": torch.amin,
        "var": partial(torch.var, correction=0),
        "std": partial(torch.std, correction=0),
    }.get(work.op) or getattr(torch, work.op)
    options = {} if work.op == "add" else {"dim": work.axis}
    return _writing(checker, partial(function, *_operands(checker), **options, out=out), out)


def _index_add(checker: Checker) -> Contender:
    keys, out = checker.inputs.grouping.arguments["by"], _output(checker)
    return _writing(checker, partial(out.index_add_, 0, keys, checker.inputs.x), out)


def _atomics(checker: Checker) -> Contender:
    keys, out = checker.inputs.grouping.arguments["by"], _output(checker)
    return _writing(checker, atomics.sum_by_key(checker.inputs.x, keys, out), out)


def _numpy(checker: Checker) -> Contender:
    work, out = checker.work, _output(checker)
    name = "nan" + work.op if work.skip_nan else work.op
    function = getattr(np.linalg if name == "norm" else np, name)
    run = partial(function, *map(_native, _operands(checker)))
    if _is_host_number(checker):
        return _returning(checker, run)
    options = {} if work.op == "add" else {"axis": work.axis}
    return _writing(checker, partial(run, **options, out=out.numpy()), out)


def _pandas(checker: Checker) -> Contender:
    work, keys = checker.work, checker.inputs.grouping.arguments["by"].numpy()
    series = importlib.import_module("pandas").Series(checker.inputs.x.numpy())
    options = {"ddof": 0} if work.op == "var" else {}

    def with_empty_groups(result: Any) -> Any:
        empty = 0 if work.op == "sum" else math.nan
        return np.array(result.reindex(range(work.groups), fill_value=empty))

    return _returning(
        checker, lambda: getattr(series.groupby(keys), work.op)(**options), read=with_empty_groups
    )


GPU_PEERS = ("atomics", "cub")
PEERS: dict[str, Callable[[Checker], Contender]] = {
    "atomics": _atomics,
    "cub": partial(library, backend="cub"),
    "index_add_": _index_add,
    "limit": _limit,
    "normal": _on_normal_data,
    "numpy": _numpy,
    "ours": library,
    "pandas": _pandas,
    "torch": _torch,
}


def entrants(work: Work) -> Entrants:
    checker = Checker(work)
    return lambda name: PEERS[name](checker)
