"""transformers' Trainer in the exact mode."""

import hashlib

import pytest

from libraries import need

torch = need("torch")
tt = need("truevec.torch")
transformers = need("transformers")
peft = need("peft")

SIZES = {"vocab_size": 50, "num_hidden_layers": 1, "hidden_size": 16, "num_attention_heads": 2}


def seeded(model):
    """The order in which transformers draws the first weights differs between its versions."""
    torch.manual_seed(0)
    for _, weight in sorted(model.named_parameters()):
        if weight.dim() > 1:
            torch.nn.init.normal_(weight, std=0.1)
    return model


def gpt2():
    config = transformers.GPT2Config(n_positions=8, bos_token_id=0, eos_token_id=0, **SIZES)
    return seeded(transformers.GPT2LMHeadModel(config))


def llama_with_lora():
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(intermediate_size=24, **SIZES))
    return seeded(peft.get_peft_model(model, peft.LoraConfig("CAUSAL_LM", r=2, lora_dropout=0.1)))


CASES = {
    "defaults": (gpt2, {}, "572dd88599cea5c2"),
    "bf16 and LoRA": (
        llama_with_lora,
        {"bf16": True, "gradient_accumulation_steps": 2},
        "3414f18f16b45e10",
    ),
}


@pytest.mark.filterwarnings("ignore:.*pin_memory")
@pytest.mark.parametrize("case", CASES)
def test_one_hash_also_after_resuming(device, case, tmp_path):
    make, options, expected = CASES[case]

    def train(checkpoint):
        model = make()
        data = [{"input_ids": row, "labels": row} for row in torch.randint(50, (32, 8))]
        arguments = transformers.TrainingArguments(
            str(tmp_path), use_cpu=device == "cpu", save_steps=1, report_to="none", **options
        )
        trainer = transformers.Trainer(model, arguments, train_dataset=data)
        trainer.train(checkpoint)
        assert model.device.type == device
        weights = [
            weight.detach().cpu().flatten() for _, weight in sorted(model.named_parameters())
        ]
        return hashlib.sha256(torch.cat(weights).numpy()).hexdigest()[:16]

    with tt.exact():
        # An epoch ends at step 4, and not at step 5.
        found = [train(None), *(train(str(tmp_path / f"checkpoint-{step}")) for step in (4, 5))]
    assert found == [expected] * 3
