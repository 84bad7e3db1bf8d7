"""Judges the speed targets that are measured from Python, and checks every result.

A row gives our median time in microseconds, then for each peer its time and our ratio to it over
the limit. The peer "normal" is truevec on normal data, and "limit" is its sum of one vector of as
many bytes as the work moves. A row that fails, crashes or hangs is reported, and the run goes on.

Exit status: 0 done, 1 a wrong result, 2 an error or a row not run. A missed target is neither.
"""

import os

# Before the libraries start their threads.
os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import argparse
import math
import re
import sys
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from speed.judge import Result, judge, machine
from speed.rows import LEGEND, SUMMARY, full_row, summary_rows
from speed.targets import GROUPS, Group
from speed.work import Case, Target
from speed.worker import CallError, Worker


def chosen_targets(group: Group, options: argparse.Namespace) -> Iterator[Target]:
    for dtype in group.dtypes:
        for listed, limits in group.targets(dtype):
            case = replace(listed, dtype=dtype, device="cpu" if group.on_cpu else options.device)
            if options.only.search(str(case)):
                for _ in range(options.halve):
                    case = case.halved()
                yield case, limits


def run_group(
    group: Group, targets: list[Target], worker: Worker, options: argparse.Namespace
) -> list[tuple[Case, Result]]:
    results, end = [], time.perf_counter() + options.budget
    width = max(len(str(case)) for case, _ in targets)
    for case, limits in targets:
        if time.perf_counter() > end:
            break
        try:
            result = worker.call(judge, case, limits, group, options.profile)
        except CallError as error:
            result = Result(errors=[str(error)])
        results.append((case, result))
        print(full_row(case, result, width), file=options.log, flush=True)
    return results


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    names = list(
        dict.fromkeys(name for group in GROUPS for name in (group.family, group.name) if name)
    )
    add("groups", nargs="+", choices=names, metavar="GROUP", help=", ".join(names))
    add("--only", type=re.compile, default="", metavar="REGEX", help="rows whose name matches")
    add("--summary", action="store_true", help="print a Markdown table, and the rows to stderr")
    add("--profile", action="store_true", help="also list the slowest kernels of each row")
    add("--timeout", type=float, default=30, metavar="SECONDS", help="for one row [30]")
    add("--budget", type=float, default=math.inf, metavar="SECONDS", help="for one group [no end]")
    add("--device", choices=["cuda", "cpu"], default="cuda", help="for the GPU groups [cuda]")
    add("--halve", type=int, default=0, metavar="N", help="halve the sizes N times, for a trial")
    options = parser.parse_args()

    options.log = sys.stderr if options.summary else sys.stdout

    groups = [group for group in GROUPS if {group.name, group.family} & set(options.groups)]
    chosen = {group: rows for group in groups if (rows := list(chosen_targets(group, options)))}
    if not chosen:
        parser.error("no row's name matches --only")
    worker = Worker(options.timeout)
    hardware = worker.call(machine)
    if "no GPU" in hardware and any(rows[0][0].device == "cuda" for rows in chosen.values()):
        parser.error("PyTorch finds no GPU; --device cpu runs these groups without one")
    print(f"{hardware}\n\n{SUMMARY if options.summary else LEGEND}", flush=True)

    verdicts = Counter[str]()
    for group, targets in chosen.items():
        start = time.perf_counter()
        results = run_group(group, targets, worker, options)
        if options.summary:
            print(*summary_rows(group.name, results), sep="\n", flush=True)
        own = Counter(result.verdict for _, result in results)
        own["not run"] = len(targets) - len(results)
        counts = ", ".join(f"{count} {verdict}" for verdict, count in own.items() if count)
        print(f"# {group.name}: {counts}, in {time.perf_counter() - start:.1f} s", file=options.log)
        verdicts += own
    return 1 if verdicts["WRONG"] else 2 if verdicts["ERROR"] + verdicts["not run"] else 0


if __name__ == "__main__":
    raise SystemExit(main())
