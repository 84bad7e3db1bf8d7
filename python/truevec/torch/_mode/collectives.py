"""Reductions of reals between ranks. The backend only moves the terms, and truevec adds them.

Each is finished, or on a GPU queued on the current stream, when it returns. PyTorch's functional
collectives, DistributedDataParallel and FSDP all call these operations.
"""

import threading
from collections.abc import Callable
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from truevec.torch._distributed import reduce_everywhere, reduce_shares
from truevec.torch._mode.table import keeps, patches, real, replaces, require

# These only move values, or call the operations below.
keeps(
    "_c10d_functional:: _c10d_functional_autograd:: c10d_functional:: _dtensor:: fsdp:: _chunk_cat"
)
keeps(
    """
    c10d::allgather_coalesced c10d::allgather_into_tensor_coalesced c10d::monitored_barrier
    c10d::recv_any_source
    """
)


class Batching(threading.local):
    depth = 0
    """While it is positive NCCL holds back what it is given, so nothing could be added between."""


batching = Batching()


def reduction(op: Any, tensors: list[Tensor]) -> str:
    """truevec's name for a ReduceOp."""
    require(not batching.depth, "the backend is batching its calls; give the manager no device")
    for tensor in tensors:
        real(tensor)
    kind = dist.ReduceOp.RedOpType(op.op()).name
    require(kind in ("SUM", "AVG", "MIN", "MAX"), f"truevec does not replace ReduceOp.{kind}")
    return "mean" if kind == "AVG" else kind.lower()


def are_integers(tensors: list[Tensor]) -> bool:
    return not any(x.is_floating_point() or x.is_complex() for x in tensors)


def done(results: list[Tensor]) -> Any:
    future = torch.futures.Future(devices=list({x.device for x in results if x.is_cuda}))
    future.set_result(results)
    return torch._C._distributed_c10d._create_work_from_future(future).boxed()


def reduced(tensors: list[Tensor], group: Any, op: Any) -> list[Tensor]:
    name = reduction(op, tensors)
    return [reduce_everywhere(name, x, dist.ProcessGroup.unbox(group)) for x in tensors]


@replaces("c10d::allreduce_coalesced_")
def all_reduce_each(tensors: list[Tensor], group: Any, op: Any, *_: Any) -> Any:
    if are_integers(tensors):
        return NotImplemented
    for tensor, result in zip(tensors, reduced(tensors, group, op), strict=True):
        tensor.detach().copy_(result)
    return done(tensors)


@replaces("c10d::allreduce_")
def all_reduce(tensors: list[Tensor], group: Any, op: Any, *_: Any) -> Any:
    if are_integers(tensors):
        return NotImplemented
    require(len(tensors) == 1, "truevec replaces it for one tensor on each rank")
    return tensors, all_reduce_each(tensors, group, op)


@replaces("c10d::reduce_")
def reduce(tensors: list[Tensor], group: Any, op: Any, root: int, *_: Any) -> Any:
    if are_integers(tensors):
        return NotImplemented
    members = dist.ProcessGroup.unbox(group)
    require(len(tensors) == 1 and 0 <= root < members.size())
    [result] = reduced(tensors, group, op)
    if members.rank() == root:
        tensors[0].detach().copy_(result)
    return done(tensors)


@replaces("c10d::reduce_scatter_tensor_coalesced_")
def reduce_scatter_each(
    outputs: list[Tensor], inputs: list[Tensor], group: Any, op: Any, *_: Any
) -> Any:
    if are_integers(inputs):
        return NotImplemented
    name, members = reduction(op, inputs), dist.ProcessGroup.unbox(group)
    pairs = list(zip(outputs, inputs, strict=True))
    for out, x in pairs:
        require(x.dtype is out.dtype and x.numel() == members.size() * out.numel())
    for out, x in pairs:
        shares = x.reshape(members.size(), out.numel())
        out.detach().copy_(reduce_shares(name, shares, members).view(out.shape))
    return done(outputs)


@replaces("c10d::_reduce_scatter_base_")
def reduce_scatter(out: Tensor, x: Tensor, group: Any, op: Any, *_: Any) -> Any:
    return (
        NotImplemented if are_integers([x]) else (out, reduce_scatter_each([out], [x], group, op))
    )


@replaces("c10d::reduce_scatter_")
def reduce_scatter_lists(
    outputs: list[Tensor], inputs: list[list[Tensor]], group: Any, op: Any, *_: Any
) -> Any:
    """The ranks' shares may differ in size."""
    if are_integers(outputs):
        return NotImplemented
    members = dist.ProcessGroup.unbox(group)
    require(len(outputs) == len(inputs) == 1 and len(inputs[0]) == members.size())
    [out], [shares] = outputs, inputs
    require(shares[members.rank()].numel() == out.numel())
    padded = torch.nn.utils.rnn.pad_sequence([x.reshape(-1) for x in shares], batch_first=True)
    mine = out.new_empty(padded.shape[1])
    reduce_scatter_each([mine], [padded], group, op)
    out.detach().copy_(mine[: out.numel()].view(out.shape))
    return outputs, done(outputs)


def counting(step: int) -> Callable[..., Any]:
    def call(original: Callable[..., Any], *args: Any) -> Any:
        result = original(*args)
        batching.depth = max(batching.depth + step, 0)
        return result

    return call


if dist.is_available():
    patches(dist.ProcessGroup, "_start_coalescing")(counting(1))
    patches(dist.ProcessGroup, "_end_coalescing")(counting(-1))
