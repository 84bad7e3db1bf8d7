"""A mean along an axis of a Dask array, beside Dask's own."""

import ctypes
import importlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import truevec
from speed.contenders import Contender, Entrants
from speed.work import DaskMean

SHAPE, CHUNKS = (2**14, 2**13), (2**11, 2**11)


def peak_bytes(call: Callable[[], Any]) -> int:
    """Of resident memory, beyond what the process holds before."""

    def status(key: str) -> int:
        lines = Path("/proc/self/status").read_text().splitlines()
        return next(int(line.split()[1]) << 10 for line in lines if line.startswith(key))

    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = status("VmRSS")
    call()
    return status("VmHWM") - before


def entrants(mean: DaskMean) -> Entrants:
    values = np.random.default_rng(0).standard_normal(SHAPE, np.dtype(mean.dtype))
    held = importlib.import_module("dask.array").from_array(values, CHUNKS, name=False)
    ours: Any = truevec.mean(held, mean.axis)

    def fault() -> str:
        if not np.array_equal(ours.compute(), truevec.mean(values, mean.axis)):
            return "the result is wrong"
        # Each chunk is made afresh, as if it were read from a file.
        made = held.map_blocks(np.copy)
        most = peak_bytes(made.mean(mean.axis).compute) + 2 * held.blocks[0, 0].nbytes
        return (
            "it holds two chunks more than Dask"
            if peak_bytes(truevec.mean(made, mean.axis).compute) > most
            else ""
        )

    return (
        lambda name: Contender(ours.compute, fault)
        if name == "ours"
        else Contender(held.mean(mean.axis).compute)
    )
