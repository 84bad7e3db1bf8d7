"""A training step in truevec.torch.exact(), beside PyTorch's own."""

import contextlib
import importlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch

import truevec.torch
from speed.contenders import Contender, Entrants
from speed.work import Step

Task = tuple[Any, Callable[[], Any]]


def gcn() -> Task:
    nodes, edges = 10**6, torch.randint(10**6, (2, 10**7))
    features, labels = torch.randn(nodes, 64), torch.randint(16, (nodes,))
    model = importlib.import_module("torch_geometric.nn").GCN(64, 64, num_layers=2, out_channels=16)
    return model, lambda: torch.nn.functional.cross_entropy(model(features, edges), labels)


def gpt2() -> Task:
    transformers = importlib.import_module("transformers")
    model = transformers.GPT2LMHeadModel(
        transformers.GPT2Config(resid_pdrop=0.0, embd_pdrop=0.0, attn_pdrop=0.0)
    )
    tokens = torch.randint(50257, (8, 1024))
    return model, lambda: model(tokens, labels=tokens, use_cache=False).loss


@contextlib.contextmanager
def deterministic() -> Iterator[None]:
    torch.use_deterministic_algorithms(True)
    yield
    torch.use_deterministic_algorithms(False)


MODES: dict[str, Callable[[], Any]] = {
    "ours": truevec.torch.exact,
    "deterministic": deterministic,
    "eager": contextlib.nullcontext,
}


def entrants(step: Step) -> Entrants:
    # What earlier rows left in PyTorch's cache would crowd out the scratch memory.
    torch.cuda.empty_cache()
    torch.manual_seed(0)
    with torch.device("cuda"):
        model, loss_of = {"GCN": gcn, "GPT-2": gpt2}[step.model]()

    def run(mode: str) -> None:
        model.zero_grad()
        with MODES[mode]():
            loss_of().backward()
        torch.cuda.synchronize()

    def gradient(mode: str) -> Any:
        run(mode)
        return torch.cat([weight.grad.flatten() for weight in model.parameters()])

    def fault() -> str:
        first, second, near = map(gradient, ["ours", "ours", "eager"])
        right = torch.equal(first, second) and (first - near).norm() < 1e-3 * near.norm()
        return "" if right else "the gradient varies, or is far from PyTorch's"

    return lambda name: Contender(partial(run, name), fault if name == "ours" else str)
