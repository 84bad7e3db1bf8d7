import numpy as np
import pytest

import truevec

X = np.ones(6)
TABLE = X.reshape(2, 3)
MASKED = np.ma.array(X, mask=[1, 0, 0, 0, 0, 0])
REFUSALS = [
    (lambda: truevec.dot(X, X[:5]), ValueError, r"x has shape \(6,\) and y has shape \(5,\)"),
    (lambda: truevec.add(X, TABLE), ValueError, r"\(6,\) and y has shape \(2, 3\), which do not"),
    (lambda: truevec.add(X[:3], TABLE, X[3:]), ValueError, r"y has shape \(2, 3\) but out has"),
    (lambda: truevec.copy(X, np.ones(7)), ValueError, r"\(6,\) but out has shape \(7,\)"),
    (lambda: truevec.copy(X, X.astype("i8")), TypeError, "x has dtype float64 but out.*int64"),
    (lambda: truevec.sum(X, out=np.ones(1, "i8")), TypeError, "float64 but out has dtype int64"),
    (lambda: truevec.argmax(X, out=np.ones(1)), TypeError, "int64 but out has dtype float64"),
    (lambda: truevec.sum(X, out=np.ones(2)), ValueError, r"one element but out has shape \(2,\)"),
    (lambda: truevec.sum(X, out=X[2:3]), ValueError, "out may overlap x"),
    (lambda: truevec.sum(X, out=[0.0]), TypeError, "out must be an array.*not list"),
    (lambda: truevec.sum(X, out=np.float64(0)), ValueError, "out is read-only"),
    (lambda: truevec.fill(0, None), TypeError, "out must be an array.*not NoneType"),
    (lambda: truevec.sum(MASKED), TypeError, "x is masked"),
    (lambda: truevec.sum([[MASKED], [X]]), TypeError, "x is masked"),
    (lambda: truevec.fill(0, MASKED), TypeError, "out is masked"),
    (lambda: truevec.dot(X, None), TypeError, "y has dtype object"),
    (lambda: truevec.sum([2**70]), TypeError, "x has dtype object"),
    (lambda: truevec.sum(X, backend="abacus"), ValueError, "'abacus' was not built.*cpu"),
    (lambda: truevec.sum(X, backend="cpu:1"), RuntimeError, "'cpu:1' has no device"),
    (lambda: truevec.sum(TABLE, axis=2), ValueError, r"axis 2 is out of range.*\(2, 3\)"),
    (lambda: truevec.sum(TABLE, axis=(0, -2)), ValueError, r"\(2, 3\) twice"),
    (lambda: truevec.sum(TABLE, axis=1.0), TypeError, "axis must be an integer.*not 1.0"),
    (lambda: truevec.sum(TABLE, True), TypeError, "axis must be an integer.*not True"),
    (lambda: truevec.sum(TABLE, 0, out=X[:2]), ValueError, r"gives \(3,\) but out has shape"),
    (lambda: truevec.sum(TABLE, 0, out=X[:3]), ValueError, "out.*may overlap x"),
    (lambda: truevec.sum(X, dtype="int64"), TypeError, "float64 but dtype is int64"),
    (lambda: truevec.max(X, dtype="float32"), TypeError, "float64 but dtype is float32"),
    (lambda: truevec.sum(X, dtype=complex), TypeError, "the result has dtype complex128"),
    (lambda: truevec.sum(X, dtype="f4", out=X[:1]), TypeError, "float32 but out has dtype float64"),
    (lambda: truevec.var(X, ddof=1, correction=1), ValueError, "two names of one argument"),
    (lambda: truevec.var(X, ddof=np.nan), ValueError, "the correction must be"),
    (lambda: truevec.var(X, ddof="1"), TypeError, "not str"),
    (lambda: truevec.sum(X, by=X), TypeError, "by must hold integers, not float64"),
    (lambda: truevec.sum(X, by=[0] * 5), ValueError, r"by has shape \(5,\) but x has shape \(6,\)"),
    (lambda: truevec.sum(X, by=[[0] * 6]), ValueError, "must have one axis"),
    (lambda: truevec.sum(1.0, by=[0]), ValueError, "no rows to group"),
    (lambda: truevec.sum(X, by=[0] * 6, groups=-1), ValueError, "groups is negative"),
    (lambda: truevec.sum(X, by=[2**55] * 6), MemoryError, "Unable to allocate"),
    (lambda: truevec.sum(X, groups=2), ValueError, "groups= goes with by="),
    (lambda: truevec.sum(X, by=[0] * 6, offsets=[0]), ValueError, "two groupings"),
    (lambda: truevec.sum(TABLE, 1, by=[0, 0]), ValueError, "groups along axis 0"),
    (lambda: truevec.sum(X, offsets=[]), ValueError, "offsets is empty"),
    (lambda: truevec.cumsum(TABLE, (0, 1)), ValueError, r"one axis, not \(0, 1\)"),
    (lambda: truevec.cumsum(TABLE, 0, out=X), ValueError, r"out has shape \(6,\) but x has shape"),
    (lambda: truevec.cumsum(X[1:], out=X[:5]), ValueError, "may overlap x"),
    (lambda: truevec.index_add(TABLE, [0], [[1.0]]), ValueError, r"totals has shape \(2, 3\) but"),
    (lambda: truevec.index_add(X, [0, 6], [1.0, 1.0]), IndexError, r"keys\[1\] is 6"),
    (lambda: truevec.index_add([0.0], [0], [1.0]), TypeError, "totals must be an array"),
]


@pytest.mark.parametrize(("call", "error", "message"), REFUSALS)
def test_refusals_name_the_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()
    assert X.tolist() == [1] * 6


@pytest.mark.parametrize("dtype", ["uint64", "complex64", "datetime64[s]", "object"])
def test_other_dtypes_are_refused(dtype):
    with pytest.raises(TypeError, match="truevec takes float32") as refusal:
        truevec.var(np.zeros(3, dtype))
    assert f"x has dtype {dtype}" in str(refusal.value)
