"""Random operations on a DTensor. PyTorch tells its shards apart by offsets of CUDA's generator,
which the mode does not use. So each rank draws the whole tensor, and keeps its own part."""

import sys
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch._C import DispatchKey, DispatchKeySet
from torch.utils._pytree import tree_map_only

from truevec.torch._mode.dispatch import EXTRAS, Kernel, find, get_kernel, is_on, not_compiled

FILLS = """normal_ uniform_ bernoulli_.float rand_like randn_like randint_like
    randint_like.low_dtype"""
READS = "bernoulli native_dropout"


def on_the_whole(name: str, reads: bool) -> Kernel:
    op, original = find(name), get_kernel(name, DispatchKey.Python)

    @not_compiled
    def kernel(keys: DispatchKeySet, x: Any, /, *args: Any, **kwargs: Any) -> Any:
        module = sys.modules.get("torch.distributed.tensor")
        if not (is_on() and module and isinstance(x, module.DTensor)) or x.is_meta:
            return original.call_boxed(keys, x, *args, **kwargs)
        places = [module.Replicate() if place.is_partial() else place for place in x.placements]

        def part(whole: Tensor) -> Any:
            return module.distribute_tensor(whole, x.device_mesh, places, src_data_rank=None)

        with torch.no_grad():
            whole = x.detach().full_tensor() if reads else x._local_tensor.new_empty(x.shape)
            results = tree_map_only(Tensor, part, op(whole, *args, **kwargs))
            return x.copy_(results) if op._schema.is_mutable else results

    return kernel


def kernels() -> Iterator[tuple[str, DispatchKey, Kernel]]:
    for name in (FILLS + " " + READS).split():
        yield (
            f"aten::{name}",
            DispatchKey.Python,
            on_the_whole(f"aten::{name}", name in READS.split()),
        )


EXTRAS.append(kernels)
