"""Gives several source files to a tool at once, so that it reads their headers once.

Joining can add errors, as when two files define the same name. So a batch that fails is divided,
and only what a file shows on its own counts.
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class Failure(NamedTuple):
    output: str
    blamed: set[Path]


def problems_of(files: list[Path], attempt: Callable[[list[Path]], Failure | None]) -> str:
    """What `attempt` says of the files that fail alone. Each other file is in one success."""
    failure = attempt(files)
    if failure is None:
        return ""
    if len(files) == 1:
        return failure.output or f"{files[0]} failed\n"
    apart = failure.blamed & set(files)
    if len(apart) in (0, len(files)):
        apart = set(files[::2])
    parts = [[file for file in files if (file in apart) == side] for side in (False, True)]
    return "".join(problems_of(part, attempt) for part in parts)


def sources_of(file: Path) -> list[Path]:
    """The files that CMake joined in this one, or itself."""
    if file.parent.name != "Unity":
        return [file]
    return [Path(name) for name in re.findall(r'^#include "(.*)"', file.read_text(), re.MULTILINE)]
