"""Sums over the ranks of torch.distributed that do not depend on a collective's algorithm.

Rank r is dealt everyone's share r, and adds those exactly. With the gathering of the results, that
moves as many bytes as a ring does.
"""

from collections import deque
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from truevec.torch._kernels import reduce

# A thread of gloo's lets go of a piece of work a moment after it has finished. If that freed the
# work, the thread would need the GIL, and a process that destroys its group or ends at that moment
# would hang or abort. So the last few are held here, without their memory.
finished: deque[Any] = deque(maxlen=8)


def exchange(method: str, sent: Tensor, shape: Any, group: Any, *more: Any) -> Tensor:
    """By the group's own method, which a coalescing manager does not put off."""
    group = dist.group.WORLD if group is None else group
    sent, received = sent.contiguous().detach(), sent.new_empty(shape)
    work = getattr(group, method)(received, sent, *more)
    work.wait()
    if group._get_backend(sent.device).name() != "gloo":
        return received
    finished.append(work)
    result = received.clone()
    sent.set_()
    received.untyped_storage().resize_(0)
    return result


def dealt(shares: Tensor, group: Any) -> Tensor:
    """Row r of the result is the row of rank r's `shares` that is meant for this rank."""
    return exchange("alltoall_base", shares, shares.shape, group, [], [])


def gathered(share: Tensor, group: Any) -> Tensor:
    """Every rank's vector, one after another."""
    size = dist.get_world_size(group) * len(share)
    return exchange("_allgather_base", share, size, group)


def reduce_shares(name: str, shares: Tensor, group: Any) -> Tensor:
    """A reduction over the ranks of the row of `shares` that is meant for this rank."""
    return reduce(name, dealt(shares, group), None, [0], False).to(shares.dtype)


def reduce_everywhere(name: str, tensor: Tensor, group: Any) -> Tensor:
    """A reduction over the ranks of each element, as a new tensor."""
    ranks, size = dist.get_world_size(group), tensor.numel()
    shares = tensor.reshape(-1)
    if size % ranks:
        shares = torch.nn.functional.pad(shares, (0, -size % ranks))
    mine = reduce_shares(name, shares.view(ranks, len(shares) // ranks), group)
    return gathered(mine, group)[:size].view(tensor.shape)


def all_reduce(tensor: Tensor, group: Any = None, *, average: bool = False) -> Tensor:
    """Replaces each element by its exact sum over the ranks, or its mean, rounded once.

    Like `torch.distributed.all_reduce` it works in place and outside autograd, and every rank
    passes the same shape and dtype. It returns `tensor`.
    """
    # A process outside the group takes no part.
    if dist.get_world_size(group) < 1 or tensor.numel() == 0:
        return tensor
    with torch.no_grad():
        return tensor.copy_(reduce_everywhere("mean" if average else "sum", tensor, group))


def all_reduce_hook(group: Any, bucket: dist.GradBucket) -> torch.futures.Future[Tensor]:
    """For `DistributedDataParallel.register_comm_hook(group, ...)`: the exact mean gradient.

    It does not overlap the backward pass.
    """
    buffer = bucket.buffer()
    done = torch.futures.Future(devices=[buffer.device] if buffer.is_cuda else None)
    done.set_result(all_reduce(buffer, group, average=True))
    return done
