"""Which PyTorch tensors are plain arrays. pytorch.cpp is a quicker way to accept most of them."""

import operator
import sys
from typing import Any


def is_traced(torch: Any) -> bool:
    proxies = sys.modules.get("torch.fx.experimental.proxy_tensor")
    return bool(torch.jit.is_tracing() or (proxies and proxies.get_proxy_mode() is not None))


def is_stored(x: Any) -> bool:
    """Whether memory lies behind every element."""
    try:
        storage = x.untyped_storage()
        if x.numel() == 0:
            return True
        # A fake tensor's storage is on this device, and warns if it is asked for an address.
        address = 0 if storage.device.type == "meta" else storage.data_ptr()
    except RuntimeError:  # The wrappers of torch.func say so in this way.
        return False
    strides = x.stride()
    last = x.storage_offset() + sum(map(operator.mul, x.shape, strides)) - sum(strides)
    return bool(address != 0 and (last + 1) * x.element_size() <= storage.nbytes())


def check_tensor(x: Any, name: str) -> None:
    torch = sys.modules["torch"]
    if is_traced(torch):
        raise TypeError(f"{name} is being traced, and the trace would not record truevec's work")
    # Inside a kernel of PyTorch's dispatcher, the gradients have been seen to.
    below = torch._C._dispatch_tls_is_dispatch_key_excluded(
        torch._C.DispatchKey.AutogradFunctionality
    )
    if x.requires_grad and torch.is_grad_enabled() and not below:
        raise ValueError(
            f"{name} requires gradients, which truevec does not compute; pass {name}.detach()"
        )
    if x.is_nested:
        raise TypeError(f"{name} is nested; truevec takes dense tensors")
    if x.layout is not torch.strided:
        raise TypeError(f"{name} has layout {x.layout}; truevec takes dense tensors")
    if not is_stored(x):
        raise TypeError(f"{name} is a {type(x).__name__} with no storage for its elements")
    if not below and torch.autograd.forward_ad.unpack_dual(x).tangent is not None:
        raise TypeError(f"{name} is a dual tensor, and truevec would drop its tangent")
