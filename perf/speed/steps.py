"""Whole models in truevec.torch.exact(), beside PyTorch's own kernels in the same dtype."""

import contextlib
import gc
import importlib
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor

import truevec.torch
from speed.contenders import Contender, Entrants
from speed.wall_clock import Prepared
from speed.work import Step
from truevec.torch._mode.dispatch import registry

# Does the work, and returns what is checked: the gradients, or the logits.
Task = Callable[[], list[Tensor]]
WORDS = 32_000


def from_config(name: str, step: Step, **settings: Any) -> Any:
    architecture = getattr(importlib.import_module("transformers"), name)
    return architecture(architecture.config_class(**settings)).to(getattr(torch, step.dtype))


def training(model: Any, loss: Callable[[], Tensor]) -> Task:
    return lambda: list(torch.autograd.grad(loss(), list(model.parameters())))


def gcn(step: Step) -> Task:
    nodes, edges = 10**6, torch.randint(10**6, (2, 10**7))
    features, labels = torch.randn(nodes, 64), torch.randint(16, (nodes,))
    model = importlib.import_module("torch_geometric.nn").GCN(64, 64, num_layers=2, out_channels=16)
    return training(
        model, lambda: torch.nn.functional.cross_entropy(model(features, edges), labels)
    )


def gpt2(step: Step) -> Task:
    model = from_config("GPT2LMHeadModel", step, resid_pdrop=0.0, embd_pdrop=0.0, attn_pdrop=0.0)
    tokens = torch.randint(50257, (step.batch, step.length))
    return training(model, lambda: model(tokens, labels=tokens, use_cache=False).loss)


def resnet(step: Step) -> Task:
    model = from_config("ResNetForImageClassification", step, num_labels=1000)
    # The usual start, without which a change in a last bit grows to a tenth of the gradient.
    for name, weight in model.named_parameters():
        if name.endswith("layer.2.normalization.weight"):
            torch.nn.init.constant_(weight, 0.1)
    images = torch.randn(step.batch, 3, step.length, step.length)
    labels = torch.randint(1000, (step.batch,))
    return training(model, lambda: model(images, labels=labels).loss)


def llama(step: Step) -> Task:
    """Of 0.67 billion weights."""
    sizes = {"hidden_size": 2048, "intermediate_size": 5632, "num_hidden_layers": 12}
    heads = {"num_attention_heads": 16, "num_key_value_heads": 4}
    model = from_config("LlamaForCausalLM", step, vocab_size=WORDS, **sizes, **heads)
    tokens = torch.randint(WORDS, (step.batch, step.length))

    def read() -> list[Tensor]:
        with torch.no_grad():
            return [model(tokens, logits_to_keep=1).logits]

    def generate() -> list[Tensor]:
        options = {"min_new_tokens": 16, "max_new_tokens": 16, "pad_token_id": 0}
        found = model.generate(tokens, output_logits=True, return_dict_in_generate=True, **options)
        # After the first word, a last bit may have chosen another.
        return [found.logits[0]]

    if step.use == "training":
        return training(model, lambda: model(tokens, labels=tokens, use_cache=False).loss)
    model.eval()
    return read if step.use == "reading" else generate


MODELS = {"GCN": gcn, "GPT-2": gpt2, "Llama": llama, "ResNet-50": resnet}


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


def held_by_others() -> int:
    """The bytes of the card that are in use, but not by PyTorch's allocator."""
    free, total = torch.cuda.mem_get_info()
    return int(total - free - torch.cuda.memory_reserved())


held_at_first = cache(held_by_others)


def entrants(step: Step) -> Entrants:
    # What earlier rows left in PyTorch's cache would crowd out the scratch memory.
    gc.collect()
    torch.cuda.empty_cache()
    registry.remove()
    torch.backends.cudnn.allow_tf32 = False
    torch.manual_seed(0)
    with torch.device("cuda"):
        task = MODELS[step.model](step)
    held_at_first()

    def run(mode: str) -> list[Tensor]:
        with MODES[mode]():
            results = task()
        torch.cuda.synchronize()
        return results

    def memory(mode: str) -> int:
        """Ours includes all that truevec's pool of scratch memory holds, from earlier rows too."""
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
        with MODES[mode]():
            task()
        others = held_by_others() if mode == "ours" else held_at_first()
        return int(torch.cuda.max_memory_reserved()) + others

    def fault() -> str:
        first, second, near = (
            torch.cat([x.flatten().float() for x in run(mode)])
            for mode in ("ours", "ours", "eager")
        )
        if not torch.equal(first, second):
            return "the result varies"
        error = float((first - near).norm() / near.norm())
        limit = 0.1 if step.dtype == "bfloat16" else 1e-2 if step.model == "ResNet-50" else 1e-3
        return "" if error < limit else f"the result is {error:.2g} from PyTorch's"

    def contender(mode: str) -> Contender:
        is_ours = mode == "ours"
        timed = Prepared(registry.install if is_ours else registry.remove, partial(run, mode))
        return Contender(timed, fault if is_ours else str, partial(memory, mode))

    return contender
