"""Reductions of xarray's objects, by the names of their dimensions. xarray forms the groups, and
labels the results."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import xarray as xr
from xarray.groupers import UniqueGrouper

from truevec._arguments import to_axes
from truevec._labels import check_unlabelled
from truevec._plain import check_kind, fits_float64, is_numeric
from truevec._request import Reduce, Request

LABELLED = (xr.DataArray, xr.Dataset)
# What these make of one element is that element.
KEEP_ONE = ("sum", "mean", "min", "max")


class Groups:
    """As `groupby` finds them. A missing key leaves its row out."""

    def __init__(self, by: Any, x: Any, dim: Any) -> None:
        if isinstance(by, str):
            by = x[by]
        elif not isinstance(by, xr.DataArray):
            check_kind(by, "by")
            check_unlabelled(by, "by")
            first = dim if dim is not None else next(iter(x.dims), None)
            by = xr.DataArray(np.asarray(by), dims=first)
        if by.ndim != 1 or by.dims[0] not in x.dims:
            raise ValueError(f"by has dimensions {by.dims}, but must have one of {tuple(x.dims)}")
        xr.align(x, by, join="exact", copy=False)
        self.dim = by.dims[0]
        if dim is not None and to_names(dim, x) != [self.dim]:
            raise ValueError(f"by runs along {self.dim!r}, so dim= can name no other")
        self.name = "group" if by.name is None else by.name
        self.by = by.compute().rename(self.name)
        found = UniqueGrouper().factorize(self.by)
        self.keys, self.coords = found.codes.to_numpy(), found.coords
        self.size = len(found.full_index)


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
    if not is_numeric(getattr(x, "dtype", np.dtype(float))) and y is None:
        return reduce_others(request, x, dims, groups, run)
    if y is not None:
        x, y = paired(x, y)
    like = x if isinstance(x, xr.DataArray) else y
    coords = {name: c for name, c in like.coords.items() if not set(c.dims) & set(dims)}
    # The units of one input are not those of a product, nor of an index.
    describes = y is None and not request.name.startswith("arg")
    attrs = like.attrs if describes and xr.get_options()["keep_attrs"] else None
    axes = like.get_axis_num(dims)
    if not request.by_rows:
        # With keepdims, even one result is an array of the right dtype.
        inputs = [None if a is None else np.atleast_1d(data_of(a)) for a in (x, y)]
        result = run(request._replace(axis=axes, keepdims=True), *inputs)
        kept = xr.DataArray(result if like.ndim else result[0], coords, like.dims, like.name, attrs)
        return kept if request.keepdims else kept.squeeze(dims)

    inputs = [
        None if a is None else np.moveaxis(np.broadcast_to(data_of(a), like.shape), axes[0], 0)
        for a in (x, y)
    ]
    request = request._replace(axis=None)
    if groups is not None:
        request = request._replace(by=groups.keys, groups=groups.size)
    result = run(request, *inputs)
    names = [groups.name if groups and name == dims[0] else name for name in like.dims]
    grouped = xr.DataArray(np.moveaxis(result, 0, axes[0]), coords, names, like.name, attrs)
    if (empty := request.lacks_extremes(result)) is not None:
        if not fits_float64(result[~empty]):
            raise TypeError("an empty segment needs NaN, but float64 cannot hold the other results")
        grouped = grouped.astype(np.float64).where(~xr.DataArray(empty, dims=[names[axes[0]]]))
    return grouped.assign_coords(groups.coords) if groups else grouped


def takes(name: str, x: Any) -> bool:
    """Whether the reduction means something for this dtype."""
    if is_numeric(x.dtype) or name in ("min", "max"):
        return True
    return name in {"m": ("sum", "mean"), "M": ("mean",)}.get(x.dtype.kind, ())


def reduce_others(
    request: Request, x: Any, dims: list[Hashable], groups: Groups | None, run: Reduce
) -> Any:
    """Times and text. Times are added as float64 distances from the earliest."""
    if not takes(request.name, x) or (
        request.name in ("min", "max") and request.offsets is not None
    ):
        raise TypeError(f"{request.name} of this kind takes numbers, not the dtype {x.dtype}")
    if request.name in ("min", "max"):
        options = {"skipna": request.skip_nan} | ({"keepdims": True} if request.keepdims else {})
        return getattr(x.groupby(groups.by) if groups else x, request.name)(dims, **options)
    unit: Any = np.datetime_data(x.dtype)[0]
    origin = x.min().variable if x.dtype.kind == "M" and x.size else np.zeros((), x.dtype)
    ticks = x.copy(data=((x.variable - origin) / np.timedelta64(1, unit)).data)
    result = reduce_array(request._replace(dtype=None), ticks, None, dims, groups, run)
    return result.copy(data=(result.variable.astype(f"m8[{unit}]") + origin).data)


def reduce_dataset(
    request: Request, x: Any, y: Any, dims: list[Hashable], groups: Groups | None, run: Reduce
) -> Any:
    """As in xarray, a variable that the reduction cannot take is dropped, and one without the
    dimensions is reduced element by element."""
    results = {}
    for name, array in x.data_vars.items():
        other = y[name] if isinstance(y, xr.Dataset) else y
        own = [dim for dim in dims if dim in (*array.dims, *getattr(other, "dims", ()))]
        try:
            if own and takes(request.name, array):
                result = reduce_array(request, array, other, own, groups, run)
            elif own:
                continue
            elif request.name in KEEP_ONE or not is_numeric(array.dtype):
                result = array
            else:
                alone = request._replace(by=None, offsets=None)
                result = reduce_array(alone, array, other, [], None, run)
        except (TypeError, ValueError, OverflowError) as error:
            error.args = (f"variable {name!r}: {error}",)
            raise
        if groups and not own:
            result = result.expand_dims({groups.name: groups.size})
        results[name] = result.transpose(groups.name, ...) if groups else result
    coords = {name: c for name, c in x.coords.items() if not set(c.dims) & set(dims)}
    attrs = x.attrs if y is None and xr.get_options()["keep_attrs"] else None
    whole = xr.Dataset({name: result.variable for name, result in results.items()}, coords, attrs)
    return whole.assign_coords(groups.coords) if groups else whole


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
    return (reduce_dataset if is_dataset else reduce_array)(request, x, y, dims, groups, run)
