"""Whole models in the exact mode, which is strict throughout."""

import json
import os
import subprocess
import sys

import pytest

from libraries import need, need_gpu

torch = need("torch")
transformers = need("transformers")
need("torch_geometric")
tt = need("truevec.torch")
models = need("models")

# The weights after training.
PINNED = {
    "GPT-2": "991d9eaec3b60a65",
    "OPT": "a9bede8d036d1b14",
    "Bloom": "ac7a693cbcfa521f",
    "GPT-J": "cc418383cea12fd5",
    "GPT-NeoX": "34d7b175dbd7e395",
    "Phi": "a02ba51dbf8999d1",
    "Llama": "db52a609635688ef",
    "Qwen2": "8c584037b0efcca9",
    "Qwen3": "e1801e21d88cb615",
    "Mistral": "fa7ef975220361b3",
    "Gemma 2": "fd50fa599405b168",
    "Mixtral": "8b8f6dbfa75f3ef6",
    "Mamba": "d7c1fa03387a10b4",
    "BERT": "f0817310a977a6f1",
    "T5": "4da7dacbc5903757",
    "Whisper": "fb3cc8e0377d8c7a",
    "ViT": "ca071926f9e5eb10",
    "ConvNeXt": "e73d3de991c875cc",
    "ResNet-18": "00cf2f5651de6c47",
    "UNet": "343d182b325fcebe",
    "LSTM": "f34230986b13e333",
    "GRU": "dd7b9633fa08a576",
    "TransformerEncoder": "1bc30abcda2591a3",
    "GCN": "a0b69b56b68d1759",
}

each_model = pytest.mark.parametrize("name", models.MODELS)


@pytest.fixture(scope="module")
def hashes():
    return {name: models.trained(name, "cpu") for name in models.MODELS}


@each_model
def test_training_gives_the_pinned_hash(name, hashes):
    assert hashes[name][1] == PINNED[name]


@pytest.mark.parametrize("name", models.MODELS | models.LARGER)
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_a_gpu_gives_the_same_weights(name, dtype):
    need_gpu()
    assert models.trained(name, "cuda", dtype) == models.trained(name, "cpu", dtype)


def test_other_instruction_sets_and_threads_give_the_same_weights(hashes):
    sets = ["default", "avx2"][: 1 + (torch.backends.cpu.get_cpu_capability() == "AVX512")]
    children = [
        subprocess.Popen(
            [sys.executable, models.__file__, "cpu"],
            env=os.environ | {"ATEN_CPU_CAPABILITY": name, "OMP_NUM_THREADS": str(threads)},
            stdout=subprocess.PIPE,
        )
        for name, threads in zip(sets, [1, 3], strict=False)
    ]
    outputs = [child.communicate()[0] for child in children]
    assert [json.loads(output) for output in outputs] == [hashes] * len(sets)


@each_model
def test_a_sample_has_the_same_bits_alone_and_in_a_batch(name, device):
    with tt.exact():
        task, samples = models.made(name, device)
        task.model.eval()
        together = task.outputs(samples)
        with torch.inference_mode():
            assert torch.equal(task.outputs(samples[2:3]), together[2:3])


@each_model
def test_the_loss_and_its_gradient_are_near_those_of_pytorch(name):
    def loss_and_gradient():
        loss = models.loss_of(task, samples)
        learnt = [x for x in task.model.parameters() if x.requires_grad]
        parts = torch.autograd.grad(loss, learnt, materialize_grads=True)
        return loss, torch.cat([part.flatten() for part in parts])

    with tt.exact():
        task, samples = models.made(name, "cpu")
        task.model.eval()
        ours = loss_and_gradient()
    for found, expected in zip(ours, loss_and_gradient(), strict=True):
        assert (found - expected).norm() < 1e-4 * expected.norm()


def test_a_sampler_and_its_trainer_agree_on_each_log_probability(device):
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    with tt.exact(), torch.no_grad():
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, padding_side="left")
            model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.bfloat16)
        except OSError as error:
            pytest.skip(f"{name} cannot be downloaded: {error}")
        prompts = ["The capital of France is", "In whatever order the terms come, their sum"]
        batch = tokenizer(prompts, padding=True, return_tensors="pt").to(device)
        torch.manual_seed(0)
        found = model.to(device).generate(
            **batch,
            do_sample=True,
            min_new_tokens=4,
            max_new_tokens=4,
            output_logits=True,
            return_dict_in_generate=True,
        )
        sampled = torch.stack(found.logits, 1).log_softmax(-1)
        assert not batch.attention_mask.all()
        for i, padding in enumerate((batch.attention_mask == 0).sum(1)):
            logits = model(found.sequences[None, i, padding:-1], logits_to_keep=4).logits[0]
            assert torch.equal(logits.float().log_softmax(-1), sampled[i])
    assert tokenizer.decode(sampled[0, 0].argmax()) == " Paris"
