"""The array libraries under test, each with a way from NumPy and a way back."""

import importlib
import importlib.util
import os

import numpy as np
import pytest

import truevec


def missing(reason):
    if os.environ.get("TRUEVEC_REQUIRE_GPU") == "1":
        pytest.fail(reason)
    pytest.skip(reason)


def need(module):
    if importlib.util.find_spec(module) is None:
        missing(f"{module} is not installed")
    return importlib.import_module(module)


def optional(module):
    """A library that no machine is required to have."""
    return pytest.importorskip(module, reason=f"{module.split('.')[0]} is not installed")


def need_gpu():
    cuda = [device for device in truevec.devices() if device.backend == "cuda"]
    if not cuda:
        missing("the cuda backend is not built")
    if not cuda[0].usable:
        missing(f"no GPU: {cuda[0].reason}")


class OnlyDLPack:
    """An array from a library that truevec has never heard of."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class NumPy:
    def put(self, x):
        return np.array(x)

    def get(self, x):
        return x


class PyTorch:
    def __init__(self, device):
        self.torch = need("torch")
        self.device = device

    def put(self, x):
        bits = self.torch.from_numpy(np.array(x).view(f"i{x.itemsize}"))
        return bits.view(getattr(self.torch, x.dtype.name)).to(self.device)

    def get(self, x):
        bits = x.cpu().view(getattr(self.torch, f"int{8 * x.element_size()}"))
        return bits.numpy().view(str(x.dtype).removeprefix("torch."))


class CuPy:
    def __init__(self):
        self.cupy = need("cupy")

    def put(self, x):
        return self.cupy.asarray(x)

    def get(self, x):
        return x.get()


def load(name):
    if name in ("torch-cuda", "cupy"):
        need_gpu()
    if name == "numpy":
        return NumPy()
    return CuPy() if name == "cupy" else PyTorch(name.removeprefix("torch-"))
