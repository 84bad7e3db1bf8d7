"""Operations whose formula for the gradient PyTorch picks by the device."""

import math
from collections.abc import Callable, Iterator

import torch
from torch import Tensor
from torch._C import DispatchKey, DispatchKeySet

from truevec.torch._mode.dispatch import AUTOGRAD, EXTRAS, Kernel, get_kernel, is_on, not_compiled


def shared_among_equals(x: Tensor, value: Tensor) -> Tensor:
    is_it = ((x == value) & (x.signbit() == value.signbit())) | (x.isnan() & value.isnan())
    return torch.where(is_it, x, -math.inf).amax()


# On a GPU, the elements that are not chosen get a zero with the gradient's sign.
FORMULAS: dict[str, Callable[[Tensor], Tensor]] = {
    "aten::max": torch.amax,
    "aten::min": torch.amin,
    "aten::median": lambda x: shared_among_equals(x, x.detach().median()),
    "aten::nanmedian": lambda x: shared_among_equals(x, x.detach().nanmedian()),
}


def differentiable(name: str, key: DispatchKey) -> Kernel:
    theirs = get_kernel(name, key)

    @not_compiled
    def kernel(keys: DispatchKeySet, x: Tensor) -> Tensor:
        if is_on() and x.requires_grad and x.numel() and x.is_floating_point():
            return FORMULAS[name](x)
        return theirs.call_boxed(keys, x)

    return kernel


def kernels() -> Iterator[tuple[str, DispatchKey, Kernel]]:
    return ((name, key, differentiable(name, key)) for name in FORMULAS for key in AUTOGRAD)


EXTRAS.append(kernels)
