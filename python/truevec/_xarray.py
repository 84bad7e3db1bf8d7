"""Reductions of xarray's objects, by the names of their dimensions, with their labels kept."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from truevec._arguments import to_axes
from truevec._labels import check_unlabelled
from truevec._request import Reduce, Request

LABELLED = (xr.DataArray, xr.Dataset)


class Groups:
    """The keys of `by`, numbered in sorted order. A missing key leaves its row out."""

    def __init__(self, by: Any, x: Any, dim: Any) -> None:
        if isinstance(by, str):
            by = x[by]
        elif not isinstance(by, xr.DataArray):
            check_unlabelled(by, "by")
            first = dim if dim is not None else next(iter(x.dims), None)
            by = xr.DataArray(np.asarray(by), dims=first, name="group")
        if by.ndim != 1 or by.dims[0] not in x.dims:
            raise ValueError(f"by has dimensions {by.dims}, but must have one of {tuple(x.dims)}")
        xr.align(x, by, join="exact", copy=False)
        self.dim = by.dims[0]
        self.name = "group" if by.name is None else by.name
        self.keys, self.labels = pd.factorize(
            by.to_index() if self.dim == by.name else by.to_numpy(), sort=True
        )
        if dim is not None and to_names(dim, x) != [self.dim]:
            raise ValueError(f"by runs along {self.dim!r}, so dim= can name no other")


def to_names(dim: Any, x: Any) -> list[Hashable]:
    names = list(
        x.dims if dim is ... else [dim] if isinstance(dim, str) or not np.iterable(dim) else dim
    )
    for name in names:
        if name not in x.dims:
            raise ValueError(f"x has no dimension {name!r}; it has {tuple(x.dims)}")
    return names


def paired(x: Any, y: Any) -> tuple[Any, Any]:
    """Broadcast by name. A plain array meets the last dimensions of the other."""
    if isinstance(x, LABELLED) and isinstance(y, LABELLED):
        x, y = xr.broadcast(*xr.align(x, y, join="exact", copy=False))
        return x, y.transpose(*x.dims)
    labelled, plain = (x, y) if isinstance(x, LABELLED) else (y, x)
    check_unlabelled(plain, "y" if plain is y else "x")
    if np.broadcast_shapes(labelled.shape, np.shape(plain)) != labelled.shape:
        raise ValueError(
            f"the shape {np.shape(plain)} does not broadcast to the labelled {labelled.shape}"
        )
    return x, y


def data_of(x: Any) -> Any:
    return x.data if isinstance(x, xr.DataArray) else x


def reduce_array(
    request: Request, x: Any, y: Any, dims: list[Hashable], groups: Groups | None, run: Reduce
) -> Any:
    if y is not None:
        x, y = paired(x, y)
    like = x if isinstance(x, xr.DataArray) else y
    coords = {name: c for name, c in like.coords.items() if not set(c.dims) & set(dims)}
    axes = like.get_axis_num(dims)
    if not request.by_rows:
        # With keepdims, even one result is an array of the right dtype.
        result = run(request._replace(axis=axes, keepdims=True), data_of(x), data_of(y))
        kept = xr.DataArray(
            np.asarray(result) if like.ndim == 0 else result, coords, like.dims, like.name
        )
        return kept if request.keepdims else kept.squeeze(dims)

    inputs = [
        None if a is None else np.moveaxis(np.broadcast_to(data_of(a), like.shape), axes[0], 0)
        for a in (x, y)
    ]
    names = list(like.dims)
    request = request._replace(axis=None)
    if groups is not None:
        request = request._replace(by=groups.keys, groups=len(groups.labels))
        names[axes[0]] = groups.name
        coords[groups.name] = groups.labels
    return xr.DataArray(np.moveaxis(run(request, *inputs), 0, axes[0]), coords, names, like.name)


def reduce(request: Request, x: Any, y: Any, dim: Any, run: Reduce) -> Any:
    request.refuse("a labelled array", "out", "groups")
    if isinstance(x, xr.Variable) or isinstance(y, xr.Variable):
        arrays = [xr.DataArray(a) if isinstance(a, xr.Variable) else a for a in (x, y)]
        return reduce(request, arrays[0], arrays[1], dim, run).variable
    is_dataset = isinstance(x, xr.Dataset)
    if isinstance(y, xr.Dataset) and not (is_dataset and set(x.data_vars) == set(y.data_vars)):
        raise ValueError("y is a Dataset, so x must be one with the same variables")
    like = (
        x if is_dataset or y is None else next(a for a in paired(x, y) if isinstance(a, LABELLED))
    )

    if request.axis is not None:
        if dim is not None or is_dataset:
            raise TypeError("pass dim= alone: axis= goes neither with it nor with a Dataset")
        Request("sum", request.axis).run(np.zeros((1,) * like.ndim))  # Checks the axes.
        dim = [like.dims[axis] for axis in to_axes(request.axis)]
    groups = None if request.by is None else Groups(request.by, like, dim)
    dims = [groups.dim] if groups else to_names(... if dim is None else dim, like)
    if request.offsets is not None and len(dims) != 1:
        raise ValueError("offsets= runs along one dimension; name it with dim=")
    if not is_dataset:
        return reduce_array(request, x, y, dims, groups, run)

    def reduce_variable(array: Any) -> Any:
        own = [name for name in dims if name in array.dims]
        other = y[array.name] if isinstance(y, xr.Dataset) else y
        return reduce_array(request, array, other, own, groups, run) if own else array

    return xr.Dataset({name: reduce_variable(array) for name, array in x.data_vars.items()})
