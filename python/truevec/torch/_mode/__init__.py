"""`exact()`: sends each of PyTorch's operations to its replacement, or names it."""

import contextlib
import functools
import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch._decomp import decomposition_table
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from truevec.torch._mode import indexing, layers, pointwise, products, reductions  # noqa: F401
from truevec.torch._mode.known import DECOMPOSED, SAME_EVERYWHERE
from truevec.torch._mode.table import COMPOSITES, REPLACEMENTS, Uncovered

Arguments = tuple[Any, ...]
Options = dict[str, Any]
Handler = Callable[["exact", Any, Arguments, Options], Any]

# The `_foreach_` operations whose operation on one tensor has another name.
SINGLES = {
    "norm": "linalg_vector_norm",
    "maximum": "clamp_min",
    "maximum_": "clamp_min_",
    "minimum": "clamp_max",
    "minimum_": "clamp_max_",
}


class NotExactError(RuntimeError):
    """Under `exact()`, an operation may give other bits on another device."""


class Composites(TorchFunctionMode):
    """Replaces the functions that choose other operations on each device, before they choose."""

    def __torch_function__(
        self, func: Any, types: Any, args: Arguments = (), kwargs: Options | None = None
    ) -> Any:
        return COMPOSITES.get(func, func)(*args, **(kwargs or {}))


class exact(TorchDispatchMode):
    """Inside `with exact():`, PyTorch gives the same bits on any CPU or GPU, at any thread count.

    Run the backward pass and the optimiser's step inside it too. An operation that is neither
    replaced nor known to be the same everywhere raises NotExactError. With `strict=False` it runs
    as it is, warns once, and its name joins the set `unreplaced`.
    """

    def __init__(self, strict: bool = True) -> None:
        super().__init__()
        self.strict = strict
        self.unreplaced: set[str] = set()
        self._exits: list[contextlib.ExitStack] = []

    def __enter__(self) -> "exact":
        stack = contextlib.ExitStack()
        stack.enter_context(sdpa_kernel(SDPBackend.MATH))
        stack.enter_context(Composites())
        self._exits.append(stack)
        super().__enter__()
        return self

    def __exit__(self, *failure: Any) -> None:
        super().__exit__(*failure)
        self._exits.pop().close()

    def __torch_dispatch__(
        self, func: Any, types: Any, args: Arguments = (), kwargs: Options | None = None
    ) -> Any:
        if any(kind.__torch_dispatch__ is not Tensor.__torch_dispatch__ for kind in types):
            # The subclass runs, and its operations on plain tensors come here.
            return NotImplemented
        return handler_of(func)(self, func, args, kwargs or {})

    def _within(self, function: Any, args: Arguments, kwargs: Options) -> Any:
        """PyTorch has left the mode to call its handler. This runs a function in it again."""
        super().__enter__()
        try:
            return function(*args, **kwargs)
        finally:
            super().__exit__(None, None, None)

    def _name(self, func: Any, reason: str) -> None:
        message = f"{func} may give other bits on another device: {reason}"
        if self.strict:
            raise NotExactError(f"{message}. exact(strict=False) lets it run.")
        if str(func) not in self.unreplaced:
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        self.unreplaced.add(str(func))


def has_reals(values: Any) -> bool:
    return any(
        isinstance(x, Tensor) and (x.is_floating_point() or x.is_complex()) and not x.is_meta
        for x in tree_leaves(values)
    )


def unchanged(mode: exact, func: Any, args: Arguments, kwargs: Options) -> Any:
    return func(*args, **kwargs)


def random(mode: exact, func: Any, args: Arguments, kwargs: Options) -> Any:
    mode._name(func, "random numbers depend on the device; draw them outside, or turn dropout off")
    return func(*args, **kwargs)


def unknown(
    mode: exact,
    func: Any,
    args: Arguments,
    kwargs: Options,
    reason: str = "truevec does not replace it",
) -> Any:
    """Integers are the same everywhere. Where nothing is lost by it, the operation runs first, so
    that a mistake in its arguments gets its ordinary error."""
    if func._schema.is_mutable and has_reals((args, kwargs)):
        mode._name(func, reason)
    result = func(*args, **kwargs)
    if has_reals((args, kwargs, result)):
        mode._name(func, reason)
    return result


def store(target: Tensor, result: Tensor, resize: bool) -> Tensor:
    if not torch.can_cast(result.dtype, target.dtype):
        raise RuntimeError(f"result type {result.dtype} can't be cast to {target.dtype}")
    if target.shape != result.shape and not resize:
        raise RuntimeError(
            f"an output of shape {target.shape} cannot hold a result of {result.shape}"
        )
    return (target.resize_(result.shape) if target.shape != result.shape else target).copy_(result)


def replaced(replacement: Any, in_place: bool, outs: list[str]) -> Handler:
    """One replacement serves the functional, in-place and `out=` forms."""

    def handler(mode: exact, func: Any, args: Arguments, kwargs: Options) -> Any:
        options = (
            {key: value for key, value in kwargs.items() if key not in outs} if outs else kwargs
        )
        try:
            if replacement.is_needless(*args, **options):
                return func(*args, **kwargs)
            with torch.no_grad():
                result = replacement.function(*args, **options)
        except Uncovered as gap:
            return unknown(mode, func, args, kwargs, str(gap))
        if len(outs) > 1:
            return tuple(
                store(kwargs[name], part, True) for name, part in zip(outs, result, strict=True)
            )
        if outs:
            return store(kwargs[outs[0]], result, True)
        return store(args[0], result, False) if in_place else result

    return handler


def one_by_one(name: str, single: Any) -> Handler:
    """A `_foreach_` operation, with the bits of its operation on each tensor."""

    def each(*args: Any, **kwargs: Any) -> list[Tensor] | None:
        count = next(len(argument) for argument in args if isinstance(argument, list | tuple))
        if name.startswith("addc") and len(args) == 4 and isinstance(args[3], Tensor):
            args = (*args[:3], args[3].tolist())
        columns = [a if isinstance(a, list | tuple) else [a] * count for a in args]
        # Rows first, so that lists of unlike lengths are refused before any tensor changes.
        rows = list(zip(*columns, strict=True))
        keywords = {"addcmul": (3, "value"), "addcdiv": (3, "value"), "norm": (2, "dtype")}
        count, keyword = keywords.get(name.removesuffix("_"), (len(args), ""))
        results = [
            single(*row[:count], **kwargs, **dict(zip([keyword], row[count:], strict=False)))
            for row in rows
        ]
        return None if name.endswith("_") else results

    return lambda mode, func, args, kwargs: mode._within(each, args, kwargs)


def through(function: Any) -> Handler:
    return lambda mode, func, args, kwargs: mode._within(function, args, kwargs)


@functools.cache
def handler_of(func: Any) -> Handler:
    name = func._schema.name.removeprefix("aten::")
    bare = name.removesuffix("_")
    if func.namespace == "truevec" or bare in SAME_EVERYWHERE:
        return unchanged
    if func.namespace == "prims":
        return through(func.prim_impl)
    # Autograd has usually taken these apart, but not under `inference_mode`.
    # A replacement takes the arguments of only the overloads that remain.
    if func._can_decompose():
        return through(COMPOSITES.get(getattr(torch, name, None), func.decompose))
    if func.is_view:
        return unchanged
    if torch.Tag.nondeterministic_seeded in func.tags:
        return random
    if bare in REPLACEMENTS:
        outs = [argument.name for argument in func._schema.arguments if argument.is_out]
        return replaced(REPLACEMENTS[bare], name != bare, outs)
    if bare in DECOMPOSED and func in decomposition_table:
        return through(decomposition_table[func])
    each = name.removeprefix("_foreach_")
    if each != name and (single := getattr(torch.ops.aten, SINGLES.get(each, each), None)):
        return one_by_one(each, single)
    return unknown
