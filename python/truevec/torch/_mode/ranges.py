"""Evenly spaced numbers. They are worked out in float64. PyTorch's kernel checks the arguments and
sizes the output first."""

from typing import Any

import torch
from torch import Tensor

from truevec.torch._mode.table import keeps, native, real, replaces

aten = torch.ops.aten


def counting(out: Tensor) -> Tensor:
    real(out, torch.float64 if out.numel() == 0 or not out.is_floating_point() else None)
    return torch.arange(out.numel(), device=out.device).view(out.shape).double()


def stepping(op: Any, start: Any, end: Any, step: Any = 1, *, out: Tensor) -> Tensor:
    native(op, start, end, step, out=out)
    return out.copy_(counting(out) * step + start) if out.is_floating_point() else out


replaces("arange.start_out")(lambda *args, out: stepping(aten.arange.start_out, *args, out=out))
replaces("range.out")(lambda *args, out: stepping(aten.range.out, *args, out=out))


def spaced(start: Any, end: Any, steps: int, out: Tensor) -> Tensor:
    """From the nearer end, so that both ends are met exactly."""
    turns, step = counting(out), (end - start) / max(steps - 1, 1)
    return torch.where(
        turns < max(steps // 2, 1), turns * step + start, (turns - (steps - 1)) * step + end
    )


@replaces("linspace.out")
def linspace(start: Any, end: Any, steps: int, *, out: Tensor) -> Tensor:
    native(aten.linspace.out, start, end, steps, out=out)
    if not out.is_floating_point() and not out.is_complex():
        start, end = int(start), int(end)
    return out.copy_(spaced(start, end, steps, out))


@replaces("logspace.out")
def logspace(start: Any, end: Any, steps: int, base: float = 10, *, out: Tensor) -> Tensor:
    native(aten.logspace.out, start, end, steps, base, out=out)
    exponents = spaced(start, end, steps, real(out))
    near = exponents if out.dtype is torch.float64 else exponents.float()
    # The second factor is for the rounding of the exponent.
    return out.copy_(torch.pow(base, near).double() * torch.pow(base, (exponents - near).float()))


keeps(
    """
    arange range linspace logspace fft_fftfreq fft_rfftfreq
    bartlett_window blackman_window hamming_window hann_window
    """
)
