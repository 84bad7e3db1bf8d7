import itertools
import tracemalloc

import numpy as np
import pytest

import truevec
from libraries import PyTorch
from oracle import DTYPES, assert_same, exact, sample

# Each takes 144 elements and gives a view of shape (4, 6).
MATRICES = {
    "c": lambda x: x[:24].reshape(4, 6),
    "fortran": lambda x: x[:24].reshape(6, 4).T,
    "strided": lambda x: x[1:73:3].reshape(4, 6),
    "block": lambda x: x.reshape(12, 12)[2:6, 3:9],
    "reversed": lambda x: x[:24].reshape(4, 6)[::-1, ::-1],
    "flipped": lambda x: x[:24].reshape(4, 6)[::-1],
}


def matrices(library):
    """PyTorch has no negative strides."""
    return list(MATRICES.values())[: 4 if isinstance(library, PyTorch) else None]


def test_any_two_layouts_pair_up_by_index(library):
    x, y = sample("float32", 144, 1), sample("float32", 144, 2)
    a, b = library.put(x), library.put(y)
    for first, second in itertools.product(matrices(library), repeat=2):
        assert truevec.dot(first(a), second(b)) == exact("dot", first(x), second(y))
        assert_same(library.get(truevec.subtract(first(a), second(b))), first(x) - second(y))


def test_out_of_any_layout_is_written_and_nothing_else(library):
    x = sample("float32", 144)
    for source, target in itertools.product(matrices(library), repeat=2):
        expected = np.zeros_like(x)
        target(expected)[...] = 2 * source(x)
        whole = library.put(np.zeros_like(x))
        out = target(whole)
        assert truevec.scale(2, source(library.put(x)), out=out) is out
        assert_same(library.get(whole), expected)


def test_indices_count_in_c_order_and_ties_go_to_the_lowest(library):
    for view in matrices(library):
        x = np.zeros(144, "float32")
        view(x)[1, 4] = view(x)[3, 0] = 1
        assert truevec.argmax(view(library.put(x))) == 10


def test_a_transposed_input_may_share_memory_with_out(library):
    x = sample("float32", (5, 5))
    theirs = library.put(x)
    truevec.subtract(theirs, theirs.T, out=theirs)
    assert_same(library.get(theirs), x - x.T)


def test_a_shifted_out_is_refused_and_an_interleaved_one_is_not(library):
    x = library.put(np.arange(6, dtype="float32"))
    with pytest.raises(ValueError, match="out may overlap x"):
        truevec.copy(x[:-1], out=x[1:])
    truevec.copy(x[::2], out=x[1::2])
    assert library.get(x).tolist() == [0, 0, 2, 2, 4, 4]


def test_broadcast_inputs_repeat():
    assert truevec.sum(np.broadcast_to(0.5, (1000, 30))) == 15000
    assert truevec.sum(np.broadcast_to(np.arange(4.0), (3, 4))) == 18
    assert truevec.add(np.broadcast_to(1.0, (2, 2)), np.eye(2)).tolist() == [[2, 1], [1, 2]]


def test_a_broadcast_out_is_refused():
    out = np.lib.stride_tricks.as_strided(np.zeros(4), (3, 4), (0, 8))
    with pytest.raises(ValueError, match="stride of 0"):
        truevec.fill(1, out)


@pytest.mark.parametrize("strides", [(8, 8), (16, 8), (-8, 16), (32, 4)])
def test_an_out_that_overlaps_itself_is_refused(strides):
    whole = np.zeros(32)
    with pytest.raises(ValueError, match="out may overlap itself"):
        truevec.fill(1, np.lib.stride_tricks.as_strided(whole[8:], (3, 4), strides))
    assert not whole.any()


def unaligned(x):
    return np.frombuffer(bytearray(1) + x.tobytes(), x.dtype, offset=1)


def packed_field(x):
    records = np.zeros(x.size, [("value", x.dtype), ("flag", "u1")])
    records["value"] = x
    return records["value"]


def swapped(x):
    return x.astype(x.dtype.newbyteorder())


@pytest.mark.parametrize("store", [unaligned, packed_field, swapped])
@pytest.mark.parametrize("dtype", [dtype for dtype in DTYPES if np.dtype(dtype).isbuiltin == 1])
def test_odd_storage(store, dtype):
    x = sample(dtype, 33)
    assert truevec.sum(store(x)) == exact("sum", x)
    assert_same(truevec.add(store(x), x), x + x)
    assert truevec.add(x, x, out=store(x)).tolist() == (x + x).tolist()
    assert truevec.max(x, out=store(np.zeros(1, dtype))).item() == x.max()


def peak_allocation(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_any_strided_layout_is_used_in_place():
    cube = np.ones((40, 50, 60))
    flat = cube.ravel()
    blocks = (cube[:, :25], cube[::2, 1:, ::-3].T)
    for x in (cube, cube.T, cube.transpose(1, 2, 0), cube[:, None], flat[::2], flat[::-1], *blocks):
        assert peak_allocation(lambda x=x: truevec.dot(x, x)) < x.nbytes / 10
        assert peak_allocation(lambda x=x: truevec.argmax(x)) < x.nbytes / 10
        assert peak_allocation(lambda x=x: truevec.var(x, axis=0)) < x.nbytes / 10
        assert peak_allocation(lambda x=x: truevec.add(x, x, out=x)) < x.nbytes / 10
        assert peak_allocation(lambda x=x: truevec.add(x, x)) < x.nbytes * 1.1
    other_order = swapped(cube)
    assert cube.nbytes <= peak_allocation(lambda: truevec.sum(other_order)) < cube.nbytes * 1.1


def test_columns_of_a_memory_map_are_used_in_place(tmp_path):
    x = sample("float32", (5000, 8))
    np.save(tmp_path / "x.npy", x)
    columns = np.load(tmp_path / "x.npy", mmap_mode="r")[:, 2:5]
    assert truevec.sum(columns) == exact("sum", x[:, 2:5])
    assert peak_allocation(lambda: truevec.mean(columns, axis=0)) < columns.nbytes / 10


def test_an_accumulator_takes_any_layout(library):
    x, y = sample("float32", 144, 1), sample("float32", 144, 2)
    for first, second in itertools.product(matrices(library), repeat=2):
        total = truevec.Accumulator("float32")
        total.add_products(first(library.put(x)), second(library.put(y)))
        assert total.value() == exact("dot", first(x), second(y))


def test_a_block_long_enough_to_go_in_pieces():
    block = np.broadcast_to(np.array([1, 2, 5], "int32"), (2**23, 3))
    total = truevec.Accumulator("int32")
    total.add(block)
    assert total.value() == truevec.sum(block) == 2**26


def test_more_axes_than_kernels_take_are_copied():
    x = sample("float64", (3,) * 9)[(slice(2),) * 9]
    assert truevec.sum(x) == exact("sum", x)
    assert_same(truevec.add(x, x), x + x)
