"""Every rank of test_mpi.py runs this."""

import numpy as np
import pytest
from mpi4py import MPI

import truevec
import truevec.mpi
from draws import hard
from oracle import assert_same

comm = MPI.COMM_WORLD
# The first rank has no rows, unless it is alone.
start, stop = (20 * rank**4 // comm.size**4 for rank in (comm.rank, comm.rank + 1))
rng, keys = np.random.default_rng(0), np.arange(20) % 6 - 1

for dtype in "float32", "float64", "bfloat16", "int64":
    x = hard(rng, dtype, (20, 3))
    mine = x[start:stop]
    for name in "sum", "mean", "var", "std", "min", "argmax", "dot":
        ours, alone = getattr(truevec.mpi, name), getattr(truevec, name)
        pieces, whole = ([array] * (2 if name == "dot" else 1) for array in (mine, x))
        assert repr(ours(*pieces, comm, skip_nan=True)) == repr(alone(*whole, skip_nan=True))
        assert_same(ours(*pieces, comm, axis=0), alone(*whole, axis=0))
        assert_same(ours(*pieces, comm, axis=1), alone(*whole, axis=1)[start:stop])
        assert_same(ours(*pieces, comm, by=keys[start:stop]), alone(*whole, by=keys))
        assert_same(ours(*pieces, comm, window=7), alone(*whole, window=7))
    if dtype != "int64":
        y = hard(rng, dtype, (20, 1))
        for name in "cov", "corr":
            ours, alone = getattr(truevec.mpi, name), getattr(truevec, name)
            assert_same(ours(mine, y[start:stop], comm, axis=0), alone(x, y, axis=0))
        weighted = truevec.mpi.mean(mine, comm, 0, weights=y[start:stop])
        assert_same(weighted, truevec.mean(x, 0, weights=y))
    total = truevec.mpi.all_reduce(truevec.partial(mine, 0, squares=True), comm)
    assert total.to_bytes() == truevec.partial(x, 0, squares=True).to_bytes()

    rows = hard(rng, dtype, (comm.size, 4, 5))
    assert_same(
        truevec.mpi.all_reduce(rows[comm.rank].T, comm), truevec.sum(rows, 0, dtype=dtype).T
    )

sums = [truevec.Accumulator(), truevec.Accumulator()]
sums[1].add([1e100, comm.rank, -1e100])
assert [total.value() for total in truevec.mpi.all_reduce(sums, comm)] == [0, sum(range(comm.size))]

last = comm.rank == comm.size - 1
with pytest.raises(TypeError, match=f"rank {comm.size - 1}: "):
    truevec.mpi.sum("text" if last else [1.0], comm)
with pytest.raises(TypeError, match=f"rank {comm.size - 1}: "):
    truevec.mpi.sum([1.0], comm, **({"misspelt": 1} if last else {}))
with pytest.raises(IndexError, match=f"rank {comm.size - 1}: "):
    truevec.mpi.mean([1.0], comm, by=[5 * last], groups=2)
with pytest.raises(ValueError, match="weights broadcast along the last axis"):
    truevec.mpi.mean(np.ones((2, 2)), comm, 0, weights=np.ones(2))
if comm.size > 1:
    with pytest.raises(ValueError, match="rank"):
        truevec.mpi.all_reduce(np.ones(2 + last), comm)
assert truevec.mpi.var([3.0], comm, ddof=0) == 0
print("passed")
