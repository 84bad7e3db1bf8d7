"""Judges the speed targets of operations with many outputs, and checks every result.

A row gives our median time in microseconds, then for each peer its time and our ratio to it over
the limit. The peer "normal" is truevec on normal data, and "limit" is its sum of one vector of as
many bytes as the work moves. Host work runs on one thread. A row that fails, crashes or hangs is
reported, and the run goes on.

Exit status: 0 done, 1 a wrong result, 2 an error or a row not run. A missed target is neither.
"""

import os

# Before the libraries start their threads.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import argparse
import math
import re
import time
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from speed.judge import Result, judge, machine
from speed.rows import LEGEND, SHORT_LEGEND, full_row, short_rows
from speed.targets import CPU_GROUPS, GPU_GROUPS, GROUPS
from speed.work import Target, Work
from speed.worker import CallError, Worker

SETS = {
    "gpu": [group.__name__ for group in GPU_GROUPS],
    "cpu": [group.__name__ for group in CPU_GROUPS],
}


def chosen_targets(group: str, options: argparse.Namespace) -> Iterator[Target]:
    device = "cpu" if GROUPS[group] in CPU_GROUPS else options.device
    for dtype in [options.dtype] if options.dtype else ["float32", "float64"]:
        for listed, limits in GROUPS[group](dtype):
            work = replace(listed, dtype=dtype, device=device)
            if options.only.search(str(work)):
                for _ in range(options.halve):
                    work = work.halved()
                yield work, limits


def run_group(
    targets: list[Target], worker: Worker, options: argparse.Namespace
) -> list[tuple[Work, Result]]:
    results, end = [], time.perf_counter() + options.budget
    width = max(len(str(work)) for work, _ in targets)
    for work, limits in targets:
        if time.perf_counter() > end:
            break
        try:
            result = worker.call(judge, work, limits)
        except CallError as error:
            result = Result(errors=[str(error)])
        results.append((work, result))
        row = full_row(work, result, width)
        if not options.misses:
            print(row, flush=True)
        if options.table:
            print(row, file=options.table, flush=True)
    return results


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    known = "; ".join(f"{name}, for all of: {', '.join(groups)}" for name, groups in SETS.items())
    add("groups", nargs="+", choices=[*SETS, *GROUPS], metavar="GROUP", help=f"{known}; between")
    add("--only", type=re.compile, default="", metavar="REGEX", help="rows whose name matches")
    add("--dtype", choices=["float32", "float64"], help="[both]")
    add("--misses", action="store_true", help="print only what is not met, briefly")
    add("--table", type=argparse.FileType("w"), metavar="FILE", help="also write every row there")
    add("--timeout", type=float, default=30, metavar="SECONDS", help="for one row [30]")
    add("--budget", type=float, default=math.inf, metavar="SECONDS", help="for one group [no end]")
    add("--device", choices=["cuda", "cpu"], default="cuda", help="for the GPU groups [cuda]")
    add("--halve", type=int, default=0, metavar="N", help="halve the sizes N times, for a trial")
    options = parser.parse_args()

    groups = [group for name in options.groups for group in SETS.get(name, [name])]
    chosen = {group: rows for group in groups if (rows := list(chosen_targets(group, options)))}
    if not chosen:
        parser.error("no row's name matches --only")
    warnings.filterwarnings("ignore", "Mean of empty slice")
    worker = Worker(options.timeout)
    hardware = worker.call(machine)
    if "no GPU" in hardware and any(rows[0][0].device == "cuda" for rows in chosen.values()):
        parser.error("PyTorch finds no GPU; --device cpu runs these groups without one")
    print(f"# {hardware}\n{SHORT_LEGEND if options.misses else LEGEND}", flush=True)

    verdicts = Counter[str]()
    errors: list[str] = []
    for group, targets in chosen.items():
        start = time.perf_counter()
        results = run_group(targets, worker, options)
        for line in short_rows(results, errors) if options.misses else ():
            print(line)
        own = Counter(result.verdict for _, result in results)
        own["not run"] = len(targets) - len(results)
        counts = ", ".join(f"{count} {verdict}" for verdict, count in own.items() if count)
        print(f"# {group}: {counts}, in {time.perf_counter() - start:.1f} s", flush=True)
        verdicts += own
    return 1 if verdicts["WRONG"] else 2 if verdicts["ERROR"] + verdicts["not run"] else 0


if __name__ == "__main__":
    raise SystemExit(main())
