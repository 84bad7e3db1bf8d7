"""The QR decomposition, which orthogonal initialisers need, by Householder reflections with
LAPACK's signs. It takes a few operations for each column."""

import torch
from torch import Tensor

from truevec.torch._mode.table import real, replaces, require


def reflect(block: Tensor, vector: Tensor, factor: Tensor) -> None:
    block -= (factor * vector) * (vector.mT @ block)


def by_columns(x: Tensor) -> Tensor:
    return x.mT.contiguous().mT


@replaces("linalg_qr")
def qr(a: Tensor, mode: str = "reduced") -> tuple[Tensor, Tensor]:
    require(real(a).element_size() > 2 and a.dim() > 1 and mode in ("reduced", "complete", "r"))
    r, rows, steps, reflections = a.clone(), a.shape[-2], min(a.shape[-2:]), []
    for k in range(steps):
        column = r[..., k:, k : k + 1]
        first, is_done = column[..., :1, :], (column[..., 1:, :] == 0).all(-2, keepdim=True)
        diagonal = -torch.linalg.vector_norm(column, dim=-2, keepdim=True).copysign(first)
        vector = (column / (first - diagonal)).masked_fill_(is_done, 0)
        vector[..., 0, :] = 1
        reflections.append((vector, ((diagonal - first) / diagonal).masked_fill_(is_done, 0)))
        reflect(r[..., k:, k + 1 :], *reflections[-1])
        first.copy_(first.where(is_done, diagonal))
    kept = rows if mode == "complete" else steps
    r = by_columns(r[..., :kept, :].triu())
    if mode == "r":
        return a.new_empty(0), r
    q = torch.eye(rows, kept, dtype=a.dtype, device=a.device).repeat(*a.shape[:-2], 1, 1)
    for k in reversed(range(steps)):
        reflect(q[..., k:, k:], *reflections[k])
    return by_columns(q), r
