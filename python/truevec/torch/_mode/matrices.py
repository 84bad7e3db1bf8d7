"""Factors of matrices, and the systems that they solve. Each takes a few operations a column."""

from typing import Any

import torch
from torch import Tensor

from truevec.torch._mode.arithmetic import times_power_of_two
from truevec.torch._mode.table import composes, keeps, native, real, replaces, require

aten = torch.ops.aten


def matrix(a: Tensor) -> Tensor:
    require(real(a).element_size() > 2 and a.dim() > 1)
    return a


def square(a: Tensor) -> Tensor:
    require(matrix(a).shape[-2] == a.shape[-1])
    return a


def diagonal_of(a: Tensor) -> Tensor:
    return a.diagonal(0, -2, -1)


def reflect(block: Tensor, vector: Tensor, factor: Tensor) -> None:
    block -= (factor * vector) * (vector.mT @ block)


def by_columns(x: Tensor) -> Tensor:
    return x.mT.contiguous().mT if x.dim() > 1 else x.contiguous()


@replaces("geqrf")
def reflections(a: Tensor) -> tuple[Tensor, Tensor]:
    """Householder's, with LAPACK's signs: R with their vectors below it, and their factors."""
    r, factors = matrix(a).clone(), a.new_empty(diagonal_of(a).shape)
    for k in range(factors.shape[-1]):
        column = r[..., k:, k : k + 1]
        first, is_done = column[..., :1, :], (column[..., 1:, :] == 0).all(-2, keepdim=True)
        diagonal = -torch.linalg.vector_norm(column, dim=-2, keepdim=True).copysign(first)
        vector = (column / (first - diagonal)).masked_fill_(is_done, 0)
        vector[..., 0, :] = 1
        factor = ((diagonal - first) / diagonal).masked_fill_(is_done, 0)
        reflect(r[..., k:, k + 1 :], vector, factor)
        first.copy_(first.where(is_done, diagonal))
        column[..., 1:, :], factors[..., k] = vector[..., 1:, :], factor[..., 0, 0]
    return by_columns(r), factors


def reflected_identity(vectors: Tensor, factors: Tensor, columns: int) -> Tensor:
    *batch, rows, _ = vectors.shape
    q = torch.eye(rows, columns, dtype=vectors.dtype, device=vectors.device).repeat(*batch, 1, 1)
    for k in reversed(range(factors.shape[-1])):
        vector = vectors[..., k:, k : k + 1].clone()
        vector[..., 0, :] = 1
        reflect(q[..., k:, k:], vector, factors[..., k, None, None])
    return by_columns(q)


@replaces("linalg_householder_product")
def householder_product(vectors: Tensor, factors: Tensor) -> Tensor:
    require(matrix(vectors).dtype is factors.dtype and vectors.dim() == factors.dim() + 1)
    *batch, rows, columns = vectors.shape
    require(batch == list(factors.shape[:-1]) and rows >= columns >= factors.shape[-1])
    return reflected_identity(vectors, factors, columns)


@replaces("linalg_qr")
def qr(a: Tensor, mode: str = "reduced") -> tuple[Tensor, Tensor]:
    require(mode in ("reduced", "complete", "r"))
    packed, factors = reflections(a)
    kept = a.shape[-2] if mode == "complete" else factors.shape[-1]
    q = a.new_empty(0) if mode == "r" else reflected_identity(packed, factors, kept)
    return q, by_columns(packed[..., :kept, :].triu())


@replaces("linalg_lstsq")
def least_squares(a: Tensor, b: Tensor, rcond: Any = None, *, driver: str | None = None) -> Any:
    require(driver == "gels", 'truevec has only driver="gels"')
    solution, residuals, *empty = native(aten.linalg_lstsq, a, b, rcond, driver=driver)
    require(a.shape[-2] >= a.shape[-1], "truevec needs as many equations as unknowns")
    (q, r), columns = qr(a), b if solution.dim() == a.dim() else b[..., None]
    found = torch.linalg.solve_triangular(r, q.mT @ columns, upper=True)
    if residuals.numel():
        residuals.copy_((a @ found - columns).square().sum(-2))
    return solution.copy_(found.reshape(solution.shape)), residuals, *empty


def first_failure(fails: Tensor) -> Tensor:
    """LAPACK's `info`: a place on the diagonal from 1, or 0."""
    return (((fails.cumsum(-1) == 0).sum(-1) + 1) * fails.any(-1)).int()


def check(info: Tensor, name: str, is_wanted: bool) -> None:
    if is_wanted:
        aten._linalg_check_errors(info, f"torch.linalg.{name}", is_matrix=info.dim() == 0)


@replaces("linalg_cholesky_ex")
def cholesky(a: Tensor, *, upper: bool = False, check_errors: bool = False) -> Any:
    factor = square(a).mT.clone() if upper else square(a).clone()
    for k in range(a.shape[-1]):
        column = factor[..., k:, k : k + 1]
        column -= factor[..., k:, :k] @ factor[..., k : k + 1, :k].mT
        column[..., 1:, :] /= column[..., :1, :].sqrt_()
    check(info := first_failure(~(diagonal_of(factor) > 0)), "cholesky_ex", check_errors)
    return by_columns(factor.tril().mT if upper else factor.tril()), info


@replaces("cholesky_solve")
def cholesky_solve(b: Tensor, factor: Tensor, upper: bool = False) -> Tensor:
    lower = square(factor).mT if upper else factor
    halfway = torch.linalg.solve_triangular(lower, b, upper=False)
    return by_columns(torch.linalg.solve_triangular(lower.mT, halfway, upper=True))


@replaces("linalg_lu_factor_ex")
def lu(a: Tensor, *, pivot: bool = True, check_errors: bool = False) -> Any:
    """Each pivot is the first of the greatest in its column."""
    require(pivot)
    factors, steps = matrix(a).clone(), min(a.shape[-2:])
    pivots = a.new_empty((*a.shape[:-2], steps), dtype=torch.int32)
    for k in range(steps):
        rest = factors[..., k:, :]
        best = rest[..., k].abs().argmax(-1)
        pivots[..., k] = best + (k + 1)
        places = best[..., None, None].expand_as(rest[..., :1, :])
        row = rest.gather(-2, places)
        rest.scatter_(-2, places, rest[..., :1, :].clone())
        rest[..., :1, :] = row
        column, divisor = rest[..., 1:, k : k + 1], row[..., k : k + 1]
        column /= divisor.masked_fill(divisor == 0, 1)
        rest[..., 1:, k + 1 :] -= column * row[..., k + 1 :]
    check(info := first_failure(diagonal_of(factors) == 0), "lu_factor_ex", check_errors)
    return by_columns(factors), pivots, info


@replaces("linalg_lu_solve")
def lu_solve(
    factors: Tensor, pivots: Tensor, b: Tensor, *, left: bool = True, adjoint: bool = False
) -> Tensor:
    require(square(factors).dtype is matrix(b).dtype and pivots.shape == factors.shape[:-1])
    if not left:
        return lu_solve(factors, pivots, b.mT, adjoint=not adjoint).mT
    require(b.shape[-2] == factors.shape[-1])
    order, solve = torch.lu_unpack(factors, pivots, False)[0], torch.linalg.solve_triangular
    if adjoint:
        halfway = solve(factors.mT, b, upper=False)
        return by_columns(order @ solve(factors.mT, halfway, upper=True, unitriangular=True))
    halfway = solve(factors, order.mT @ b, upper=False, unitriangular=True)
    return by_columns(solve(factors, halfway, upper=True))


@replaces("_linalg_solve_ex")
def solve(a: Tensor, b: Tensor, *, left: bool = True, check_errors: bool = False) -> Any:
    is_vector = b.dim() == 1 or b.shape == a.shape[:-1]
    require(left or not is_vector)
    factors, pivots, info = lu(square(a))
    check(info, "solve_ex", check_errors)
    result = lu_solve(factors, pivots, b[..., None] if is_vector else b, left=left)
    return by_columns(result[..., 0]) if is_vector else result, factors, pivots, info


@replaces("linalg_inv_ex")
def inverse(a: Tensor, *, check_errors: bool = False) -> Any:
    factors, pivots, info = lu(square(a))
    check(info, "inv_ex", check_errors)
    return lu_solve(factors, pivots, torch.eye(a.shape[-1], dtype=a.dtype, device=a.device)), info


# The gradients of these expect the factors of a contiguous matrix's transpose, so they get none.
composes("linalg_det")(lambda a: aten._linalg_det(by_columns(square(a)))[0])
composes("linalg_slogdet")(lambda a: aten._linalg_slogdet(by_columns(square(a)))[:2])


def signed_diagonal(a: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Numbers whose product is the determinant, then the factors and their pivots."""
    require(not square(a).is_contiguous() or a.mT.is_contiguous())
    factors, pivots, _ = lu(a)
    stays = pivots == torch.arange(1, a.shape[-1] + 1, device=a.device)
    return diagonal_of(factors).where(stays, -diagonal_of(factors)), factors, pivots


@replaces("_linalg_det")
def determinant(a: Tensor) -> Any:
    numbers, *factors = signed_diagonal(a)
    return numbers.prod(-1), *factors


@replaces("_linalg_slogdet")
def sign_and_logarithm(a: Tensor) -> Any:
    numbers, *factors = signed_diagonal(a)
    return numbers.sign().prod(-1), numbers.abs().log().sum(-1), *factors


@replaces("linalg_matrix_exp")
def exponential(a: Tensor) -> Tensor:
    """Taylor's series in float64 of the matrix, halved until its norm is below 1, then squared."""
    if square(a).numel() == 0:
        return a.clone()
    norm = a.double().abs().sum(-1, True).amax(-2, True)
    halvings = torch.frexp(norm.nan_to_num(0, 0))[1].clamp_min(0)
    small = times_power_of_two(a.double(), -halvings)
    result = identity = torch.eye(a.shape[-1], dtype=torch.float64, device=a.device)
    for n in range(18, 0, -1):
        result = identity + small @ result / n
    for n in range(halvings.max()):
        result = torch.where(n < halvings, result @ result, result)
    return result.to(a.dtype).contiguous()


keeps("lu_unpack linalg_cholesky")
