"""Whole models in the exact mode, and over several processes."""

import functools
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import truevec
from libraries import missing, need, need_gpu

torch = need("torch")
tt = need("truevec.torch")

EXAMPLE = Path(__file__).parents[2] / "examples/same_weights.py"


@functools.cache
def trained(device, threads, capability=""):
    """For each model and way, its first loss, its last and its hash."""
    for module in "torch_geometric", "transformers":
        if importlib.util.find_spec(module) is None:
            missing(f"{module} is not installed")
    settings = {"OMP_NUM_THREADS": str(threads)} | (
        {"ATEN_CPU_CAPABILITY": capability} if capability else {}
    )
    output = subprocess.check_output(
        [sys.executable, EXAMPLE, device], env=os.environ | settings, text=True
    )
    lines = map(str.split, output.splitlines())
    return {(words[0], words[1]): (float(words[3]), float(words[5]), words[7]) for words in lines}


@pytest.mark.parametrize("model", ["gcn", "gpt2"])
def test_the_loss_falls_as_it_does_outside(model):
    first, last, _ = trained("cpu", 1)[model, "exact"]
    assert last < 0.9 * first
    assert (first, last) == pytest.approx(trained("cpu", 1)[model, "plain"][:2], rel=0.02)


@pytest.mark.parametrize("machine", [("cpu", 3), ("cpu", 2, "default"), ("cuda", 2)], ids=str)
def test_training_gives_one_hash(machine):
    if machine[0] == "cuda":
        need_gpu()
    for model in "gcn", "gpt2":
        assert trained(*machine)[model, "exact"] == trained("cpu", 1)[model, "exact"]


def test_a_prompt_has_the_same_logits_alone_and_in_a_padded_batch():
    transformers = need("transformers")
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained("distilbert/distilgpt2")
        model = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    except OSError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"distilgpt2 cannot be downloaded: {error}")
    tokenizer.pad_token = tokenizer.eos_token
    prompts = [
        "Sums do not care about order",
        "A much longer prompt makes the batch pad the first one with tokens",
    ]
    alone = tokenizer(prompts[:1], return_tensors="pt")
    with torch.no_grad():
        theirs = model(**alone).logits[0]
        with tt.exact():
            ours = model(**alone).logits[0]
            for side in "left", "right":
                batch = tokenizer(prompts, padding=True, padding_side=side, return_tensors="pt")
                positions = (batch.attention_mask.cumsum(1) - 1).clamp(min=0)
                logits = model(**batch, position_ids=positions).logits[0]
                assert torch.equal(logits[batch.attention_mask[0].bool()], ours)
    torch.testing.assert_close(ours, theirs, rtol=1e-5, atol=1e-4)


def on_a_rank(rank, ranks, folder):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.distributed.init_process_group(
        "gloo", f"file://{folder}/store", rank=rank, world_size=ranks
    )
    rng = np.random.default_rng(0)
    terms = torch.tensor(
        rng.normal(size=(ranks, 5, 7)) * 10.0 ** rng.integers(-8, 8, (ranks, 5, 7))
    ).float()
    assert torch.equal(tt.all_reduce(terms[rank].clone().T), truevec.sum(terms, 0).T)
    assert tt.all_reduce(torch.tensor(rank)).item() == sum(range(ranks))

    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(35, 1, bias=False))
    model.register_comm_hook(None, tt.all_reduce_hook)
    for _ in range(2):
        model.zero_grad()
        with tt.exact():
            model(terms[rank].flatten()).backward()
        assert torch.equal(model.module.weight.grad.view(5, 7), truevec.mean(terms, 0))
    # A thread of Gloo's needs the GIL to free the last collective's tensors. PyTorch 2.11 hangs if
    # the group is freed before then, and aborts if Python is finalised, so neither is done.
    torch.distributed.barrier()
    os._exit(0)


def test_all_reduce_and_its_hook_on_three_processes(tmp_path):
    torch.multiprocessing.spawn(on_a_rank, (3, tmp_path), 3)
