"""The objects of xarray's `groupby`, `resample`, `rolling` and `weighted`, and `by=`.

xarray has no public way to ask a GroupBy for its labels, so this file asks as its own methods do,
and the tests compare the results with those methods'.
"""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np
import xarray as xr

from truevec import _windows, _xarray
from truevec._arguments import naming, refuse_operation
from truevec._held_groups import renumber
from truevec._labels import check_unlabelled
from truevec._optional import base_names
from truevec._plain import check_kind, is_numeric
from truevec._request import Request
from truevec._routes import route
from truevec._widening import typed
from truevec._xarray import attrs_of, coords_without, paired, rows_first


class Groups:
    """Those that hold a row. xarray adds the others to a result, as NaN."""

    def __init__(self, grouped: Any) -> None:
        encoded = grouped.encoded
        if encoded.codes.chunks is not None:
            raise TypeError("the keys are held by Dask, and no labels are known yet; load them")
        self.grouped, self.coords = grouped, encoded.coords
        (self.dim,) = encoded.unique_coord.dims
        held, keys = renumber(encoded.codes.to_numpy(), None)
        self.keys = encoded.codes.variable.copy(data=keys.reshape(encoded.codes.shape))
        self.size = len(held)

    def reduce(self, request: Request, x: Any, y: Any, dims: list[Hashable]) -> Any:
        """With the groups as its first dimension, which has no labels yet."""
        x = x.expand_dims({d: n for d, n in self.keys.sizes.items() if d not in x.dims})
        dims = [*self.keys.dims, *(dim for dim in dims if dim not in self.keys.dims)]
        like, *inputs = paired(x, y)
        others = [dim for dim in like.dims if dim not in dims]
        attrs = attrs_of(request, like, y)
        keys = np.repeat(self.keys.data, math.prod(like.sizes[d] for d in dims[self.keys.ndim :]))
        inputs = [rows_first(a, like, dims) for a in inputs]
        if request.name == "cumsum":
            sums = route(request._replace(by=keys), *inputs)
            return xr.DataArray(sums, like.coords, [*dims, *others], like.name, attrs).transpose(
                *like.dims
            )
        if y is None and not is_numeric(x.dtype):
            result = extremes(request, inputs[0], keys)
        else:
            result = route(request._replace(by=keys, groups=self.size), *inputs)
        coords = coords_without(like, dims)
        return xr.DataArray(result, coords, [self.dim, *others], like.name, attrs)

    def label(self, result: Any) -> Any:
        grouped = self.grouped
        result = result.assign_coords(self.coords)
        if isinstance(result, xr.DataArray):
            result = grouped._restore_dim_order(result)
        else:
            result = result.unify_chunks()  # With the variables that each group repeats.
        if len(grouped.groupers) > 1:
            result = grouped._maybe_unstack(result)
        # The second is its name in xarray 2024.11.
        reindex = getattr(grouped, "_maybe_reindex", None) or grouped._maybe_restore_empty_groups
        result = reindex(result)
        return result.rename({self.dim: grouped._dim}) if is_resample(grouped) else result


def extremes(request: Request, rows: Any, keys: Any) -> Any:
    """xarray's own `min` or `max` of times or text."""
    by = xr.DataArray(keys, name="key")
    grouped = xr.DataArray(rows).groupby(by.where(by >= 0))
    return getattr(grouped, request.name)(skipna=request.skip_nan).transpose("key", ...).data


def is_resample(grouped: Any) -> bool:
    return "Resample" in base_names(type(grouped), "xarray")


def reduce_groups(request: Request, grouped: Any, y: Any, dim: Any) -> Any:
    groups = Groups(grouped)
    x, y = _xarray.with_variable(grouped._original_obj, y)
    dims = list(groups.keys.dims) if dim is None else _xarray.to_names(dim, x)
    if not set(groups.keys.dims) <= set(dims):
        raise ValueError(f"the groups run along {groups.keys.dims}, which dim= must include")
    if request.name == "cumsum" and len(dims) != 1:
        raise ValueError(f"cumsum runs along one dimension, not {tuple(dims)}")

    def work(array: Any, other: Any, own: list[Hashable]) -> Any:
        general = _xarray.of_any_dtype(
            lambda r, a, b: groups.reduce(r, a, b, own),
            lambda a: groups.reduce(request, a, None, own),
        )
        if set(own) & set(groups.keys.dims):
            return general(request, array, other)
        return _xarray.reduce(request, array, other, own)

    if isinstance(x, xr.DataArray):
        result = work(x, y, dims)
        return result if request.name == "cumsum" else groups.label(result)
    results = _xarray.each_variable(request, x, y, dims, work)
    if request.name == "cumsum":
        return _xarray.to_dataset(results, x.coords, attrs_of(request, x, y))
    for name, result in results.items():
        if groups.dim not in result.dims:
            results[name] = result.expand_dims({groups.dim: groups.size})
    results = {name: result for name, result in results.items() if name not in groups.coords}
    return groups.label(
        _xarray.to_dataset(results, coords_without(x, dims), attrs_of(request, x, y))
    )


def reduce_by(request: Request, x: Any, y: Any, dim: Any) -> Any:
    """`by` names a coordinate, or has a key for each place along one dimension."""
    request.refuse("a labelled array by keys", "out", "groups", "keepdims", "offsets", "window")
    if isinstance(x, xr.Variable):
        return reduce_by(request, xr.DataArray(x), y, dim).variable
    if not isinstance(x, _xarray.LABELLED):
        x = y.copy(data=np.broadcast_to(x, y.shape))
    dims = None if dim is None and request.axis is None else _xarray.dims_of(request, x, dim)
    by = x[request.by] if isinstance(request.by, str) else request.by
    if not isinstance(by, xr.DataArray):
        check_kind(by, "by")
        check_unlabelled(by, "by")
        by = xr.DataArray(np.asarray(by), dims=(dims or list(x.dims))[:1])
    if by.ndim != 1 or by.dims[0] not in x.dims:
        raise ValueError(f"by has dimensions {by.dims}, but must have one of {tuple(x.dims)}")
    if dims is not None and dims != list(by.dims):
        raise ValueError(f"by runs along {by.dims[0]!r}, so dim= can name no other")
    xr.align(x, by, join="exact", copy=False)
    grouped = x.groupby(by.compute().rename("group" if by.name is None else by.name))
    return reduce_groups(request._replace(by=None, axis=None), grouped, y, None)


def reduce_windows(request: Request, rolling: Any, y: Any) -> Any:
    if len(rolling.dim) != 1:
        raise TypeError("truevec offers no Rolling over several dimensions")
    (dim,), (length,), (center,) = rolling.dim, rolling.window, rolling.center
    x, y = _xarray.with_variable(rolling.obj, y)

    def work(array: Any, other: Any) -> Any:
        like, *inputs = paired(array, typed(other, "y", array))
        a, b = (rows_first(each, like, [dim]) for each in inputs)
        rolled = _windows.reduce_fixed(request, a, b, length, center, rolling.min_periods, route)
        result = np.moveaxis(rolled, 0, like.get_axis_num(dim))
        return xr.DataArray(
            result, like.coords, like.dims, like.name, attrs_of(request, like, other)
        )

    if isinstance(x, xr.DataArray):
        return work(x, y)
    results = dict(x.data_vars)
    for name, array in x.data_vars.items():
        if dim in array.dims:
            with naming(f"variable {name!r}"):
                results[name] = work(array, y[name] if isinstance(y, xr.Dataset) else y)
    return _xarray.to_dataset(results, x.coords, attrs_of(request, x, y))


def reduce_weighted(request: Request, weighted: Any, y: Any, dim: Any) -> Any:
    if request.name not in ("mean", "sum") or y is not None:
        refuse_operation(request.name, weighted)
    x = weighted.obj
    name = "dot" if request.name == "sum" else "weighted_mean"
    result = _xarray.reduce(
        request._replace(name=name), x, weighted.weights, ... if dim is None else dim
    )
    for made, given in [
        (result, x),
        *((result[k], x[k]) for k in getattr(result, "data_vars", ())),
    ]:
        made.attrs = dict(attrs_of(request, given, None) or {})
    return result


def reduce(request: Request, x: Any, y: Any, dim: Any) -> Any:
    names = base_names(type(x), "xarray")
    if "GroupBy" in names:
        return reduce_groups(request, x, y, dim)
    if "Weighted" in names:
        return reduce_weighted(request, x, y, dim)
    if "Rolling" not in names or request.name == "cumsum":
        refuse_operation(request.name, x)
    if dim is not None:
        raise TypeError("a Rolling has its dimension, and takes no dim=")
    return reduce_windows(request, x, y)
