import tracemalloc

import numpy as np
import pytest

import truevec
from oracle import exact, sample


def put(library, z):
    if hasattr(library, "torch"):
        return library.torch.from_numpy(z).to(library.device)
    return library.put(z)


@pytest.mark.parametrize("layout", ["dense", "turned", "sliced"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_each_part_is_rounded_once(library, dtype, layout):
    a, b, c, d = (sample(dtype, 60, seed) for seed in range(4))

    def array(z):
        if layout == "sliced":
            return put(library, np.pad(z, (0, 1), constant_values=7))[:-1, :-1]
        return put(library, z).T if layout == "turned" else put(library, z)

    x, y = (array((re + 1j * im).reshape(6, 10)) for re, im in [(a, b), (c, d)])

    def dot(*halves):
        return exact("dot", np.concatenate(halves[:2]), np.concatenate(halves[2:]))

    assert truevec.sum(x) == complex(exact("sum", a), exact("sum", b))
    assert truevec.mean(x) == complex(truevec.mean(a), truevec.mean(b))
    assert truevec.norm(x) == exact("norm", np.concatenate([a, b]))
    assert truevec.dot(x, y) == complex(dot(a, -b, c, d), dot(a, b, d, c))
    assert truevec.vdot(x, y) == complex(dot(a, b, c, d), dot(a, -b, d, c))
    assert truevec.dot(x.conj(), y) == truevec.vdot(y.conj(), x.conj()) == truevec.vdot(x, y)
    assert truevec.sum(x.conj()) == truevec.sum(x).conjugate()


def test_lists_dtypes_and_reals():
    assert truevec.sum([1e100j, 1 + 1j, -1e100j]) == 1 + 1j
    assert truevec.sum(np.complex64([2**24, 1]), dtype=np.complex128) == 2**24 + 1
    assert truevec.vdot([1.0, 2.0], [3.0, 4.0]) == 11


def test_nothing_is_copied():
    x = np.ones((1000, 1000), complex)[::2, 1:]
    tracemalloc.start()
    results = truevec.sum(x), truevec.vdot(x, x), truevec.norm(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert results == (x.size, x.size, x.size**0.5)
    assert peak < x.nbytes / 10


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda z: truevec.max(z), "complex"),
        (lambda z: truevec.sum(z, axis=0), "reduced whole"),
        (lambda z: truevec.dot(z, z.real), "y has dtype float64"),
        (lambda z: truevec.dot(z, z.astype("complex64")), "y has dtype complex64"),
        (lambda z: truevec.sum(np.ma.masked_array(z, [True, False])), "masked"),
    ],
)
def test_the_rest_is_refused(call, cause):
    with pytest.raises(TypeError, match=cause):
        call(np.array([1j, 2]))
