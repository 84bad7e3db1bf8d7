"""Results as text."""

import statistics
from collections import defaultdict

from speed.judge import MEMORY, Ratio, Result
from speed.work import Case

LEGEND = "# case, our us; for each peer its us or MB, and our ratio/limit; verdict"
SUMMARY = "| Group | Peer | Target | Met | Median | Worst | Worst case |\n" + "|---" * 7 + "|"


def full_row(case: Case, result: Result, width: int) -> str:
    words = [f"{case!s:{width}}"]
    if result.seconds is not None:
        words.append(f"{result.seconds * 1e6:8.1f}")
    for ratio in result.ratios:
        peer = f"{ratio.peer} {ratio.amount * (1e-6 if ratio.peer.endswith(MEMORY) else 1e6):8.1f}"
        words.append(f"{peer} {ratio.value:5.2f}/{ratio.limit:<4g}")
    words += [f"[{trouble}]" for trouble in result.faults + result.errors]
    return "  ".join([*words, result.verdict])


def summary_rows(group: str, results: list[tuple[Case, Result]]) -> list[str]:
    """In Markdown, one for each peer and limit."""
    alike: dict[tuple[str, float], list[tuple[Ratio, Case]]] = defaultdict(list)
    for case, result in results:
        for ratio in result.ratios:
            alike[ratio.peer, ratio.limit].append((ratio, case))
    rows = []
    for (peer, limit), found in alike.items():
        median = statistics.median(ratio.value for ratio, _ in found)
        met = sum(not ratio.missed for ratio, _ in found)
        worst, its_case = max(found, key=lambda each: each[0].value)
        figures = f"{limit:g} | {met}/{len(found)} | {median:.3g} | {worst.value:.3g}"
        rows.append(f"| {group} | {peer} | {figures} | {its_case} |")
    return rows
