"""Reductions of an array whose first axis is split over the ranks of an mpi4py communicator.

Every rank calls the same function on its own piece, which may be empty, and gets the bits that one
process gets on the whole array. The arguments are those of the function of that name in `truevec`.
Keys, offsets and the bounds of windows describe a rank's own rows, while windows of one length run
on through the ranks. Axes that leave the first one give each rank its own rows of the result. If a
call fails on any rank, all raise the error of the lowest such rank.
"""

import builtins
import itertools
import operator
from collections.abc import Callable
from typing import Any, SupportsIndex

import numpy as np
from mpi4py import MPI

from truevec import _core
from truevec._accumulator import Accumulator
from truevec._arguments import to_correction
from truevec._partial import Partial
from truevec._request import Axis, Request
from truevec._routes import check_weights

__all__ = [
    "all_reduce",
    "argmax",
    "argmin",
    "corr",
    "cov",
    "distance",
    "dot",
    "max",
    "mean",
    "min",
    "norm",
    "squared_distance",
    "std",
    "sum",
    "var",
]


class _Ranks:
    """The collectives that the compiled module asks for. Before the first, the ranks meet, so
    that one which has already failed can tell the others."""

    def __init__(self, comm: Any) -> None:
        if not isinstance(comm, MPI.Comm):
            raise TypeError(f"comm is a {type(comm).__name__}, not an mpi4py communicator")
        if comm == MPI.COMM_NULL or comm.Is_inter():
            raise ValueError("comm is MPI.COMM_NULL or an intercommunicator")
        self.comm, self.rank, self.size = comm, comm.rank, comm.size
        self.met = False

    def __enter__(self) -> "_Ranks":
        return self

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        if isinstance(error, Exception):
            self.meet(error)

    def meet(self, error: Exception | None = None) -> None:
        if self.met:
            return
        self.met = True
        failed = np.array([self.size if error is None else self.rank])
        self.comm.Allreduce(MPI.IN_PLACE, failed, MPI.MIN)
        if failed[0] < self.size:
            # Every rank has the built-in classes, and can make them of a message.
            known = [TypeError, ValueError, IndexError, OverflowError, MemoryError]
            kind = next((kind for kind in known if isinstance(error, kind)), RuntimeError)
            kind, message = self.comm.bcast((kind, str(error)), int(failed[0]))
            raise kind(f"rank {failed[0]}: {message}")

    def combine(self, words: Any, greatest: bool) -> None:
        self.meet()
        self.comm.Allreduce(MPI.IN_PLACE, [words, MPI.INT64_T], MPI.MAX if greatest else MPI.SUM)

    def all_to_all(self, whole: Any, counts: list[int], copies: Any) -> None:
        mine = [counts[self.rank]] * self.size
        self.comm.Alltoallv([whole, counts, MPI.BYTE], [copies, mine, MPI.BYTE])

    def all_gather(self, mine: Any, counts: list[int], whole: Any) -> None:
        self.comm.Allgatherv([mine, MPI.BYTE], [whole, counts, MPI.BYTE])


def _own_bounds(ranks: _Ranks, rows: int, length: int) -> tuple[Any, Any]:
    """This rank's rows of each window of the whole array."""
    if length < 1:
        raise ValueError(f"a window has at least one row, not {length}")
    counts = np.zeros(ranks.size, np.int64)
    counts[ranks.rank] = rows
    ranks.combine(counts, True)
    bounds = np.clip(np.arange(counts.sum() + 1) - counts[: ranks.rank].sum(), 0, rows)
    return bounds[:-length], bounds[length:]


def _reduce(name: str, x: Any, y: Any, comm: Any, axis: Axis, options: dict[str, Any]) -> Any:
    if (
        options.get("by") is not None
        and options.get("groups") is None
        and options.get("out") is None
    ):
        with _Ranks(comm) as ranks:
            keys = options["by"]
            groups = np.array(
                [builtins.max(Request("max").run(keys) + 1, 0) if len(keys) else 0], np.int64
            )
            ranks.combine(groups, True)
        options["groups"] = groups[0]
    if name == "mean" and (y := options.pop("weights", None)) is not None:
        name = "weighted_mean"
    if isinstance(length := options.get("window"), SupportsIndex):
        with _Ranks(comm) as ranks:
            shape = np.broadcast_shapes(np.shape(x), np.shape(y))
            options["window"] = _own_bounds(ranks, shape[0], operator.index(length))
    with _Ranks(comm) as ranks:
        if name == "cov":
            options["correction"] = options.pop("ddof", 1)
        if name in ("var", "stddev"):
            options["correction"] = to_correction(options.pop("ddof", 0), options.get("correction"))
        request = Request(name, axis, **options)
        check_weights(request, x, y)
        return request.run(x, y, ranks)


def _described(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"`truevec.{name}` of the pieces on all the ranks of `comm`."
    return function


def _of_one(name: str, operation: str | None = None) -> Callable[..., Any]:
    def function(x: Any, comm: Any, axis: Axis = None, **options: Any) -> Any:
        return _reduce(operation or name, x, None, comm, axis, options)

    return _described(function, name)


def _of_two(name: str) -> Callable[..., Any]:
    def function(x: Any, y: Any, comm: Any, axis: Axis = None, **options: Any) -> Any:
        return _reduce(name, x, y, comm, axis, options)

    return _described(function, name)


def norm(x: Any, comm: Any, *, axis: Axis = None, **options: Any) -> Any:
    """`truevec.norm` of the pieces on all the ranks of `comm`."""
    return _reduce("norm", x, None, comm, axis, options)


sum, mean, var = map(_of_one, ["sum", "mean", "var"])
std = _of_one("std", "stddev")
min, max, argmin, argmax = map(_of_one, ["min", "max", "argmin", "argmax"])
dot, squared_distance, distance = map(_of_two, ["dot", "squared_distance", "distance"])
cov, corr = map(_of_two, ["cov", "corr"])


def _add_accumulators(ranks: _Ranks, local: Any) -> list[Accumulator]:
    dtypes = {total.dtype if isinstance(total, Accumulator) else None for total in local}
    if len(dtypes) > 1:
        raise TypeError("the items must all be Accumulators, of one dtype")
    dtype = local[0].dtype
    states = _core.add_states(ranks, dtype, b"".join(total._state for total in local))
    totals = [Accumulator(dtype) for _ in local]
    for total, start in zip(totals, itertools.count(0, len(states) // len(local))):
        total._state[:] = states[start : start + len(total._state)]
    return totals


def all_reduce(local: Any, comm: Any, *, out: Any = None, backend: str | None = None) -> Any:
    """The exact sum of `local` over the ranks, as a new object of its kind.

    It is a Partial, an Accumulator, a list of Accumulators, or an array. Arrays are added element
    by element and rounded once to their dtype, into `out` if it is given; that may be `local`.
    """
    with _Ranks(comm) as ranks:
        many = isinstance(local, list | tuple) and any(isinstance(a, Accumulator) for a in local)
        if not many and not isinstance(local, Partial | Accumulator):
            return _core.add_arrays(ranks, local, out, backend)
        if out is not None:
            raise TypeError("out= is for arrays")
        if isinstance(local, Partial):
            return Partial(_core.add_partials(ranks, local._state))
        return _add_accumulators(ranks, local) if many else _add_accumulators(ranks, [local])[0]
