"""Autocast has one list of operations for a CPU and another for a GPU. Here both use the GPU's."""

import collections
import functools
import threading
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch._C import DispatchKey, DispatchKeySet

from truevec.torch._mode.dispatch import EXTRAS, Kernel, find, get_kernel, has_kernel, not_compiled
from truevec.torch._mode.state import entered
from truevec.torch._mode.table import patches, while_on

KEYS = {"cpu": DispatchKey.AutocastCPU, "cuda": DispatchKey.AutocastCUDA}

# The rest of the GPU's list computes in float32.
NARROWED = frozenset(
    """
    _convolution _cudnn_rnn _scaled_dot_product_flash_attention _thnn_fused_gru_cell
    _thnn_fused_lstm_cell addbmm addmm addmv addr baddbmm bmm chain_matmul conv1d conv2d conv3d
    conv_tbc conv_transpose1d conv_transpose2d conv_transpose3d convolution cudnn_convolution
    cudnn_convolution_transpose einsum gru_cell linalg_multi_dot linalg_vecdot linear lstm_cell
    matmul mm mv prelu rnn_relu_cell rnn_tanh_cell scaled_dot_product_attention
    """.split()  # noqa: SIM905
)
WIDEST = frozenset(
    """
    addcdiv addcmul atan2 bilinear cross dot grid_sampler index_put scatter_add tensordot vdot
    """.split()  # noqa: SIM905
)


# For each thread, the weights that it has cast in this region of autocast, with their casts. One
# that is used twice has its gradients added before they are widened, so this cache decides bits.
# PyTorch's own leaves out views, which moving to another device turns into plain tensors.
casts: dict[int, dict[int, tuple[Any, Tensor, Tensor]]] = collections.defaultdict(dict)


@patches(torch, "clear_autocast_cache")
def clear_cache(clear: Any) -> None:
    casts.pop(threading.get_ident(), None)
    clear()


@while_on
def nothing_is_kept() -> Iterator[None]:
    yield
    casts.clear()


def cast(x: Any, device: str, dtype: torch.dtype) -> Any:
    if isinstance(x, list):
        return [cast(y, device, dtype) for y in x]
    if not isinstance(x, Tensor) or x.dtype in (dtype, torch.float64):
        return x
    if not x.is_floating_point() or x.device.type != device:
        return x
    is_weight = x.dtype is torch.float32 and x.requires_grad and x.is_leaf
    if not is_weight or not torch.is_autocast_cache_enabled() or x.is_inference():
        return x.to(dtype)
    mine, state = casts[threading.get_ident()], (dtype, x._version, torch.is_grad_enabled())
    if id(x) not in mine or mine[id(x)][0] != state:
        mine[id(x)] = state, x, x.to(dtype)
    return mine[id(x)][2]


def dtype_for(name: str, device: str, arguments: list[Any]) -> torch.dtype | None:
    if name in NARROWED:
        return torch.get_autocast_dtype(device)
    if name in WIDEST and all(getattr(x, "dtype", None) is not torch.float32 for x in arguments):
        return torch.get_autocast_dtype(device)
    return None if any(isinstance(x, torch.dtype) for x in arguments) else torch.float32


def casting(op: Any, device: str, is_listed: bool) -> Kernel:
    key = KEYS[device]
    below = torch._C._dispatch_keyset_full_after(key)
    theirs = get_kernel(op.name(), key) if has_kernel(op.name(), key) else None

    @not_compiled
    def kernel(keys: DispatchKeySet, /, *args: Any, **kwargs: Any) -> Any:
        if not entered and theirs is not None:
            return theirs.call_boxed(keys, *args, **kwargs)
        if not entered or not is_listed:
            return op.redispatch(keys & below, *args, **kwargs)
        with torch._C._ExcludeDispatchKeyGuard(DispatchKeySet(key)):
            if dtype := dtype_for(op._opname, device, [*args, *kwargs.values()]):
                args = tuple(cast(x, device, dtype) for x in args)
                kwargs = {name: cast(x, device, dtype) for name, x in kwargs.items()}
            return op(*args, **kwargs)

    return kernel


@functools.cache
def kernels() -> list[tuple[str, DispatchKey, Kernel]]:
    found = []
    for name in torch._C._dispatch_get_all_op_names():
        on_cpu, on_gpu = (name.startswith("aten::") and has_kernel(name, k) for k in KEYS.values())
        for device in KEYS if on_gpu else ["cpu"] if on_cpu else []:
            found.append((name, KEYS[device], casting(find(name), device, on_gpu)))
    return found


EXTRAS.append(kernels)
