"""Times a training step in truevec.torch.exact() beside PyTorch's own, on a GPU.

python perf/exact_mode.py [--profile]
"""

import argparse
import contextlib
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch_geometric.nn import GCN
from transformers import GPT2Config, GPT2LMHeadModel

import truevec.torch

Task = tuple[Any, Callable[[], Any]]


def gcn() -> Task:
    nodes, edges = 10**6, torch.randint(10**6, (2, 10**7))
    features, labels = torch.randn(nodes, 64), torch.randint(16, (nodes,))
    model = GCN(64, 64, num_layers=2, out_channels=16)
    return model, lambda: torch.nn.functional.cross_entropy(model(features, edges), labels)


def gpt2() -> Task:
    model = GPT2LMHeadModel(GPT2Config(resid_pdrop=0.0, embd_pdrop=0.0, attn_pdrop=0.0))
    tokens = torch.randint(50257, (8, 1024))
    return model, lambda: model(tokens, labels=tokens, use_cache=False).loss


@contextlib.contextmanager
def deterministic() -> Iterator[None]:
    torch.use_deterministic_algorithms(True)
    yield
    torch.use_deterministic_algorithms(False)


def compare(name: str, task: Task, peer_name: str, peer: Callable[[], Any], profile: bool) -> None:
    """A step is the forward and the backward pass. Each timed one must give the peer's gradient
    nearly, and in the exact mode the same bits every time."""
    model, loss_of = task

    def step(mode: Any) -> tuple[float, Any]:
        model.zero_grad()
        torch.cuda.synchronize()
        start = time.perf_counter()
        with mode:
            loss_of().backward()
        torch.cuda.synchronize()
        seconds = time.perf_counter() - start
        return seconds, torch.cat([weight.grad.flatten() for weight in model.parameters()])

    _, first = step(truevec.torch.exact())
    step(peer())
    times = []
    for _ in range(5):
        (ours, gradient), (theirs, near) = step(truevec.torch.exact()), step(peer())
        if not torch.equal(gradient, first) or not (gradient - near).norm() < 1e-3 * near.norm():
            raise SystemExit(f"{name}: the gradient is wrong")
        times.append((ours, theirs))
    ours, theirs = (1e3 * statistics.median(column) for column in zip(*times, strict=True))
    print(f"| {name} | {ours:.1f} | {peer_name} | {theirs:.1f} | {ours / theirs:.2f} |")
    if profile:
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
            step(truevec.torch.exact())
        for event in sorted(profiler.key_averages(), key=lambda e: -e.device_time_total)[:24]:
            print(f"{event.device_time_total / 1e3:8.1f} ms {event.count:5} {event.key[:170]}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", action="store_true", help="also list the slowest kernels")
    options = parser.parse_args()
    print(f"{torch.cuda.get_device_name()}\n\n| work | exact (ms) | peer | peer (ms) | ratio |")
    print("|---|---|---|---|---|")
    with torch.device("cuda"):
        graph, text = gcn(), gpt2()
    compare(
        "GCN, 10^6 nodes, 10^7 edges", graph, "deterministic mode", deterministic, options.profile
    )
    compare("GPT-2 small, 8 x 1,024 tokens", text, "eager", contextlib.nullcontext, options.profile)
