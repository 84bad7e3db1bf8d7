"""Times a mean along each axis of a Dask array beside Dask's own, and compares their memory."""

import ctypes
import statistics
import time
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np

import truevec


def seconds(lazy: Any, expected: Any, tolerance: float) -> float:
    start = time.perf_counter()
    result = lazy.compute()
    elapsed = time.perf_counter() - start
    if not np.abs(result - expected).max() <= tolerance:
        raise SystemExit("a mean is wrong")
    return elapsed


def peak_bytes(lazy: Any) -> int:
    """Of resident memory, beyond what the process holds before."""

    def status(key: str) -> int:
        lines = Path("/proc/self/status").read_text().splitlines()
        return next(int(line.split()[1]) << 10 for line in lines if line.startswith(key))

    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = status("VmRSS")
    lazy.compute()
    return status("VmHWM") - before


if __name__ == "__main__":
    print("| type | axis | truevec (ms) | Dask (ms) | ratio | memory (MiB) | Dask's (MiB) |")
    print("|---|---|---|---|---|---|---|")
    for dtype in "float32", "float64":
        values = np.random.default_rng(0).standard_normal((2**14, 2**13), np.dtype(dtype))
        held = da.from_array(values, (2**11, 2**11), name=False)
        # Each chunk is made afresh for the second, as if it were read from a file.
        made = held.map_blocks(np.copy)
        for axis in 0, 1:
            expected = truevec.mean(values, axis)
            runs = [
                (
                    seconds(truevec.mean(held, axis), expected, 0),
                    seconds(held.mean(axis), expected, 1e-5),
                )
                for _ in range(9)
            ]
            ours, theirs = (1e3 * statistics.median(column) for column in zip(*runs, strict=True))
            memory = [
                peak_bytes(lazy) >> 20 for lazy in (truevec.mean(made, axis), made.mean(axis))
            ]
            print(
                f"| {dtype} | {axis} | {ours:.0f} | {theirs:.0f} | {ours / theirs:.2f} "
                f"| {memory[0]} | {memory[1]} |"
            )
