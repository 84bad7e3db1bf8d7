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


def to_csr(matrix: Any) -> Csr:
    library, shape = _library(matrix), tuple(matrix.shape)
    is_tensor = library.__name__ == "torch"
    if len(shape) != 2 or (is_tensor and matrix.dense_dim() > 0):
        raise ValueError(f"a has shape {shape}, but a sparse matrix must have two sparse axes")
    if not is_tensor:
        if matrix.format == "csc" and library is np:
            # This one only moves the entries, but trusts their indices.
            _check_rows(matrix.indices[: matrix.nnz], shape)
            if (np.diff(matrix.indptr) < 0).any():
                raise IndexError("a has column offsets that fall")
            matrix = matrix.tocsr()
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
