"""Operations whose formula for the gradient PyTorch picks by the device."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor
from torch._C import DispatchKey, DispatchKeySet
from torch._decomp import decomposition_table

from truevec.torch._mode.dispatch import AUTOGRAD, EXTRAS, Kernel, get_kernel, is_on, not_compiled


def shared_among_equals(x: Tensor, value: Tensor) -> Tensor:
    is_it = ((x == value) & (x.signbit() == value.signbit())) | (x.isnan() & value.isnan())
    return torch.where(is_it, x, -math.inf).amax()


def renorm(x: Tensor, *options: Any) -> Tensor:
    result: Tensor = decomposition_table[torch.ops.aten.renorm.default](x, *options)
    return result


FORMULAS: dict[str, Callable[..., Tensor]] = {
    # A CPU works out the gradient in float64.
    "aten::renorm": renorm,
    "aten::renorm_": lambda x, *options: x.copy_(renorm(x.clone(), *options)),
    # On a GPU, the elements that are not chosen get a zero with the gradient's sign.
    "aten::max": torch.amax,
    "aten::min": torch.amin,
    "aten::median": lambda x: shared_among_equals(x, x.detach().median()),
    "aten::nanmedian": lambda x: shared_among_equals(x, x.detach().nanmedian()),
}


def differentiable(name: str, key: DispatchKey) -> Kernel:
    theirs = get_kernel(name, key)

    @not_compiled
    def kernel(keys: DispatchKeySet, x: Tensor, *options: Any) -> Tensor:
        if is_on() and x.requires_grad and x.numel() and x.is_floating_point():
            return FORMULAS[name](x, *options)
        return theirs.call_boxed(keys, x, *options)

    return kernel


def kernels() -> Iterator[tuple[str, DispatchKey, Kernel]]:
    return ((name, key, differentiable(name, key)) for name in FORMULAS for key in AUTOGRAD)


EXTRAS.append(kernels)
