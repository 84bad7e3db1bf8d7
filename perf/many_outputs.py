"""Judges the speed targets of operations with many outputs, and checks every result.

A row gives our median time in microseconds, then for each peer its time and our ratio to it over
the limit. The peer "normal" is truevec on normal data, and "limit" is its sum of one vector of as
many bytes as the work moves. Host work runs on one thread.

Exit status: 0 done, 1 a wrong result, 2 an error. A missed target is neither.
"""

import os

# Before the libraries start their threads.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import argparse
import re
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import torch

from speed import wall_clock
from speed.checks import Checker
from speed.contenders import PEERS, library
from speed.gpu_clock import GpuClock
from speed.targets import CPU_GROUPS, GROUPS
from speed.work import Target, Work

Race = Callable[[Sequence[wall_clock.Call]], list[float]]


def described(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".splitlines()[0]


def judge(work: Work, limits: dict[str, float], race: Race) -> tuple[str, str]:
    """The verdict, and the figures and faults behind it."""
    checker = Checker(work)
    contenders = {"ours": library(checker)}
    contenders["ours"].run()
    errors = []
    for name in "|".join(limits).split("|"):
        try:
            peer = PEERS[name](checker)
            peer.run()
            contenders[name] = peer
        except Exception as error:  # The others are still worth timing.
            errors.append(f"[{name}: {described(error)}]")
    times = dict(zip(contenders, race([each.run for each in contenders.values()]), strict=True))
    faults = [f"[{name}: {fault}]" for name, each in contenders.items() if (fault := each.check())]

    figures, missed = [f"{times['ours'] * 1e6:8.1f}"], False
    for choice, limit in limits.items():
        if timed := [(times[name], name) for name in choice.split("|") if name in times]:
            seconds, fastest = min(timed)
            ratio = times["ours"] / seconds
            figures.append(f"{fastest} {seconds * 1e6:8.1f} {ratio:5.2f}/{limit:<4g}")
            missed |= ratio > limit
    verdict = "WRONG" if faults else "ERROR" if errors else "MISSED" if missed else "met"
    return verdict, "  ".join(figures + faults + errors)


def chosen_targets(group: str, options: argparse.Namespace) -> Iterator[Target]:
    device = "cpu" if GROUPS[group] in CPU_GROUPS else options.device
    for dtype in [options.dtype] if options.dtype else ["float32", "float64"]:
        for listed, limits in GROUPS[group](dtype):
            work = replace(listed, dtype=dtype, device=device)
            if options.only.search(str(work)):
                for _ in range(options.halve):
                    work = work.halved()
                yield work, limits


def run_group(group: str, targets: list[Target], race: Race, quiet: bool) -> Counter[str]:
    start, verdicts = time.perf_counter(), Counter[str]()
    width = max(len(str(work)) for work, _ in targets)
    print(f"# {group}: {'work':{width - len(group) - 4}} ours, us; peer, us, ratio/limit; verdict")
    for work, limits in targets:
        try:
            verdict, text = judge(work, limits, race)
        except Exception as error:  # One row's failure must not waste the rest of the run.
            verdict, text = "ERROR", described(error)
        verdicts[verdict] += 1
        if verdict != "met" or not quiet:
            print(f"{work!s:{width}} {text} {verdict}", flush=True)
    counts = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.items())
    print(f"# {group}: {counts}, in {time.perf_counter() - start:.1f} s", flush=True)
    return verdicts


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("groups", nargs="+", choices=list(GROUPS), metavar="GROUP", help=", ".join(GROUPS))
    add("--only", type=re.compile, default="", metavar="REGEX", help="rows whose name matches")
    add("--dtype", choices=["float32", "float64"], help="[both]")
    add("--misses", action="store_true", help="print only the rows that are not met")
    add("--device", choices=["cuda", "cpu"], default="cuda", help="for the GPU groups [cuda]")
    add("--halve", type=int, default=0, metavar="N", help="halve the sizes N times, for a trial")
    options = parser.parse_args()

    chosen = {group: list(chosen_targets(group, options)) for group in options.groups}
    devices = {work.device for targets in chosen.values() for work, _ in targets}
    if not devices:
        parser.error("no row's name matches --only")
    races: dict[str, Race] = {"cpu": wall_clock.race}
    if "cuda" in devices:
        if not torch.cuda.is_available():
            parser.error("PyTorch finds no GPU")
        print(f"# {torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
        races["cuda"] = GpuClock().race
    warnings.filterwarnings("ignore", "Mean of empty slice")

    verdicts = Counter[str]()
    for group, targets in chosen.items():
        if targets:
            verdicts += run_group(group, targets, races[targets[0][0].device], options.misses)
    return 1 if verdicts["WRONG"] else 2 if verdicts["ERROR"] else 0


if __name__ == "__main__":
    raise SystemExit(main())
