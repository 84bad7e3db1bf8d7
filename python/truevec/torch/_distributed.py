"""Sums over the ranks of torch.distributed that do not depend on a collective's algorithm."""

from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from truevec.torch._kernels import reduce


def all_reduce(tensor: Tensor, group: Any = None, *, average: bool = False) -> Tensor:
    """Replaces each element by its exact sum over the ranks, or its mean, rounded once.

    Like `torch.distributed.all_reduce` it works in place and outside autograd, and every rank
    passes the same shape and dtype. It returns `tensor`.
    """
    ranks = dist.get_world_size(group)
    size = tensor.numel()
    if ranks < 1 or size == 0:  # A process outside the group takes no part.
        return tensor
    with torch.no_grad():
        # Rank r adds up everyone's slice r. That moves as many bytes as a ring does.
        slices = torch.nn.functional.pad(tensor.reshape(-1), (0, -size % ranks)).view(ranks, -1)
        copies = torch.empty_like(slices)
        dist.all_to_all_single(copies, slices, group=group)
        mine = reduce("mean" if average else "sum", copies, None, [0], False).to(tensor.dtype)
        dist.all_gather_into_tensor(copies.view(-1), mine, group=group)
        return tensor.copy_(copies.view(-1)[:size].view(tensor.shape))


def all_reduce_hook(group: Any, bucket: dist.GradBucket) -> torch.futures.Future[Tensor]:
    """For `DistributedDataParallel.register_comm_hook(group, ...)`: the exact mean gradient.

    It does not overlap the backward pass.
    """
    buffer = bucket.buffer()
    done = torch.futures.Future(devices=[buffer.device] if buffer.is_cuda else None)
    done.set_result(all_reduce(buffer, group, average=True))
    return done
