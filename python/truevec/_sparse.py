"""The sparse matrices of SciPy, CuPy and PyTorch, as compressed rows."""

import sys
from typing import Any, NamedTuple

import numpy as np

from truevec._optional import is_a


class Csr(NamedTuple):
    values: Any
    offsets: Any
    columns: Any
    column_count: int


def _library(matrix: Any) -> Any:
    """The module whose arrays a sparse matrix holds; None for anything else."""
    kind = type(matrix)
    if is_a(kind, "torch", "Tensor"):
        return sys.modules["torch"] if "sparse" in str(matrix.layout) else None
    if is_a(kind, "scipy.sparse", "sparray", "spmatrix"):
        return np
    return sys.modules["cupy"] if is_a(kind, "cupyx.scipy.sparse", "spmatrix") else None


def is_sparse(matrix: Any) -> bool:
    return _library(matrix) is not None


def _check_rows(rows: Any, shape: Any) -> None:
    if len(rows) > 0 and not 0 <= int(rows.min()) <= int(rows.max()) < shape[0]:
        raise IndexError(f"a has a row index that is out of range for {shape[0]} rows")


def _from_triples(library: Any, values: Any, rows: Any, columns: Any, shape: Any) -> Csr:
    """The libraries' own conversions would add repeated entries, and round."""
    _check_rows(rows, shape)
    order = library.argsort(rows)
    device = {"device": rows.device} if library.__name__ == "torch" else {}
    offsets = library.searchsorted(rows[order], library.arange(shape[0] + 1, **device))
    return Csr(values[order], offsets, columns[order], shape[1])


def _check_columns(matrix: Any) -> None:
    """Of SciPy's CSC format, whose own conversions trust the indices."""
    _check_rows(matrix.indices[: matrix.nnz], matrix.shape)
    if (np.diff(matrix.indptr) < 0).any():
        raise IndexError("a has column offsets that fall")


def terms_by_row(matrix: Any, vector: Any) -> tuple[Any, Any, Any] | None:
    """The two factors and the row of each term, for SciPy's CSC or COO format by a vector of its
    real dtype. A `dot` by key of those is quicker than sorting the entries. None for all else."""
    if _library(matrix) is not np or type(vector) is not np.ndarray or matrix.nnz == 0:
        return None
    if matrix.shape[1:] != vector.shape or vector.ndim != 1:
        return None
    if not matrix.dtype == vector.dtype in (np.float32, np.float64):
        return None
    if matrix.format == "csc" and matrix.indptr[0] == 0:
        _check_columns(matrix)
        used = slice(matrix.nnz)
        return matrix.data[used], vector.repeat(np.diff(matrix.indptr)), matrix.indices[used]
    if matrix.format == "coo" and 0 <= matrix.col.min() <= matrix.col.max() < len(vector):
        _check_rows(matrix.row, matrix.shape)
        return matrix.data, vector.take(matrix.col), matrix.row
    return None


def to_csr(matrix: Any) -> Csr:
    library, shape = _library(matrix), tuple(matrix.shape)
    is_tensor = library.__name__ == "torch"
    if len(shape) != 2 or (is_tensor and matrix.dense_dim() > 0):
        raise ValueError(f"a has shape {shape}, but a sparse matrix must have two sparse axes")
    if not is_tensor:
        if matrix.format == "csc" and library is np:
            _check_columns(matrix)
            matrix = matrix.tocsr()  # This one only moves the entries.
        if matrix.format == "csr":
            used = slice(matrix.nnz)  # SciPy may keep spare room after the entries.
            return Csr(matrix.data[used], matrix.indptr, matrix.indices[used], shape[1])
        triples = matrix.tocoo(copy=False)
        return _from_triples(library, triples.data, triples.row, triples.col, shape)
    if matrix.requires_grad and library.is_grad_enabled():
        raise TypeError("a requires a gradient, which truevec does not compute; detach it")
    if matrix.layout == library.sparse_csr:
        return Csr(matrix.values(), matrix.crow_indices(), matrix.col_indices(), shape[1])
    triples = matrix.to_sparse_coo()
    rows, columns = triples._indices()
    return _from_triples(library, triples._values(), rows, columns, shape)
