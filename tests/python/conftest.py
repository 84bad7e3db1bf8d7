import os

import pytest

import libraries

# JAX would otherwise take most of the GPU's memory for itself.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


@pytest.fixture(params=["numpy", "torch-cpu", "torch-cuda", "cupy"])
def library(request):
    return libraries.load(request.param)


@pytest.fixture
def torch():
    return libraries.need("torch")


@pytest.fixture
def cupy():
    return libraries.need("cupy")


@pytest.fixture(scope="session")
def gpu():
    libraries.need_gpu()


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    """For PyTorch."""
    if request.param == "cuda":
        libraries.need_gpu()
    return request.param
