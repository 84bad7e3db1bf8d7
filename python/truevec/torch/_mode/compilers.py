"""Generated code does not go through the dispatcher, so in the mode none is run."""

from collections.abc import Iterator
from typing import Any

import torch

from truevec.torch._mode.table import patches, while_on


@while_on
def without_compilers() -> Iterator[None]:
    was_profiling = torch._C._jit_set_profiling_mode(False)
    try:
        with torch.compiler.set_stance("force_eager"):
            yield
    finally:
        torch._C._jit_set_profiling_mode(was_profiling)


@patches(torch._C.ScriptFunction, "__call__")
@patches(torch._C.ScriptMethod, "__call__")
def interpreted(call: Any, script: Any, /, *args: Any, **kwargs: Any) -> Any:
    """TorchScript keeps one plan for a function. Neither the fused one from outside the mode nor
    the plain one from inside may be used on the other side."""
    try:
        script._debug_flush_compilation_cache()
    except RuntimeError:  # It is a method of a C++ class, which has no plan.
        return call(script, *args, **kwargs)
    try:
        with torch.jit.optimized_execution(False):
            return call(script, *args, **kwargs)
    finally:
        script._debug_flush_compilation_cache()
