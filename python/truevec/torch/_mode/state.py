"""Whether the mode is on, and what happens to an operation that it does not cover."""

import sys
import threading
import traceback
import warnings
from typing import Any


class NotExactError(RuntimeError):
    """In the exact mode, an operation may give other bits on another device."""


class Thread(threading.local):
    is_plain = False
    """While this is set, the thread runs PyTorch's own kernels."""


thread = Thread()
entered: list[tuple[Any, int | None]] = []
"""Each `exact` that has not been left, oldest first, with the thread that entered it."""


class plain:
    """A context in which this thread alone runs PyTorch's own kernels."""

    def __enter__(self) -> None:
        self.was, thread.is_plain = thread.is_plain, True

    def __exit__(self, *failure: Any) -> None:
        thread.is_plain = self.was


CALL_ANYTHING = ("threading", "concurrent.futures.thread")
WITHOUT_TENSORS = sys.stdlib_module_names | {"IPython", "ipykernel", "tornado", "tqdm", "zmq"}


def others_may_compute() -> bool:
    """Whether another thread of Python's may be inside a call of PyTorch's, however long it has
    been quiet. It is not if all its frames are the standard library's, a notebook's or a progress
    bar's, unless the last is a thread's or a pool's `run`, which calls whatever it was given."""
    for ident, last in sys._current_frames().items():
        modules = (str(frame.f_globals.get("__name__")) for frame, _ in traceback.walk_stack(last))
        if ident != threading.get_ident() and (
            (last.f_code.co_name == "run" and last.f_globals.get("__name__") in CALL_ANYTHING)
            or any(name.partition(".")[0] not in WITHOUT_TENSORS for name in modules)
        ):
            return True
    return False


def refuse(name: str, reason: str) -> None:
    """The thread's own innermost context decides, or else the newest of the process."""
    everyone, me = entered[:], threading.get_ident()
    modes = [mode for mode, owner in everyone if owner == me] or [mode for mode, _ in everyone]
    if not modes:  # Another thread has left the mode since the operation began.
        return
    message = f"{name} may give other bits on another device: {reason}"
    if modes[-1].strict:
        raise NotExactError(
            f"{message}. Use another operation, or let this one run as it is with "
            "truevec.torch.exact(strict=False) or enable(strict=False)."
        )
    if name not in modes[-1].unreplaced:
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    for mode in modes:
        mode.unreplaced.add(name)
