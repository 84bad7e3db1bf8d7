"""The exact mode's switch. table.py says how an operation joins it."""

import atexit
import contextlib
import contextvars
import threading
from typing import Any

from torch.utils._contextlib import context_decorator

from truevec.torch._mode import (  # noqa: F401
    activations,
    arithmetic,
    autocast,
    collectives,
    compilers,
    foreach,
    fourier,
    functions,
    gammas,
    gradients,
    indexing,
    known,
    layers,
    losses,
    matrices,
    optimisers,
    ordering,
    products,
    random,
    ranges,
    reductions,
    samplers,
    sharded,
)
from truevec.torch._mode.dispatch import registry
from truevec.torch._mode.state import entered
from truevec.torch._mode.table import SWITCHES, Function

switched = contextlib.ExitStack()
# The thread that turns the switches off need not be the one that turned them on.
context = contextvars.Context()
atexit.register(context.run, switched.close)


class exact:
    """In this context, or a function that it decorates, PyTorch gives the same bits on any CPU or
    GPU. It holds for every thread of the process, until the last that has entered it leaves.

    An operation that might give other bits raises NotExactError. With `strict=False` it runs as it
    is, warns once, and its name joins the set `unreplaced`.
    """

    def __init__(self, strict: bool = True) -> None:
        if callable(strict):
            raise TypeError("as a decorator it needs parentheses: @truevec.torch.exact()")
        self.strict = strict
        self.unreplaced: set[str] = set()

    def __call__(self, function: Function) -> Function:
        decorated: Function = context_decorator(lambda: self, function)
        return decorated

    def __enter__(self) -> "exact":
        self._enter(threading.get_ident())
        return self

    def __exit__(self, *failure: Any) -> None:
        self._leave(threading.get_ident())

    def _enter(self, owner: int | None) -> None:
        with registry.lock:
            if not entered:
                with contextlib.ExitStack() as stack:
                    for switch in SWITCHES:
                        context.run(stack.enter_context, switch())
                    registry.install()
                    switched.push(stack.pop_all())
            entered.append((self, owner))

    def _leave(self, owner: int | None) -> None:
        with registry.lock:
            # A generator may leave it on another thread than the one that entered it.
            places = [i for i, entry in enumerate(entered) if entry[0] is self]
            del entered[max(places, key=lambda i: (entered[i][1] == owner, i))]
            if not entered:
                context.run(switched.close)


def enabled() -> list[exact]:
    return [mode for mode, owner in entered if owner is None]


def enable(strict: bool = True) -> exact:
    """Turns the exact mode on for the whole process, and returns it. Call this before the model is
    made. A second call replaces the first."""
    mode = exact(strict)
    with registry.lock:
        earlier = enabled()
        mode._enter(None)  # First, or other threads would be outside the mode for a moment.
        for other in earlier:
            other._leave(None)
    return mode


def disable() -> None:
    """Undoes `enable`."""
    with registry.lock:
        for mode in enabled():
            mode._leave(None)
