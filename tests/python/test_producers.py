"""Arrays in host memory, from wherever they come."""

import array
import ctypes
import math
import sys

import numpy as np
import pytest

import truevec
from libraries import OnlyDLPack, optional
from oracle import assert_same, exact, sample

VALUES = [1e100, 1.0, -1e100, 0.5]


class BeforeVersions(OnlyDLPack):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)


@pytest.mark.parametrize(
    "x",
    [
        VALUES,
        tuple(VALUES),
        [VALUES[:2], VALUES[2:]],
        array.array("d", VALUES),
        memoryview(array.array("d", VALUES).tobytes()).cast("d"),
        (ctypes.c_double * 4)(*VALUES),
        (ctypes.c_double.__ctype_be__ * 4)(*VALUES),
        OnlyDLPack(np.array(VALUES)),
        OnlyDLPack(np.array(VALUES)[::-1]),
        BeforeVersions(np.array(VALUES)),
    ],
    ids=lambda x: type(x).__name__,
)
def test_inputs(x):
    assert truevec.sum(x) == math.fsum(VALUES)
    assert truevec.sum(truevec.add(x, x)) == 2 * math.fsum(VALUES)
    assert truevec.cumsum(x)[-1] == math.fsum(VALUES)


def test_a_list_of_integers_is_int64():
    assert repr(truevec.sum([2**60, 1])) == repr(2**60 + 1)


def test_a_standard_array_gives_another():
    x = array.array("i", [1, 2])
    assert truevec.add(x, x) == array.array("i", [2, 4])
    truevec.fill(7, memoryview(x)[1:])
    assert x.tolist() == [1, 7]


def test_a_memory_mapped_file(tmp_path):
    x = sample("float32", 1000)
    np.save(tmp_path / "x.npy", x)
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    assert truevec.norm(mapped) == exact("norm", x)
    with pytest.raises(ValueError, match="out is read-only"):
        truevec.fill(0, mapped)
    truevec.add(x, x, out=np.load(tmp_path / "x.npy", mmap_mode="r+"))
    assert_same(np.load(tmp_path / "x.npy"), x + x)


@pytest.mark.parametrize("wrap", [np.asarray, memoryview, OnlyDLPack])
def test_read_only_arrays_are_inputs_only(wrap):
    x = np.frombuffer(np.array(VALUES).tobytes())
    assert truevec.sum(wrap(x)) == 1.5
    with pytest.raises(ValueError, match="out is read-only"):
        truevec.fill(0, wrap(x))


def test_an_irregular_dlpack_array():
    x = np.arange(12.0).reshape(3, 4)
    block = OnlyDLPack(x[:2, :2])
    assert truevec.scale(-1, block, out=block) is block
    assert x.tolist() == [[0, -1, 2, 3], [-4, -5, 6, 7], [8, 9, 10, 11]]


@pytest.mark.parametrize("wrap", [np.asarray, memoryview, OnlyDLPack, BeforeVersions])
def test_no_reference_is_kept(wrap):
    x = np.ones(4)
    before = sys.getrefcount(x)
    truevec.add(wrap(x), wrap(x), out=wrap(x))
    with pytest.raises(ValueError, match="shape"):
        truevec.dot(wrap(x), np.ones(5))
    assert sys.getrefcount(x) == before


@pytest.mark.filterwarnings("ignore:Explicitly requested dtype")
def test_jax():
    jnp = optional("jax.numpy")
    x = sample("float32", (5, 7))
    theirs = jnp.asarray(x)
    assert truevec.sum(theirs) == exact("sum", x)
    doubled, squared = truevec.add(theirs, theirs), truevec.multiply(theirs, theirs)
    assert (type(doubled), doubled.device) == (type(theirs), theirs.device)
    assert_same(np.asarray(doubled), x + x)
    assert_same(np.asarray(squared), x * x)
    means = truevec.mean(theirs, axis=0)
    assert (type(means), means.device) == (type(theirs), theirs.device)
    assert_same(np.asarray(means), truevec.mean(x, axis=0))
    with pytest.raises(TypeError, match="the result is int64, but the library of x made int32"):
        truevec.argmax(theirs, axis=0)
    with pytest.raises(ValueError, match="read-only"):
        truevec.fill(0, theirs)
