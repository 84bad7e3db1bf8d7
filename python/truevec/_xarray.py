"""Reductions and running sums of xarray's arrays, by the names of their dimensions."""

import math
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import xarray as xr

from truevec._arguments import naming, to_axes
from truevec._labels import check_unlabelled
from truevec._nulls import as_reals, count
from truevec._plain import is_numeric, to_numpy
from truevec._request import Request
from truevec._routes import route
from truevec._widening import is_number

LABELLED = (xr.DataArray, xr.Dataset)
# What these make of one element is that element.
KEEP_ONE = ("sum", "mean", "min", "max", "cumsum")

Work = Callable[[Request, Any, Any], Any]
"""Makes a DataArray of a request, a DataArray and what that is paired with."""


def to_names(dim: Any, x: Any) -> list[Hashable]:
    names = list(
        x.dims if dim is ... else [dim] if isinstance(dim, str) or not np.iterable(dim) else dim
    )
    for name in names:
        if name not in x.dims:
            raise ValueError(f"x has no dimension {name!r}; it has {tuple(x.dims)}")
    return names


def paired(x: Any, y: Any) -> tuple[Any, Any, Any]:
    """A DataArray with the labels of both, and their data with its axes, not yet broadcast.

    They meet by name. A plain array meets the last dimensions of the other."""
    if y is None:
        return x, x.data, None
    if isinstance(x, LABELLED) and isinstance(y, LABELLED):
        x, y = xr.align(x, y, join="exact", copy=False)
        like = xr.broadcast(x, y)[0]
        coords = {name: c for name, c in y.coords.items() if name not in like.coords}
        return like.assign_coords(coords), *(a.variable.set_dims(like.dims).data for a in (x, y))
    like, plain = (x, y) if isinstance(x, LABELLED) else (y, x)
    check_unlabelled(plain, "y" if plain is y else "x")
    if np.broadcast_shapes(like.shape, np.shape(plain)) != like.shape:
        raise ValueError(
            f"the shape {np.shape(plain)} does not broadcast to the labelled {like.shape}"
        )
    if not is_number(plain):
        plain = plain if hasattr(plain, "ndim") else to_numpy(plain, "y")
        plain = plain[(None,) * (like.ndim - plain.ndim)]
    return (like, x.data, plain) if like is x else (like, plain, y.data)


def with_variable(x: Any, y: Any) -> tuple[Any, Any]:
    """`y` may name a coordinate, or a variable, which is then not reduced itself."""
    if not isinstance(y, str):
        return x, y
    return x.drop_vars(y) if y in getattr(x, "data_vars", ()) else x, x[y]


def rows_first(data: Any, like: Any, dims: list[Hashable]) -> Any:
    """With these dimensions as its first axis."""
    if data is None or is_number(data):
        return data
    axes = like.get_axis_num(dims)
    shape = [like.shape[axis] if axis in axes else size for axis, size in enumerate(data.shape)]
    if tuple(shape) != data.shape:
        data = np.broadcast_to(data, shape)
    data = np.moveaxis(data, axes, range(len(axes)))
    rows = math.prod(data.shape[: len(axes)])
    return data if len(axes) == 1 else data.reshape(rows, *data.shape[len(axes) :])


def coords_without(x: Any, dims: list[Hashable]) -> Any:
    return {name: c for name, c in x.coords.items() if not set(c.dims) & set(dims)}


def attrs_of(request: Request, x: Any, y: Any) -> Any:
    """The units of one input are not those of a product, nor of an index."""
    describes = request.name == "weighted_mean" or (
        y is None and not request.name.startswith("arg")
    )
    return x.attrs if describes and xr.get_options()["keep_attrs"] else None


def reduce_array(request: Request, x: Any, y: Any, dims: list[Hashable]) -> Any:
    like, *inputs = paired(x, y)
    coords, attrs = coords_without(like, dims), attrs_of(request, like, y)
    axes = like.get_axis_num(dims)
    if request.name == "cumsum" and not request.by_rows:
        result = route(request._replace(axis=axes[0]), inputs[0])
        return xr.DataArray(result, like.coords, like.dims, like.name, attrs)
    if not request.by_rows:
        # With keepdims, even one result is an array of the right dtype.
        inputs = [a if a is None or is_number(a) else np.atleast_1d(a) for a in inputs]
        result = route(request._replace(axis=axes, keepdims=True), *inputs)
        kept = xr.DataArray(result if like.ndim else result[0], coords, like.dims, like.name, attrs)
        return kept if request.keepdims else kept.squeeze(dims)

    request = request._replace(axis=None)
    result = route(request, *(rows_first(a, like, dims) for a in inputs))
    rows = like.shape[axes[0]]
    if request.name in ("min", "max") and result.dtype.kind == "i":
        result = with_nan_if_empty(result, count(request, np.ones(rows, bool)) == 0)
    if request.name == "cumsum":
        coords = like.coords
    elif request.window is not None and not np.iterable(request.window):
        coords = like.isel({dims[0]: slice(rows - result.shape[0], None)}).coords
    return xr.DataArray(np.moveaxis(result, 0, axes[0]), coords, like.dims, like.name, attrs)


def with_nan_if_empty(extremes: Any, empty: Any) -> Any:
    if not empty.any():
        return extremes
    empty = empty.reshape(-1, *[1] * (extremes.ndim - 1))
    return np.where(empty, np.nan, as_reals(np.where(empty, 0, extremes), "a result beside NaN"))


def takes(name: str, x: Any) -> bool:
    """Whether the reduction means something for this dtype."""
    if is_numeric(x.dtype) or name in ("min", "max"):
        return True
    return name in {"m": ("sum", "mean"), "M": ("mean",)}.get(x.dtype.kind, ())


def of_any_dtype(work: Work, extreme: Callable[[Any], Any] | None) -> Work:
    """Lets `work` take times, which are added as float64 distances from the earliest. `extreme`
    gives what has xarray's own `min` and `max` for them and for text, which round nothing."""

    def general(request: Request, x: Any, y: Any) -> Any:
        if y is not None or is_numeric(x.dtype):
            return work(request, x, y)
        if not takes(request.name, x) or (request.name in ("min", "max") and extreme is None):
            raise TypeError(f"{request.name} of this kind takes numbers, not the dtype {x.dtype}")
        if extreme and request.name in ("min", "max"):
            return extreme(x)
        unit: Any = np.datetime_data(x.dtype)[0]
        origin = x.min().variable if x.dtype.kind == "M" and x.size else np.zeros((), x.dtype)
        ticks = x.copy(data=((x.variable - origin) / np.timedelta64(1, unit)).data)
        result = work(request._replace(dtype=None), ticks, None)
        return result.copy(data=(result.variable.astype(f"m8[{unit}]") + origin).data)

    return general


def each_variable(
    request: Request, x: Any, y: Any, dims: list[Hashable], work: Callable[[Any, Any, Any], Any]
) -> dict[Hashable, Any]:
    """`work` gets a variable, what it is paired with, and which of the dimensions they have.

    As in xarray, a variable that the reduction cannot take is dropped, and one without the
    dimensions is reduced element by element."""
    if isinstance(y, xr.Dataset) and set(x.data_vars) != set(y.data_vars):
        raise ValueError("y is a Dataset, so x must be one with the same variables")
    results = {}
    for name, array in x.data_vars.items():
        other = y[name] if isinstance(y, xr.Dataset) else y
        own = [dim for dim in dims if dim in (*array.dims, *getattr(other, "dims", ()))]
        with naming(f"variable {name!r}"):
            if own and takes(request.name, array):
                results[name] = work(array, other, own)
            elif not own and (request.name in KEEP_ONE or not is_numeric(array.dtype)):
                results[name] = array
            elif not own:
                alone = request._replace(by=None, offsets=None, window=None)
                results[name] = reduce_array(alone, array, other, [])
    return results


def to_dataset(results: dict[Hashable, Any], coords: Any, attrs: Any) -> Any:
    whole = xr.Dataset({name: result.variable for name, result in results.items()}, coords, attrs)
    for result in results.values():
        whole = whole.assign_coords(
            {k: c for k, c in result.coords.items() if k not in whole.coords}
        )
    return whole


def dims_of(request: Request, like: Any, dim: Any) -> list[Hashable]:
    if request.axis is None:
        return to_names(... if dim is None else dim, like)
    if dim is not None or isinstance(like, xr.Dataset):
        raise TypeError("pass dim= alone: axis= goes neither with it nor with a Dataset")
    Request("sum", request.axis).run(np.zeros((1,) * like.ndim))  # Checks the axes.
    return [like.dims[axis] for axis in to_axes(request.axis)]


def reduce(request: Request, x: Any, y: Any, dim: Any) -> Any:
    if isinstance(x, xr.Variable) or isinstance(y, xr.Variable):
        arrays = [xr.DataArray(a) if isinstance(a, xr.Variable) else a for a in (x, y)]
        result = reduce(request, arrays[0], arrays[1], dim)
        return getattr(result, "variable", result)
    is_dataset = isinstance(x, xr.Dataset)
    if isinstance(y, xr.Dataset) and not is_dataset:
        raise ValueError("y is a Dataset, so x must be one with the same variables")
    x, y = with_variable(x, y)
    if dim is None and request.gives_number and not is_dataset and request.name != "cumsum":
        return route(request, *paired(x, y)[1:])
    request.refuse("a labelled array", "out", "groups")
    like = x if is_dataset else paired(x, y)[0]
    dims = dims_of(request, like, dim)
    if (request.by_rows or request.name == "cumsum") and len(dims) != 1:
        raise ValueError("offsets=, window= and cumsum run along one dimension; name it with dim=")

    def work(array: Any, other: Any, own: list[Hashable]) -> Any:
        options = {"skipna": request.skip_nan} | ({"keepdims": True} if request.keepdims else {})
        extreme = None if request.by_rows else lambda a: getattr(a, request.name)(own, **options)
        general = of_any_dtype(lambda r, a, b: reduce_array(r, a, b, own), extreme)
        return general(request, array, other)

    if not is_dataset:
        return work(x, y, dims)
    results = each_variable(request, x, y, dims, work)
    return to_dataset(results, coords_without(x, dims), attrs_of(request, x, y))
