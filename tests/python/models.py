"""Small models of many architectures, as their libraries make them.

    python tests/python/models.py DEVICE [NAME ...]

trains each in the exact mode, and prints the hashes of its first and last weights as JSON.
"""

import hashlib
import importlib
import json
import sys
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import nn
from torch.nn import functional as F

import truevec.torch as tt

WORDS, LENGTH, WIDTH = 50, 9, 32


class Task(NamedTuple):
    model: nn.Module
    samples: Callable
    """Makes that many."""
    outputs: Callable
    """Of samples. Its last axis has a score for each class."""


def tokens(count):
    return torch.randint(3, WORDS, (count, LENGTH))


def noise(*shape):
    return lambda count: torch.randn(count, *shape)


def from_config(name, **settings):
    transformers = importlib.import_module("transformers")
    architecture = getattr(transformers, name)
    return architecture(architecture.config_class(**settings))


TEXT = {"vocab_size": WORDS, "bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 0}
LAYERS = {"hidden_size": WIDTH, "num_hidden_layers": 2, "num_attention_heads": 4}
ENCODER = LAYERS | {"intermediate_size": 48}
LLAMA = ENCODER | {"num_key_value_heads": 2, "head_dim": 8, "attention_dropout": 0.1}
# Releases of transformers differ in whether they draw a number for a layer that is never dropped,
# in some models' default attention, and in whether GPT-J multiplies or divides by its scale.
SELDOM = 1e-9
EAGER = {"attn_implementation": "eager"}
OPT = LAYERS | {"ffn_dim": 48, "max_position_embeddings": 16, "layerdrop": SELDOM}
GPT_J = LAYERS | EAGER | {"num_attention_heads": 2, "rotary_dim": 4, "n_positions": 16}


def language(name, **settings):
    def make():
        model = from_config(name, **TEXT, **settings)
        return Task(model, tokens, lambda x: model(x).logits)

    return make


def vision(name, side, **settings):
    def make():
        model = from_config(f"{name}ForImageClassification", num_labels=5, **settings)
        return Task(model, noise(3, side, side), lambda x: model(x).logits)

    return make


def t5():
    sizes = {"d_model": WIDTH, "d_kv": 8, "d_ff": 48, "num_layers": 2, "num_heads": 4}
    model = from_config("T5ForConditionalGeneration", vocab_size=WORDS, **sizes)
    return Task(model, tokens, lambda x: model(x, decoder_input_ids=x[:, :6]).logits)


def whisper():
    sizes = {"layers": 1, "attention_heads": 4, "ffn_dim": 48, "layerdrop": SELDOM}
    model = from_config(
        "WhisperForConditionalGeneration",
        **TEXT,
        **{f"{half}_{key}": n for half in ("encoder", "decoder") for key, n in sizes.items()},
        d_model=WIDTH,
        num_mel_bins=8,
        max_source_positions=10,
        max_target_positions=LENGTH,
        decoder_start_token_id=1,
        dropout=0.1,
    )
    return Task(model, noise(8, 20), lambda x: model(x, decoder_input_ids=x.argmax(2)).logits)


class UNet(nn.Module):
    def __init__(self):
        super().__init__()

        def block(before, after, norm):
            return nn.Sequential(nn.Conv2d(before, after, 3, padding=1), norm, nn.SiLU())

        self.top = block(3, 8, nn.BatchNorm2d(8))
        self.middle = nn.Sequential(nn.MaxPool2d(2), block(8, 12, nn.GroupNorm(3, 12)))
        self.bottom = nn.Sequential(
            nn.AvgPool2d(2),
            block(12, 16, nn.InstanceNorm2d(16, affine=True)),
            nn.Dropout2d(0.1),
            nn.ConvTranspose2d(16, 12, 2, stride=2),
        )
        self.up = nn.Sequential(
            block(24, 8, nn.GroupNorm(2, 8)), nn.Upsample(scale_factor=2, mode="bilinear")
        )
        self.head = nn.Conv2d(16, 3, 3, padding=1, padding_mode="reflect")

    def forward(self, x):
        top = self.top(x)
        middle = self.middle(top)
        up = self.up(torch.cat([middle, self.bottom(middle)], 1))
        return self.head(torch.cat([top, up], 1))


def unet():
    model = UNet()
    return Task(model, noise(3, 12, 12), lambda x: model(x).movedim(1, -1))


def sequence(make_body, width):
    def make():
        embed, body, head = nn.Embedding(WORDS, WIDTH), make_body(), nn.Linear(width, WORDS)

        def outputs(x):
            hidden = body(embed(x))
            return head(hidden[0] if isinstance(hidden, tuple) else hidden)

        return Task(nn.ModuleList([embed, body, head]), tokens, outputs)

    return make


def recurrent(kind):
    options = {"dropout": 0.1, "batch_first": True, "bidirectional": True}
    return sequence(lambda: kind(WIDTH, 12, 2, **options), 24)


def encoder():
    return nn.TransformerEncoder(nn.TransformerEncoderLayer(WIDTH, 4, 48, batch_first=True), 2)


def gcn():
    """A sample is a graph of 20 nodes, and a batch is their union."""
    model = importlib.import_module("torch_geometric.nn").GCN(8, 16, 2, 4, dropout=0.1)
    edges = torch.randint(20, (2, 70))

    def outputs(x):
        union = torch.cat([edges + 20 * i for i in range(len(x))], 1)
        return model(x.flatten(0, 1), union).unflatten(0, x.shape[:2])

    return Task(model, noise(20, 8), outputs)


MODELS = {
    "GPT-2": language("GPT2LMHeadModel", **LAYERS, n_positions=16),
    "OPT": language("OPTForCausalLM", **OPT),
    "Bloom": language("BloomForCausalLM", **LAYERS, hidden_dropout=0.1, attention_dropout=0.1),
    "GPT-J": language("GPTJForCausalLM", **GPT_J, resid_pdrop=0.1),
    "GPT-NeoX": language("GPTNeoXForCausalLM", **ENCODER, hidden_dropout=0.1),
    "Phi": language("PhiForCausalLM", **ENCODER, resid_pdrop=0.1),
    "Llama": language("LlamaForCausalLM", **LLAMA),
    "Qwen2": language("Qwen2ForCausalLM", **LLAMA),
    "Qwen3": language("Qwen3ForCausalLM", **LLAMA),
    "Mistral": language("MistralForCausalLM", **LLAMA, sliding_window=4),
    "Gemma 2": language("Gemma2ForCausalLM", **LLAMA, **EAGER, sliding_window=4),
    "Mixtral": language("MixtralForCausalLM", **LLAMA, num_local_experts=4),
    "Mamba": language("MambaForCausalLM", hidden_size=WIDTH, num_hidden_layers=2, state_size=4),
    "BERT": language("BertForMaskedLM", **ENCODER, max_position_embeddings=16),
    "T5": t5,
    "Whisper": whisper,
    "ViT": vision("ViT", 12, **ENCODER, image_size=12, patch_size=4, hidden_dropout_prob=0.1),
    "ConvNeXt": vision(
        "ConvNext", 16, num_stages=2, hidden_sizes=[8, 16], depths=[1, 2], drop_path_rate=0.2
    ),
    "ResNet-18": vision(
        "ResNet",
        40,
        layer_type="basic",
        depths=[2] * 4,
        embedding_size=4,
        hidden_sizes=[4, 8, 8, 12],
    ),
    "UNet": unet,
    "LSTM": recurrent(nn.LSTM),
    "GRU": recurrent(nn.GRU),
    "TransformerEncoder": sequence(encoder, WIDTH),
    "GCN": gcn,
}


def larger_llama():
    sizes = {"hidden_size": 512, "intermediate_size": 1408, "num_hidden_layers": 1}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2}
    model = from_config("LlamaForCausalLM", vocab_size=999, **sizes, **heads)
    return Task(model, lambda count: torch.randint(999, (count, 300)), lambda x: model(x).logits)


# For these a GPU picks the kernels that it has for models of full size.
LARGER = {
    "larger Llama": larger_llama,
    "larger ResNet": vision("ResNet", 112, depths=[1, 1], hidden_sizes=[256, 512]),
}


def made(name, device, dtype=torch.float32):
    torch.manual_seed(0)
    with torch.device(device):
        task = (MODELS | LARGER)[name]()
        task.model.to(dtype)
        torch.manual_seed(1)
        samples = task.samples(4)
        return task, samples.to(dtype) if samples.is_floating_point() else samples


def digest(model):
    """It does not depend on the tensors' names or order."""
    tensors = (x.detach().cpu().flatten().view(torch.uint8) for x in model.state_dict().values())
    arrays = sorted(x.numpy().tobytes() for x in tensors)
    return hashlib.sha256(b"".join(arrays)).hexdigest()[:16]


def loss_of(task, samples):
    scores = task.outputs(samples).flatten(0, -2)
    return F.cross_entropy(scores, torch.arange(len(scores), device=scores.device) % 3)


def trained(name, device, dtype=torch.float32):
    """The hashes of the first weights, and of those after three steps."""
    with tt.exact():
        task, samples = made(name, device, dtype)
        first = digest(task.model.train())
        optimiser = torch.optim.AdamW(task.model.parameters(), 3e-3)
        for _ in range(3):
            optimiser.zero_grad()
            loss_of(task, samples).backward()
            optimiser.step()
        return [first, digest(task.model)]


if __name__ == "__main__":
    print(json.dumps({name: trained(name, sys.argv[1]) for name in sys.argv[2:] or MODELS}))
