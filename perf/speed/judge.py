"""Times one piece of work against its peers, and checks each result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache

import torch

from speed import wall_clock
from speed.checks import Checker
from speed.contenders import GPU_PEERS, PEERS, library
from speed.gpu_clock import GpuClock
from speed.work import Work


@dataclass
class Ratio:
    peer: str
    peer_seconds: float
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


@cache
def _race(device: str) -> Callable[[Sequence[wall_clock.Call]], list[float]]:
    return GpuClock().race if device == "cuda" else wall_clock.race


def machine() -> str:
    gpu = torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU"
    return f"{gpu}, PyTorch {torch.__version__}"


def judge(work: Work, limits: dict[str, float]) -> Result:
    result, checker = Result(), Checker(work)
    contenders = {"ours": library(checker)}
    contenders["ours"].run()
    for name in "|".join(limits).split("|"):
        if name in GPU_PEERS and work.device == "cpu":
            continue
        try:
            peer = PEERS[name](checker)
            peer.run()
            contenders[name] = peer
        except Exception as error:  # The others are still worth timing.
            result.errors.append(f"{name}: {described(error)}")
    medians = _race(work.device)([each.run for each in contenders.values()])
    times = dict(zip(contenders, medians, strict=True))
    result.seconds = times["ours"]
    result.faults = [
        f"{name}: {fault}" for name, each in contenders.items() if (fault := each.check())
    ]
    for choice, limit in limits.items():
        if timed := [(times[name], name) for name in choice.split("|") if name in times]:
            seconds, fastest = min(timed)
            result.ratios.append(Ratio(fastest, seconds, times["ours"] / seconds, limit))
    return result
