"""Vector operations at memory speed, with one answer everywhere.

A reduction returns the exact mathematical result rounded once, so the CPU and the GPU give the
same bits. Arrays come from NumPy, PyTorch, CuPy, or anything with DLPack or the buffer protocol,
and must be plain numbers: a mask, units or a gradient is refused, never dropped. The arrays of one
call have the same shape, dtype and device.

Work runs where the data is, unless `backend` names one of `devices()`. On a GPU it is ordered on
PyTorch's or CuPy's current stream; for other libraries the call waits before it returns.

A reduction covers all elements and returns a Python number. With `out`, an array of one element,
it writes there without waiting and returns `out`. An elementwise operation returns `out`, or a
new array of the same kind as `x`.
"""

from truevec import _core
from truevec._accumulator import Accumulator
from truevec._devices import Device, devices
from truevec._elementwise import (
    add,
    axpby,
    copy,
    fill,
    multiply,
    scale,
    squared_difference,
    subtract,
)
from truevec._reductions import (
    argmax,
    argmin,
    distance,
    dot,
    max,
    min,
    norm,
    squared_distance,
    sum,
)

__version__: str = _core.version

__all__ = [
    "Accumulator",
    "Device",
    "add",
    "argmax",
    "argmin",
    "axpby",
    "copy",
    "devices",
    "distance",
    "dot",
    "fill",
    "max",
    "min",
    "multiply",
    "norm",
    "scale",
    "squared_difference",
    "squared_distance",
    "subtract",
    "sum",
]
