"""tests/functions checks the definitions, and pins the bits."""

import numpy as np
import pytest

import truevec
from libraries import optional
from oracle import assert_same
from truevec._random import bits

SIZE = 2**18
# The seeds are fixed, so a test passes always or never. A sound generator fails one in 10,000.
LEVEL = 1e-4


def drawn(function, seed, dtype="float64", size=SIZE, start=0):
    return function(np.empty(size, dtype), seed, start)


def test_the_first_words_are_philoxs_published_ones(library):
    words = library.get(bits(library.put(np.zeros(4, "int32")), 0)).view("uint32")
    assert words.tolist() == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]


@pytest.mark.parametrize("function", [truevec.uniform, truevec.normal])
@pytest.mark.parametrize("dtype", ["float64", "float32", "float16"])
def test_an_element_depends_only_on_its_index(library, function, dtype):
    whole = drawn(function, 5, dtype, 1000)
    out = library.put(np.zeros((31, 30), dtype)).T
    assert function(out, 5, start=70) is out
    assert_same(library.get(out), whole[70:].reshape(30, 31))


def test_many_axes_and_none():
    out = np.empty((3,) * 10, "float32")[(slice(2),) * 10]
    assert_same(truevec.normal(out, 1).ravel(), drawn(truevec.normal, 1, "float32", 1024))
    assert drawn(truevec.uniform, 1, size=()) == drawn(truevec.uniform, 1, size=1)[0]
    assert drawn(truevec.uniform, 1, size=(0, 3)).shape == (0, 3)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("seed", [0, 1, 2**64 - 1])
def test_the_distributions(seed, dtype):
    stats = optional("scipy.stats")
    normal = drawn(truevec.normal, seed, dtype).astype("float64")
    assert stats.normaltest(normal).pvalue > LEVEL
    assert stats.binomtest(np.sum(abs(normal) > 3.5), SIZE, 2 * stats.norm.sf(3.5)).pvalue > LEVEL
    for fractions in (drawn(truevec.uniform, seed, dtype), stats.norm.cdf(normal)):
        assert stats.kstest(fractions, "uniform").pvalue > LEVEL
        # The serial test: neighbours fill a cube of 8^4 cells evenly.
        cells = (fractions.reshape(-1, 4) * 8).astype(int) @ [512, 64, 8, 1]
        assert stats.chisquare(np.bincount(cells, minlength=8**4)).pvalue > LEVEL


def test_seeds_that_differ_in_one_bit_are_unrelated():
    streams = [drawn(truevec.normal, 1 << bit >> 1, size=2**14) for bit in range(65)]
    assert abs(np.corrcoef(streams) - np.eye(65)).max() < 5.5 / 2**7


def test_seeds_are_any_64_bits():
    assert_same(
        drawn(truevec.uniform, -1, size=9), drawn(truevec.uniform, np.uint64(2**64 - 1), size=9)
    )
    assert_same(
        drawn(truevec.uniform, 3, size=9, start=2**64 - 2)[2:], drawn(truevec.uniform, 3, size=7)
    )


def test_bad_arguments_are_refused_and_nothing_is_written():
    out = np.zeros(3)
    with pytest.raises(OverflowError, match="seed is 18446744073709551616, which does not fit"):
        truevec.uniform(out, 2**64)
    with pytest.raises(TypeError, match="start must be an integer, not float"):
        truevec.normal(out, 0, 1.0)
    with pytest.raises(TypeError, match="uniform takes a floating-point dtype, not int64"):
        truevec.uniform(out.view("int64"), 0)
    assert not out.any()
