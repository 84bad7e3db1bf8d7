"""Runs calls in a child process, so that a crash, a hang or a GPU fault costs only its own row.

The child is not forked, since truevec would then keep to one thread.
"""

import multiprocessing
import warnings
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import torch

from speed.judge import described

Value = TypeVar("Value")


class CallError(Exception):
    """Says why a call gave no value."""


def _is_gpu_sound() -> bool:
    """After a kernel's fault, every later CUDA call of the process fails too."""
    try:
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
    except RuntimeError:
        return False
    return True


def _serve(pipe: Connection) -> None:
    warnings.filterwarnings("ignore", "Mean of empty slice|Sparse")
    while True:
        try:
            function, arguments = pipe.recv()
        except EOFError:  # The parent has ended.
            return
        try:
            pipe.send((function(*arguments), "", True))
        except Exception as error:
            pipe.send((None, described(error), _is_gpu_sound()))


class Worker:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._child: Any = None

    def call(self, function: Callable[..., Value], *arguments: Any) -> Value:
        if self._child is None:
            context = multiprocessing.get_context("spawn")
            self._pipe, theirs = context.Pipe()
            self._child = context.Process(target=_serve, args=(theirs,), daemon=True)
            self._child.start()
            theirs.close()
        self._pipe.send((function, arguments))
        value: Value
        error, sound = f"no answer in {self._timeout:g} s", False
        if self._pipe.poll(self._timeout):
            try:
                value, error, sound = self._pipe.recv()
            except EOFError:
                self._child.join()
                error = f"the process ended with status {self._child.exitcode}"
        if not sound:
            self._child.kill()
            self._child.join()
            self._child = None
        if error:
            raise CallError(error)
        return value
