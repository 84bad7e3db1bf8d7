"""Runs on four gloo processes, and on groups of the first 1, 2, 3 and 4 of them; or with the
argument `cuda`, on one NCCL process. Prints a hash of the trained weights for each group."""

import faulthandler
import hashlib
import importlib
import os
import sys
import tempfile

import numpy as np
import pytest
import torch
import torch.distributed as dist
import torch.distributed._functional_collectives as functional
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor import DeviceMesh

import truevec
import truevec.torch as tt

DEVICE = sys.argv[1]


def hard(*shape):
    """The same on every rank. Ordinary sums of these depend on the order."""
    rng = np.random.RandomState(0)
    values = np.ldexp(rng.randint(-(2**23), 2**23, shape), rng.randint(-26, -20, shape))
    return torch.tensor(values, dtype=torch.float32, device=DEVICE)


def same(found, expected):
    torch.testing.assert_close(found, expected, rtol=0, atol=0, equal_nan=True)


def collectives(group, rank, ranks):
    for dtype in torch.float32, torch.bfloat16:
        terms = hard(ranks, ranks, 37).to(dtype)
        for op, function in ("SUM", tt.sum), ("AVG", tt.mean), ("MAX", tt.amax):
            expected, mine = function(terms, 0), terms[rank]
            options = {"op": getattr(dist.ReduceOp, op), "group": group}
            work = dist.all_reduce(x := mine.clone(), async_op=True, **options)
            work.wait()
            same([x, *work.get_future().value()], [expected] * 2)
            assert work.is_completed()
            dist.reduce(x := mine.clone(), ranks - 1, **options)
            same(x, expected if rank == ranks - 1 else mine)
            dist.reduce_scatter_tensor(x := mine.new_empty(37), mine.flatten(), **options)
            same(x, expected[rank])
            uneven = [row[i:] for i, row in enumerate(mine)]
            dist.reduce_scatter(x := mine.new_empty(37 - rank), uneven, **options)
            same(x, expected[rank, rank:])
            with dist._coalescing_manager(group):
                dist.all_reduce(x := mine.clone(), **options)
                dist.all_reduce(y := mine[0, :1].clone(), **options)
                dist.reduce(z := mine.clone(), 0, **options)
            same((x, y, z), (expected, expected[0, :1], mine if rank else expected))
            op = op.lower()
            same(functional.all_reduce(mine, op, group).wait(), expected)
            same(functional.reduce_scatter_tensor(mine, op, 0, group).wait()[0], expected[rank])
            [x] = functional.reduce_scatter_tensor_coalesced([mine], op, [0], group)
            same(x.wait()[0], expected[rank])
    dist.all_reduce(x := torch.tensor(rank, device=DEVICE), group=group)
    assert x == sum(range(ranks))
    dist.all_reduce(mine[:0], group=group)
    with pytest.raises(tt.NotExactError, match="PRODUCT"):
        dist.all_reduce(mine, dist.ReduceOp.PRODUCT, group)
    if DEVICE == "cuda":
        batch = dist._coalescing_manager(group, torch.device("cuda", 0))
        with batch, pytest.raises(tt.NotExactError, match="batching"):
            dist.reduce(mine, 0, group=group)


def wrappers(group, rank, ranks):
    terms = hard(ranks, 5, 7)

    def gradient(model, weight):
        for _ in range(2):
            model.zero_grad()
            (model(torch.eye(7, device=DEVICE)).T * terms[rank]).sum().backward()
        return weight.grad

    def layer():
        torch.manual_seed(0)
        return torch.nn.Linear(7, 5, bias=False, device=DEVICE)

    model = torch.nn.parallel.DistributedDataParallel(plain := layer(), process_group=group)
    # It scales each gradient before they are added.
    same(gradient(model, plain.weight), tt.sum(terms * (1 / ranks), 0))

    model = fully_shard(layer(), mesh=DeviceMesh.from_group(group, DEVICE))
    sharded = model.weight
    same(gradient(model, sharded).full_tensor(), tt.mean(terms, 0))
    plain.weight.grad = tt.mean(terms, 0)
    for weight in plain.weight, sharded:
        torch.optim.AdamW([weight]).step()
    same(sharded.full_tensor(), plain.weight)

    results = []
    for weight in plain.weight, sharded:
        torch.manual_seed(1)
        torch.nn.init.normal_(weight, generator=torch.Generator(DEVICE).manual_seed(2))
        results.append(torch.dropout(weight + torch.rand_like(weight), 0.5, True))
    same(results[1].full_tensor(), results[0])
    with pytest.raises(TypeError, match="parameter 0 is a DTensor"):
        tt.GradientSum(model.parameters())
    if DEVICE == "cuda":
        with pytest.raises(tt.NotExactError, match="shards"):
            dist.tensor.randn(4, device_mesh=sharded.device_mesh)


def gradient_sums(group, rank, ranks):
    def total_of(columns, **options):
        weights = [torch.zeros(len(column[0]), device=DEVICE) for column in columns]
        total = tt.GradientSum(weights)
        for i in range(rank, 4, ranks):
            for weight, column in zip(weights, columns, strict=True):
                weight.grad = column[i] if i < len(column) else None
            total.collect()
        total.finish(group, **options)
        return [weight.grad for weight in weights]

    ties = torch.tensor([[2.0**24], [1], [1], [-(2.0**24)]], device=DEVICE)
    powers = torch.tensor([[2.0**100], [1], [2.0**-100], [-(2.0**100)]], device=DEVICE)
    spread = hard(4, 50) * powers
    spread[3], spread[1, 25:] = -spread[0], 0
    spread[2, :2] = torch.tensor([torch.inf, torch.nan])
    # Only the first micro-batch has a gradient for the last parameter.
    same(total_of([ties, spread, ties[:1]]), [ties[1] * 2, truevec.sum(spread, 0), ties[0]])
    same(total_of([spread[:3]], divide_by=3), [tt.mean(spread[:3], 0)])
    if ranks > 1:
        with pytest.raises(ValueError, match="disagree on divide_by"):
            total_of([ties], divide_by=rank)
        with pytest.raises(ValueError, match="disagree on the parameters"):
            total_of([ties] * (1 + rank))


def training(group, rank, ranks):
    """With four ranks, one has no micro-batch."""
    nn = torch.nn
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(9, 17), nn.Tanh(), nn.Dropout(0.2), nn.Linear(17, 3)).to(DEVICE)
    optimiser, total = torch.optim.AdamW(model.parameters()), tt.GradientSum(model.parameters())
    for step in range(3):
        for batch in range(rank, 3, ranks):
            torch.manual_seed(3 * step + batch)
            model(torch.randn(4, 9, device=DEVICE)).square().sum().backward()
            total.collect()
        total.finish(group, divide_by=3)
        optimiser.step()
    weights = nn.utils.parameters_to_vector(model.parameters()).detach().cpu()
    os.write(1, f"{ranks} {hashlib.sha256(weights.numpy()).hexdigest()[:16]}\n".encode())


def outside_the_mode(group, rank, ranks):
    terms = hard(ranks, 5, 7)
    same(tt.all_reduce(terms[rank].clone().T, group), tt.sum(terms, 0).T)
    assert tt.all_reduce(torch.tensor(rank, device=DEVICE), group) == sum(range(ranks))
    layer = torch.nn.Linear(35, 1, bias=False, device=DEVICE)
    model = torch.nn.parallel.DistributedDataParallel(layer, process_group=group)
    model.register_comm_hook(group, tt.all_reduce_hook)
    model(terms[rank].flatten()).backward()
    same(layer.weight.grad.view(5, 7), tt.mean(terms, 0))


def run(rank, everyone, folder):
    faulthandler.dump_traceback_later(200, exit=True)
    backend = "nccl" if DEVICE == "cuda" else "gloo"
    dist.init_process_group(backend, f"file://{folder}/store", rank=rank, world_size=everyone)
    for ranks in range(1, everyone + 1):
        group = dist.new_group(range(ranks))
        if rank < ranks:
            with tt.exact():
                for check in collectives, wrappers, gradient_sums, training:
                    check(group, rank, ranks)
            outside_the_mode(group, rank, ranks)  # Last, so that the process ends after the hook.
    dist.destroy_process_group()


if __name__ == "__main__":
    os.environ.update(GLOO_SOCKET_IFNAME="lo", NCCL_SOCKET_IFNAME="lo")
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        if DEVICE == "cuda":
            torch.cuda.set_device(0)
            run(0, 1, folder)
        else:
            # What is imported here, the processes share. This one compiles optimisers' source.
            with tt.exact():
                importlib.import_module("torch.distributed.optim")
            torch.multiprocessing.start_processes(run, (4, folder), 4, start_method="fork")
