"""Trains an unedited GPT-2 of transformers, with dropout, and prints a hash of its weights.

    python same_weights.py [cpu|cuda]
    torchrun --standalone --nproc-per-node 3 same_weights.py [cpu|cuda]

The hash is the same on any CPU or GPU, and for any number of threads or processes.
"""

import hashlib
import os
import sys

import torch
import torch.distributed as dist
from transformers import GPT2Config, GPT2LMHeadModel

import truevec.torch

STEPS, MICRO_BATCHES = 8, 4

truevec.torch.enable()

device = sys.argv[1] if len(sys.argv) > 1 else "cpu"
rank, ranks = int(os.environ.get("RANK", "0")), int(os.environ.get("WORLD_SIZE", "1"))
if device == "cuda":
    torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", "0")))
if ranks > 1:
    dist.init_process_group("nccl" if device == "cuda" else "gloo")

torch.manual_seed(0)
data = torch.randint(100, (MICRO_BATCHES, 2, 16), device=device)
sizes = {"vocab_size": 100, "n_positions": 16, "n_embd": 48, "n_layer": 2, "n_head": 4}
model = GPT2LMHeadModel(GPT2Config(bos_token_id=0, eos_token_id=0, **sizes)).to(device)
optimiser = torch.optim.AdamW(model.parameters(), lr=0.01)
total = truevec.torch.GradientSum(model.parameters())

for step in range(STEPS):
    for batch in range(rank, MICRO_BATCHES, ranks):
        # Dropout then depends on the micro-batch, and not on the process that takes it.
        torch.manual_seed(step * MICRO_BATCHES + batch)
        model(data[batch], labels=data[batch]).loss.backward()
        total.collect()
    total.finish(divide_by=MICRO_BATCHES)
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimiser.step()

if rank == 0:
    loss = model.eval()(data[0], labels=data[0]).loss.item()
    weights = torch.nn.utils.parameters_to_vector(model.parameters()).detach().cpu()
    print(f"loss {loss:.4f} hash {hashlib.sha256(weights.numpy()).hexdigest()[:16]}")
if ranks > 1:
    dist.destroy_process_group()
