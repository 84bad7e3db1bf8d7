"""Whole models in the exact mode."""

import os

import pytest

from libraries import need

torch = need("torch")
tt = need("truevec.torch")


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
