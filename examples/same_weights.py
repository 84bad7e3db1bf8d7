"""Trains two unedited models in truevec's exact mode, and prints a hash of their weights.

    python same_weights.py [DEVICE]

The hashes are the same on any CPU or GPU, at any number of threads. It needs torch_geometric and
transformers.
"""

import hashlib
import sys
from collections.abc import Callable

import numpy as np
import torch
from torch_geometric.nn import GCN
from transformers import GPT2Config, GPT2LMHeadModel

import truevec.torch

Task = tuple[torch.nn.Module, Callable[[], torch.Tensor]]


def draw(seed: int, shape: tuple[int, ...], below: int, device: str) -> torch.Tensor:
    """PyTorch's own random numbers depend on the processor, so these come from integers."""
    return torch.from_numpy(np.random.RandomState(seed).randint(below, size=shape)).to(device)


def gcn(device: str) -> Task:
    labels, edges = torch.arange(500, device=device) // 125, draw(1, (2, 1500), 125, device)
    edges += 125 * draw(3, (1500,), 4, device)  # Four communities.
    features = draw(2, (500, 16), 64, device) / 64 + torch.nn.functional.one_hot(labels, 16)
    model = GCN(16, 32, num_layers=2, out_channels=4)
    return model, lambda: torch.nn.functional.cross_entropy(model(features, edges), labels)


def gpt2(device: str) -> Task:
    tokens = draw(0, (4, 32), 100, device)
    no_dropout = {"resid_pdrop": 0.0, "embd_pdrop": 0.0, "attn_pdrop": 0.0}
    sizes = {"vocab_size": 100, "n_positions": 32, "n_embd": 48, "n_layer": 2, "n_head": 4}
    model = GPT2LMHeadModel(GPT2Config(bos_token_id=0, eos_token_id=0, **sizes, **no_dropout))
    return model, lambda: model(tokens, labels=tokens).loss


def prepare(task: Callable[[str], Task], device: str) -> Task:
    model, loss_of = task(device)
    for seed, weight in enumerate(model.to(device).parameters()):
        if weight.dim() > 1:
            weight.data.copy_((draw(seed, weight.shape, 256, device) - 128) / 2048)
    return model, loss_of


def train(model: torch.nn.Module, loss_of: Callable[[], torch.Tensor]) -> str:
    optimiser = torch.optim.AdamW(model.parameters(), lr=0.01)
    losses = []
    for _ in range(20):
        optimiser.zero_grad()
        loss = loss_of()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        losses.append(loss.item())
    weights = b"".join(weight.detach().cpu().numpy().tobytes() for weight in model.parameters())
    return (
        f"loss {losses[0]:.4f} to {losses[-1]:.4f} hash {hashlib.sha256(weights).hexdigest()[:16]}"
    )


if __name__ == "__main__":
    device = sys.argv[1] if len(sys.argv) > 1 else "cpu"
    for task in gcn, gpt2:
        print(task.__name__, "plain", train(*prepare(task, device)))
        prepared = prepare(task, device)
        with truevec.torch.exact():
            print(task.__name__, "exact", train(*prepared))
