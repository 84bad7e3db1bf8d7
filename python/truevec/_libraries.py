"""What differs between array libraries. The compiled module asks `library_of` for each argument.

PyTorch, CuPy and JAX are never imported to recognise an array: whoever made it has done that.
"""

import array
import functools
import importlib
import importlib.util
import math
import sys
from typing import Any

import numpy as np

from truevec._optional import is_a
from truevec._plain import SAFE_INTEGER, check_fit_float64, check_plain, to_numpy

Shape = tuple[int, ...]

DLPACK_VERSION = (1, 0)
DLPACK_GPUS = (2, 13)  # CUDA, and CUDA managed memory
DEFAULT_STREAM = 1
NO_ORDERING = -1


class Library:
    """NumPy, and what it can read: buffers, lists and objects with `__array__`."""

    def export(self, x: Any, name: str) -> Any:
        """A plain NumPy array or a DLPack capsule with the elements of `x`."""
        return to_numpy(x, name)

    def export_output(self, out: Any, name: str) -> Any:
        """As `export`, but never a copy."""
        check_plain(out, name)
        try:
            shared = out if isinstance(out, np.ndarray) else memoryview(out)
        except TypeError:
            raise TypeError(
                f"{name} must be an array with DLPack or the buffer protocol, "
                f"not {type(out).__name__}"
            ) from None
        return self.export(shared, name)

    def mark_written(self, out: Any) -> None:
        """Called after `out` was written in place."""

    def current_stream(self, device: int) -> tuple[int, Any] | None:
        """The handle of the stream that orders this library's work, and what keeps it alive.

        None if that is unknown. Exported arrays are then ready on CUDA's default stream.
        """
        return None

    def is_capturing(self, device: int) -> bool:
        """Whether a CUDA graph is recording the work on that stream."""
        return False

    def release_cache(self, device: int) -> None:
        """Gives the GPU's memory that the library holds idle back to the driver."""

    def out_of_memory(self, message: str) -> Exception:
        return MemoryError(message)

    def empty(self, x: Any, shape: Shape, dtype: str) -> Any:
        """A new array of the kind of `x` and on its device, in C order."""
        return np.empty(shape, dtype)

    def empty_like(self, x: Any, exported: Any) -> Any:
        """A new array like `x`, for which `export` gave `exported`."""
        if isinstance(x, array.array):
            return array.array(x.typecode, [0]) * len(x)
        return np.empty_like(exported, dtype=exported.dtype.newbyteorder("="))

    def contiguous_copy(self, x: Any, dtype: str) -> Any:
        """In C order, aligned, in the machine's byte order, and on the same device."""
        return np.asarray(x).astype(dtype, order="C")

    def assign(self, out: Any, source: Any) -> None:
        np.asarray(out)[...] = source

    def scalar(self, x: Any, number: float, dtype: str) -> Any:
        """An array without axes, as `empty` makes it, that holds the number."""
        return np.asarray(number, dtype)

    def check_fits_float64(self, integers: Any, name: str) -> None:
        values = self.indexable(integers)
        large = values[(values > SAFE_INTEGER) | (values < -SAFE_INTEGER)]
        check_fit_float64(large.tolist(), name)

    def indexable(self, x: Any) -> Any:
        """As an array that compares and takes a mask as NumPy's does."""
        return np.asarray(x)


class PyTorch(Library):
    """Plain tensors have a quicker way, in pytorch.cpp, to export and to find the stream."""

    def __init__(self) -> None:
        self.torch = sys.modules["torch"]
        # Unlike `__dlpack__`, this takes a tensor that is not on the current device.
        self.to_dlpack = importlib.import_module("torch.utils.dlpack").to_dlpack
        # Programs that shrink their batches catch PyTorch's own error.
        self.shortage = type(
            "OutOfMemoryError", (self.torch.cuda.OutOfMemoryError, MemoryError), {}
        )

    def export(self, x: Any, name: str) -> Any:
        check_plain(x, name)
        return self.to_dlpack(x.resolve_neg() if x.is_neg() else x)

    def export_output(self, out: Any, name: str) -> Any:
        capsule = self.export(out, name)
        if out.is_neg():
            raise ValueError(f"{name} is a negated view, whose memory holds the opposite values")
        return capsule

    def mark_written(self, out: Any) -> None:
        # Lets autograd notice if a tensor that it saved is overwritten.
        self.torch.autograd.graph.increment_version(out)

    def current_stream(self, device: int) -> tuple[int, Any]:
        return self.torch.cuda.current_stream(device).cuda_stream, None

    def is_capturing(self, device: int) -> bool:
        with self.torch.cuda.device(device):
            return bool(self.torch.cuda.is_current_stream_capturing())

    def release_cache(self, device: int) -> None:
        self.torch.cuda.empty_cache()

    def out_of_memory(self, message: str) -> Exception:
        error: Exception = self.shortage(f"CUDA out of memory. truevec {message}")
        return error

    def empty(self, x: Any, shape: Shape, dtype: str) -> Any:
        return x.new_empty(shape, dtype=getattr(self.torch, dtype))

    def empty_like(self, x: Any, exported: Any) -> Any:
        return self.torch.empty_like(x)

    def contiguous_copy(self, x: Any, dtype: str) -> Any:
        return x.to(
            getattr(self.torch, dtype), copy=True, memory_format=self.torch.contiguous_format
        )

    def assign(self, out: Any, source: Any) -> None:
        out.copy_(source)

    def scalar(self, x: Any, number: float, dtype: str) -> Any:
        return x.new_full((), number, dtype=getattr(self.torch, dtype))

    def indexable(self, x: Any) -> Any:
        return x


class CuPy(Library):
    """Its own conversions to and from `float32` flush subnormals to zero."""

    def __init__(self) -> None:
        self.cupy = sys.modules["cupy"]
        self.widen = self.cupy.ElementwiseKernel(
            "float32 x", "float64 y", 'asm("cvt.f64.f32 %0, %1;" : "=d"(y) : "f"(x))', "widen"
        )

    def export(self, x: Any, name: str) -> Any:
        if math.gcd(*x.strides) % x.itemsize:
            raise ValueError(f"{name} has strides {x.strides}, which misalign its elements")
        return x.__dlpack__(stream=NO_ORDERING)

    def export_output(self, out: Any, name: str) -> Any:
        return self.export(out, name)

    def current_stream(self, device: int) -> tuple[int, Any]:
        stream = self.cupy.cuda.get_current_stream(device)
        return stream.ptr, stream if type(stream) is self.cupy.cuda.Stream else None

    def is_capturing(self, device: int) -> bool:
        return bool(self.cupy.cuda.get_current_stream(device).is_capturing())

    def release_cache(self, device: int) -> None:
        with self.cupy.cuda.Device(device):
            self.cupy.get_default_memory_pool().free_all_blocks()

    def empty(self, x: Any, shape: Shape, dtype: str) -> Any:
        with x.device:
            return self.cupy.empty(shape, dtype)

    def empty_like(self, x: Any, exported: Any) -> Any:
        with x.device:
            return self.cupy.empty_like(x)

    def contiguous_copy(self, x: Any, dtype: str) -> Any:
        with x.device:
            if dtype == "float64" and x.dtype.name in ("float32", "bfloat16"):
                return self.widen(x.astype("float32", copy=False), self.cupy.empty(x.shape))
            return x.astype(dtype, order="C")

    def assign(self, out: Any, source: Any) -> None:
        with out.device:
            self.cupy.copyto(out, source)

    def scalar(self, x: Any, number: float, dtype: str) -> Any:
        value = np.asarray(number, dtype)
        bits = value.view(f"i{value.itemsize}")
        with x.device:
            return self.cupy.full((), bits.item(), bits.dtype).view(dtype)

    def indexable(self, x: Any) -> Any:
        return x


class DLPack(Library):
    """Any other producer. NumPy or CuPy does for it what DLPack cannot: allocate and copy."""

    def export(self, x: Any, name: str) -> Any:
        check_plain(x, name)
        options = {"stream": DEFAULT_STREAM} if self.on_gpu(x) else {}
        try:
            return x.__dlpack__(max_version=DLPACK_VERSION, **options)
        except TypeError:  # From before DLPack 1.0.
            return x.__dlpack__(**options)

    def export_output(self, out: Any, name: str) -> Any:
        if isinstance(out, getattr(sys.modules.get("jax"), "Array", ())):
            raise ValueError(f"{name} is read-only, as every JAX array is")
        return self.export(out, name)

    def empty(self, x: Any, shape: Shape, dtype: str) -> Any:
        if hasattr(x, "__array_namespace__"):
            namespace = x.__array_namespace__()
            return namespace.empty(shape, dtype=getattr(namespace, dtype), device=x.device)
        library, view = self.adopt(x)
        return library.empty(view, shape, dtype)

    def empty_like(self, x: Any, exported: Any) -> Any:
        if hasattr(x, "__array_namespace__"):
            return x.__array_namespace__().empty_like(x)
        library, view = self.adopt(x)
        return library.empty_like(view, view)

    def contiguous_copy(self, x: Any, dtype: str) -> Any:
        library, view = self.adopt(x)
        return library.contiguous_copy(view, dtype)

    def assign(self, out: Any, source: Any) -> None:
        library, view = self.adopt(out)
        library.assign(view, source)

    def scalar(self, x: Any, number: float, dtype: str) -> Any:
        library, view = self.adopt(x)
        return library.scalar(view, number, dtype)

    def indexable(self, x: Any) -> Any:
        return self.adopt(x)[1]

    def on_gpu(self, x: Any) -> bool:
        return x.__dlpack_device__()[0] in DLPACK_GPUS

    def adopt(self, x: Any) -> tuple[Library, Any]:
        if not self.on_gpu(x):
            return Library(), np.from_dlpack(x)
        if importlib.util.find_spec("cupy") is None:
            raise TypeError(
                f"making a GPU array like this {type(x).__name__} takes CuPy; "
                "install it, or pass contiguous arrays and out="
            )
        cupy = importlib.import_module("cupy")
        return CuPy(), cupy.from_dlpack(x)


@functools.lru_cache(maxsize=256)
def library_of(kind: type) -> Library:
    if issubclass(kind, np.ndarray):
        return Library()
    if is_a(kind, "torch", "Tensor"):
        return PyTorch()
    if is_a(kind, "cupy", "ndarray"):
        return CuPy()
    # Arrow's DLPack has no booleans.
    has_dlpack = hasattr(kind, "__dlpack__") and not is_a(kind, "pyarrow", "Array", "ChunkedArray")
    return DLPack() if has_dlpack else Library()


def new_array(shape: Shape, dtype: str) -> Any:
    """For a result that has no input to be like. NumPy has bfloat16 from ml_dtypes."""
    return np.empty(
        shape, importlib.import_module("ml_dtypes").bfloat16 if dtype == "bfloat16" else dtype
    )
