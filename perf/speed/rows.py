"""Results as text."""

from dataclasses import replace
from itertools import groupby

from speed.judge import Result
from speed.work import Work

LEGEND = "# work, our us; for each peer its us, and our ratio/limit; verdict"
SHORT_LEGEND = "# arrays: operation, our us, and our ratio to each peer whose limit it passes"


def full_row(work: Work, result: Result, width: int) -> str:
    words = [f"{work!s:{width}}"]
    if result.seconds is not None:
        words.append(f"{result.seconds * 1e6:8.1f}")
    for ratio in result.ratios:
        peer = f"{ratio.peer} {ratio.peer_seconds * 1e6:8.1f}"
        words.append(f"{peer} {ratio.value:5.2f}/{ratio.limit:<4g}")
    words += [f"[{trouble}]" for trouble in result.faults + result.errors]
    return "  ".join([*words, result.verdict])


def _miss(work: Work, result: Result, said: list[str]) -> str:
    words = [work.op]
    if result.seconds is not None:
        words.append(f"{result.seconds * 1e6:.{0 if result.seconds >= 1e-4 else 1}f}")
    words += [f"{ratio.peer} {ratio.value:.2f}" for ratio in result.ratios if ratio.missed]
    words += [f"WRONG [{fault}]" for fault in result.faults]
    for error in result.errors:
        if error in said:
            words.append(f"ERROR {said.index(error) + 1}")
        else:
            said.append(error)
            words.append(f"ERROR {len(said)} [{error}]")
    return " ".join(words)


def short_rows(results: list[tuple[Work, Result]], said: list[str]) -> list[str]:
    """What is not met, with the operations on the same arrays in one line.

    An error that is among those already `said` is given by its number.
    """
    misses = [(work, result) for work, result in results if result.verdict != "met"]
    return [
        f"{arrays}: {', '.join(_miss(work, result, said) for work, result in alike)}"
        for arrays, alike in groupby(misses, lambda miss: replace(miss[0], op=""))
    ]
