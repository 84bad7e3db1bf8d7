"""What the exact mode adds to a small call on a CPU, beside plain PyTorch."""

import contextlib
from collections.abc import Callable
from typing import Any

import torch

import truevec.torch
from speed.contenders import Contender, Entrants
from speed.wall_clock import Prepared
from speed.work import SmallCalls
from truevec.torch._mode.dispatch import registry


def entrants(case: SmallCalls) -> Entrants:
    torch.manual_seed(0)
    x, linear, norm = torch.randn(8, 16), torch.nn.Linear(16, 16), torch.nn.LayerNorm(16)
    calls: dict[str, Callable[[], Any]] = {
        "view": lambda: x.view(-1),
        "add": lambda: x + x,
        "linear": lambda: linear(x),
        "layer_norm": lambda: norm(x),
    }
    call = calls[case.op]

    def repeated(mode: Callable[[], Any]) -> Any:
        with mode():
            for _ in range(case.count):
                result = call()
        return result

    def fault() -> str:
        ours, theirs = repeated(truevec.torch.exact), repeated(contextlib.nullcontext)
        return "" if torch.allclose(ours, theirs, atol=1e-5) else "it is far from PyTorch's"

    ours = Contender(Prepared(registry.install, lambda: repeated(truevec.torch.exact)), fault)
    theirs = Contender(Prepared(registry.remove, lambda: repeated(contextlib.nullcontext)))
    return lambda name: ours if name == "ours" else theirs
