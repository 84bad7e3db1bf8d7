"""Matrix products and distances."""

from typing import Any

from truevec import _core
from truevec._request import Request, to_number
from truevec._sparse import is_sparse, terms_by_row, to_csr


def matmul(
    a: Any,
    b: Any,
    bias: Any = None,
    *,
    dtype: Any = None,
    out: Any = None,
    check: bool = True,
    backend: str | None = None,
) -> Any:
    """a @ b + bias, with the shapes of `numpy.matmul`. Each output has the bits of `dot`.

    `bias` is one more term of the exact sum. It has the result's dtype, broadcasts to its shape,
    and may be `out`. `a` may be a sparse matrix of SciPy, CuPy or PyTorch, whose stored entries are
    the terms. A bad index in it raises IndexError; on a GPU the call waits to learn that, unless
    `check` is false.
    """
    if is_sparse(b):
        raise TypeError("b is sparse, and only a may be; multiply the transposes")
    structure = None
    if is_sparse(a):
        if bias is None and backend is None and (terms := terms_by_row(a, b)):
            x, y, rows = terms
            return Request("dot", by=rows, groups=a.shape[0], dtype=dtype, out=out).run(x, y)
        a, offsets, columns, column_count = to_csr(a)
        structure = offsets, columns, column_count
    result = _core.product("matmul", a, structure, b, bias, dtype, out, check, backend)
    return to_number(result) if out is None and len(result.shape) == 0 else result


def cdist(a: Any, b: Any, *, dtype: Any = None, out: Any = None, backend: str | None = None) -> Any:
    """The distance from each row of `a` to each row of `b`, with the bits of `distance`."""
    if is_sparse(a) or is_sparse(b):
        raise TypeError("cdist takes no sparse matrix")
    return _core.product("cdist", a, None, b, None, dtype, out, False, backend)
