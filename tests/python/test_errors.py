import numpy as np
import pytest

import truevec

X = np.ones(6)
MASKED = np.ma.array(X, mask=[1, 0, 0, 0, 0, 0])
REFUSALS = [
    (lambda: truevec.dot(X, X[:5]), ValueError, r"x has shape \(6,\) but y has shape \(5,\)"),
    (lambda: truevec.add(X, X.reshape(2, 3)), ValueError, r"\(6,\) but y has shape \(2, 3\)"),
    (lambda: truevec.add(X, 1.0), ValueError, r"\(6,\) but y has shape \(\)"),
    (lambda: truevec.copy(X, np.ones(7)), ValueError, r"\(6,\) but out has shape \(7,\)"),
    (lambda: truevec.dot(X, X.astype("f4")), TypeError, "x has dtype float64 but y.*float32"),
    (lambda: truevec.copy(X, X.astype("i8")), TypeError, "x has dtype float64 but out.*int64"),
    (lambda: truevec.sum(X, out=np.ones(1, "f4")), TypeError, "float64 but out has dtype float32"),
    (lambda: truevec.argmax(X, out=np.ones(1)), TypeError, "int64 but out has dtype float64"),
    (lambda: truevec.sum(X, out=np.ones(2)), ValueError, r"one element but out has shape \(2,\)"),
    (lambda: truevec.sum(X, out=X[2:3]), ValueError, "out overlaps x"),
    (lambda: truevec.sum(X, out=[0.0]), TypeError, "out must be an array.*not list"),
    (lambda: truevec.sum(X, out=np.float64(0)), ValueError, "out is read-only"),
    (lambda: truevec.fill(0, None), TypeError, "out must be an array.*not NoneType"),
    (
        lambda: truevec.norm(X.astype("i8")),
        TypeError,
        "norm takes a floating-point dtype, not int64",
    ),
    (lambda: truevec.distance(X.astype("i8"), [4] * 6), TypeError, "x has dtype int64 but y"),
    (lambda: truevec.sum(MASKED), TypeError, "x is masked"),
    (lambda: truevec.sum([[MASKED], [X]]), TypeError, "x is masked"),
    (lambda: truevec.fill(0, MASKED), TypeError, "out is masked"),
    (lambda: truevec.dot(X, None), TypeError, "y has dtype object"),
    (lambda: truevec.sum([2**70]), TypeError, "x has dtype object"),
    (lambda: truevec.sum(X, backend="abacus"), ValueError, "'abacus' was not built.*cpu"),
    (lambda: truevec.sum(X, backend="cpu:1"), RuntimeError, "'cpu:1' has no device"),
]


@pytest.mark.parametrize(("call", "error", "message"), REFUSALS)
def test_refusals_name_the_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()
    assert X.tolist() == [1] * 6


@pytest.mark.parametrize(
    "dtype", ["bool", "int16", "uint32", "uint64", "complex64", "datetime64[s]", "object"]
)
def test_other_dtypes_are_refused(dtype):
    with pytest.raises(TypeError, match="truevec takes float32") as refusal:
        truevec.sum(np.zeros(3, dtype))
    assert f"x has dtype {dtype}" in str(refusal.value)
