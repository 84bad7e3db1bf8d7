"""GradientSum and optimisers, beside what PyTorch does outside the exact mode."""

import contextlib
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

import truevec.torch
from speed.contenders import Contender, Entrants
from speed.wall_clock import Prepared
from speed.work import Training
from truevec.torch._mode.dispatch import registry


def weights_of(case: Training) -> list[Tensor]:
    torch.manual_seed(0)
    options = {"dtype": getattr(torch, case.dtype), "device": case.device}
    return [torch.randn(case.size, **options) for _ in range(case.tensors)]


def waiting(case: Training, work: Callable[[], Any]) -> Callable[[], None]:
    def run() -> None:
        work()
        if case.device == "cuda":
            torch.cuda.synchronize()

    return run


def collect(case: Training) -> Entrants:
    """Two micro-batches' gradients take turns."""
    registry.remove()
    weights = weights_of(case)
    batches = [[torch.randn_like(weight) for weight in weights] for _ in range(2)]
    total = truevec.torch.GradientSum(weights)

    def ours() -> None:
        batches.reverse()
        for weight, gradient in zip(weights, batches[0], strict=True):
            weight.grad = gradient
        total.collect()

    def add() -> None:
        for weight, gradient in zip(weights, batches[0], strict=True):
            weight += gradient

    def fault() -> str:
        total.finish()
        for _ in range(6):
            ours()
        total.finish(divide_by=3)
        pairs = zip(weights, *batches, strict=True)
        right = all(torch.equal(weight.grad, a + b) for weight, a, b in pairs)
        return "" if right else "three of each gradient, over 3, is not their sum"

    contenders = {
        "ours": Contender(waiting(case, ours), fault),
        "add": Contender(waiting(case, add)),
    }
    return contenders.__getitem__


def optimiser_step(case: Training) -> Entrants:
    def stepper(exact: bool, weights: list[Tensor]) -> Callable[[], None]:
        for weight in weights:
            weight.grad = weight.flip(0)
        options = {"momentum": 0.9} if case.work == "SGD" else {}
        optimiser = getattr(torch.optim, case.work)(weights, lr=0.01, **options)

        def step() -> None:
            with truevec.torch.exact() if exact else contextlib.nullcontext():
                optimiser.step()

        return step

    def fault() -> str:
        here = weights_of(case)
        on_cpu = [here[0].to("cpu", copy=True)]
        for weights in here, on_cpu:
            step = stepper(True, weights)
            step()
            step()
        return "" if torch.equal(here[0].cpu(), on_cpu[0]) else "the CPU has other weights"

    def enter(name: str) -> Contender:
        step = waiting(case, stepper(name == "ours", weights_of(case)))
        if name == "ours":
            return Contender(Prepared(registry.install, step), fault)
        return Contender(Prepared(registry.remove, step))

    return enter


def entrants(case: Training) -> Entrants:
    return collect(case) if case.work == "collect" else optimiser_step(case)
