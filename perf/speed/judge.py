"""Times one piece of work against its peers, and checks each result."""

import ctypes
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import torch

import truevec
from speed import (
    calls,
    commands,
    contenders,
    dask_mean,
    functions,
    layers,
    overheads,
    products,
    series,
    steps,
    tables,
    training,
    wall_clock,
)
from speed.gpu_clock import GpuClock
from speed.targets import Group
from speed.work import (
    Case,
    Command,
    DaskMean,
    Elementary,
    Layer,
    Product,
    Series,
    SmallCalls,
    Step,
    Streamed,
    Table,
    Training,
    WholeCall,
    Work,
)

ENTRANTS: dict[type, Callable[[Any], contenders.Entrants]] = {
    Command: commands.entrants,
    DaskMean: dask_mean.entrants,
    Elementary: functions.entrants,
    Layer: layers.entrants,
    Product: products.entrants,
    Series: series.entrants,
    SmallCalls: overheads.entrants,
    Step: steps.entrants,
    Streamed: calls.streamed_entrants,
    Training: training.entrants,
    Table: tables.entrants,
    WholeCall: calls.entrants,
    Work: contenders.entrants,
}

gpu_clock = cache(GpuClock)
# After a peer's name, this makes a limit one on the card's memory.
MEMORY = " memory"


@dataclass
class Ratio:
    peer: str
    # The peer's time or memory.
    amount: float
    value: float
    limit: float

    @property
    def missed(self) -> bool:
        return self.value > self.limit


@dataclass
class Result:
    # None if it could not be timed.
    seconds: float | None = None
    ratios: list[Ratio] = field(default_factory=list)
    # Wrong results, and calls that failed.
    faults: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    @property
    def verdict(self) -> str:
        if self.faults or self.errors:
            return "WRONG" if self.faults else "ERROR"
        return "MISSED" if any(ratio.missed for ratio in self.ratios) else "met"


def described(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".splitlines()[0][:200]


def machine() -> str:
    gpu = torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU"
    cores = len(os.sched_getaffinity(0))
    return f"truevec {truevec.__version__}, {gpu}, {cores} cores, PyTorch {torch.__version__}"


def print_kernels(run: wall_clock.Call) -> None:
    torch.cuda.synchronize()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
        run()
        torch.cuda.synchronize()
    for event in sorted(profiler.key_averages(), key=lambda e: -e.device_time_total)[:24]:
        print(f"{event.device_time_total:10.1f} us {event.count:5} {event.key[:170]}", flush=True)


def judge(case: Case, limits: dict[str, float], group: Group, profile: bool) -> Result:
    ctypes.CDLL("libgomp.so.1").omp_set_num_threads(
        len(os.sched_getaffinity(0)) if group.all_threads else 1
    )
    result, enter = Result(), ENTRANTS[type(case)](case)
    entered = {"ours": enter("ours")}
    entered["ours"].run()
    if profile:
        print_kernels(entered["ours"].run)
    for name in "|".join(limits).split("|"):
        if name.endswith(MEMORY) or (name in contenders.GPU_PEERS and case.device == "cpu"):
            continue
        try:
            peer = enter(name)
            peer.run()
            entered[name] = peer
        except Exception as error:  # The others are still worth timing.
            result.errors.append(f"{name}: {described(error)}")
    race = wall_clock.race if group.by_wall_clock or case.device == "cpu" else gpu_clock().race
    times = dict(zip(entered, race([each.run for each in entered.values()]), strict=True))
    result.seconds = times["ours"]
    result.faults = [
        f"{name}: {fault}" for name, each in entered.items() if (fault := each.check())
    ]
    for choice, limit in limits.items():
        if timed := [(times[name], name) for name in choice.split("|") if name in times]:
            seconds, fastest = min(timed)
            result.ratios.append(Ratio(fastest, seconds, times["ours"] / seconds, limit))
        elif (other := choice.removesuffix(MEMORY)) in entered:
            used = entered[other].memory()
            result.ratios.append(Ratio(choice, used, entered["ours"].memory() / used, limit))
    return result
