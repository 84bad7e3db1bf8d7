"""Task graphs for work down the rows of Dask arrays: keys, segments, windows and running sums.

The axes after the first keep their chunks, and each column of chunks gets the same tasks.
"""

import bisect
import functools
import itertools
import math
from collections.abc import Callable
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.highlevelgraph import HighLevelGraph

from truevec._held_groups import HeldGroups, merge, renumber
from truevec._request import Request

FAN_IN = 4
WINDOW_CHUNKS = 16
"""A task may hold this many times Dask's `array.chunk-size` for its windows."""

Key = tuple[Any, ...]


class Graph:
    """Keys are given here without their place among the later axes."""

    def __init__(self, request: Request, inputs: list[Any], keys: Any) -> None:
        self.inputs, self.keys = inputs, keys
        self.x = inputs[0]
        self.starts = [0, *itertools.accumulate(self.x.chunks[0])]
        self.chunks = range(self.x.numblocks[0])
        self.name = f"truevec-{request.name}-{dask.base.tokenize(request, inputs, keys)}"
        self.columns = list(itertools.product(*map(range, self.x.numblocks[1:])))
        self.tasks: dict[Key, Any] = {}
        self.count = itertools.count()

    def add(self, work: Callable[..., Any], reads: list[Key], key: Key | None = None) -> Key:
        """`work` gets a list of what it reads."""
        key = key or (f"part-{self.name}", next(self.count))
        for column in self.columns:
            own = [read if self.is_of_keys(read) else read + column for read in reads]
            self.tasks[key + column] = (work, own)
        return key

    def is_of_keys(self, key: Key) -> bool:
        return self.keys is not None and key[0] == self.keys.name and self.x.ndim > 1

    def data(self, chunk: int) -> list[Key]:
        """The inputs, and then the keys."""
        return [(array.name, chunk) for array in self.arrays()]

    def arrays(self) -> list[Any]:
        return self.inputs + ([] if self.keys is None else [self.keys])

    def result(self, rows: list[int], dtype: Any) -> Any:
        graph = HighLevelGraph.from_collections(self.name, self.tasks, self.arrays())
        meta = np.empty((0,) * self.x.ndim, dtype)
        return da.Array(graph, self.name, (tuple(rows), *self.x.chunks[1:]), meta=meta)


def within(request: Request, graph: Graph, chunk: int) -> tuple[Request, int]:
    """With the offsets of only the segments that meet the chunk; and the first of those."""
    if request.offsets is None:
        return request, 0
    start, end = graph.starts[chunk : chunk + 2]
    first = max(int(np.searchsorted(request.offsets, start, "right")) - 1, 0)
    last = max(int(np.searchsorted(request.offsets, end)), first)
    offsets = np.clip(request.offsets[first : last + 1] - start, 0, end - start)
    return request._replace(offsets=offsets), first


def held_by(request: Request, first: int, arrays: list[Any]) -> tuple[Any, Request, list[Any]]:
    """The groups of a chunk, a request for only those, and its inputs."""
    if request.offsets is not None:
        return first + np.arange(len(request.offsets) - 1), request, arrays
    groups, keys = renumber(arrays[-1], request.groups)
    return groups, request._replace(by=keys, groups=len(groups)), arrays[:-1]


def collect(request: Request, first: int, row: int, arrays: list[Any]) -> HeldGroups:
    groups, request, arrays = held_by(request, first, arrays)
    return HeldGroups(groups, request.collect(arrays[0], (*arrays, None)[1], row))


def finish(request: Request, first: int, last: int, parts: list[HeldGroups]) -> Any:
    state = merge(first, last, parts).spread(np.arange(first, last))
    return state.finish(request.name, request.dtype, float(request.correction))


def spans_of(request: Request, graph: Graph, known_keys: Any, groups: int) -> tuple[Any, Any]:
    """For each chunk, the least group that it may hold, and one past the greatest."""
    spans = []
    for chunk in graph.chunks:
        if request.offsets is not None:
            own, first = within(request, graph, chunk)
            span = first, first + len(own.offsets) - 1
        elif known_keys is None:
            span = 0, groups
        else:
            keys = known_keys[graph.starts[chunk] : graph.starts[chunk + 1]]
            keys = keys[keys >= 0]
            span = (int(keys.min()), int(keys.max()) + 1) if len(keys) else (0, 0)
        spans.append(span if span[0] < span[1] else (groups, 0))
    least, past = np.array(spans).T
    return least, past


def still_open(least: Any) -> Any:
    """For each chunk, the least group that it or a later one may hold."""
    return np.minimum.accumulate(least[::-1])[::-1]


def reduce_groups(request: Request, graph: Graph, known_keys: Any, groups: int, dtype: Any) -> Any:
    """A chunk of the result has the groups that end in one chunk of the input, and is a tree over
    the chunks that hold them."""
    least, past = spans_of(request, graph, known_keys, groups)
    parts = [
        graph.add(
            functools.partial(collect, *within(request, graph, chunk), graph.starts[chunk]),
            graph.data(chunk),
        )
        for chunk in graph.chunks
    ]
    cuts = [0, *sorted({*still_open(least).tolist()} - {0, groups}), groups]
    rounding = Request(request.name, dtype=request.dtype, correction=request.correction)
    for number, (first, last) in enumerate(itertools.pairwise(cuts)):
        level = [parts[chunk] for chunk in np.flatnonzero((least < last) & (past > first))]
        while len(level) > FAN_IN:
            level = [
                graph.add(functools.partial(merge, first, last), level[at : at + FAN_IN])
                for at in range(0, len(level), FAN_IN)
            ]
        work = functools.partial(finish, rounding, first, last)
        graph.add(work, level or parts[:1], (graph.name, number))
    return graph.result(np.diff(cuts).tolist(), dtype)


def run_windows(request: Request, inputs: int, row: int, rows: slice, arrays: list[Any]) -> Any:
    """The chunks begin at `row`, and the windows count from the start of `rows` among them."""
    joined = []
    for number in range(inputs):
        own = arrays[number::inputs]
        pieces = [own[0][rows.start :], *own[1:]]
        joined.append((np.concatenate(pieces) if own[1:] else pieces[0])[: rows.stop - rows.start])
    result = request.run(*joined)
    if request.name.startswith("arg"):
        result[result >= 0] += row + rows.start
    return result


def windows_ending_in(window: Any, start: int, end: int) -> tuple[Any, int, int, int]:
    """Those windows, how many they are, and the rows that they span. They count from the first."""
    if not isinstance(window, tuple):
        first = max(start - window + 1, 0)
        return window, max(end - first - window + 1, 0), first, end
    taken = slice(*np.searchsorted(window[1], [start or -1, end or -1], "right"))
    begins, ends = window[0][taken], window[1][taken]
    first, last = (int(begins[0]), int(ends[-1])) if len(ends) else (0, 0)
    return (begins - first, ends - first), len(ends), first, last


def reduce_windows(request: Request, graph: Graph, dtype: Any) -> Any:
    """A chunk of the result has the windows that end in one chunk of the input."""
    limit = WINDOW_CHUNKS * dask.utils.parse_bytes(dask.config.get("array.chunk-size"))
    row_bytes = sum(a.itemsize * math.prod(a.chunksize[1:]) for a in graph.inputs)
    counts: list[int] = []
    for chunk in graph.chunks:
        start, end = graph.starts[chunk : chunk + 2]
        window, count, first, last = windows_ending_in(request.window, start, end)
        if count == 0:
            continue
        if (start - first) * row_bytes > limit:
            raise ValueError(
                f"a window of x spans {dask.utils.format_bytes((start - first) * row_bytes)}, "
                "which one task would load; give its other axes smaller chunks, or raise "
                "Dask's array.chunk-size"
            )
        earliest = min(bisect.bisect_right(graph.starts, first) - 1, chunk)
        row = graph.starts[earliest]
        work = functools.partial(
            run_windows,
            request._replace(window=window),
            len(graph.inputs),
            row,
            slice(first - row, last - row),
        )
        reads = [key for each in range(earliest, chunk + 1) for key in graph.data(each)]
        graph.add(work, reads, (graph.name, len(counts)))
        counts.append(count)
    if counts:
        return graph.result(counts, dtype)
    # Without rows, every window is empty.
    no_rows = [np.zeros((0, *graph.x.shape[1:]), array.dtype) for array in graph.inputs]
    return da.from_array(request.run(*no_rows))


def carry_on(request: Request, first: int, open_from: int, arrays: list[Any]) -> Any:
    """The sums up to the end of a chunk, of the groups that a later chunk may hold."""
    before, *arrays = arrays
    if not request.by_rows:
        total = request.collect(arrays[0])
        return total if before is None else before + total
    parts = [collect(request, first, 0, arrays), *([] if before is None else [before])]
    return merge(open_from, 2**63 - 1, parts)


def run_sums(request: Request, first: int, arrays: list[Any]) -> Any:
    before, *arrays = arrays
    if request.by_rows:
        groups, request, arrays = held_by(request, first, arrays)
        before = None if before is None else before.spread(groups)
    return request._replace(groups=None).run(arrays[0], start=before)


def cumsum(request: Request, graph: Graph, known_keys: Any, dtype: Any) -> Any:
    """Each chunk starts from the exact sums of the chunks before it."""
    open_from = np.zeros(len(graph.chunks), np.int64)
    if request.by_rows:
        open_from = still_open(spans_of(request, graph, known_keys, 2**63 - 1)[0])
    before = graph.add(nothing, [])
    for chunk in graph.chunks:
        own, first = within(request, graph, chunk)
        reads = [before, *graph.data(chunk)]
        graph.add(functools.partial(run_sums, own, first), reads, (graph.name, chunk))
        if chunk + 1 < len(graph.chunks):
            total = own._replace(name="sum", dtype=None)
            before = graph.add(
                functools.partial(carry_on, total, first, int(open_from[chunk + 1])), reads
            )
    return graph.result(graph.x.chunks[0], dtype)


def nothing(_: list[Any]) -> None:
    """The sums before the first chunk."""
