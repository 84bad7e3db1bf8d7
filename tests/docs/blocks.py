"""Reads the fenced blocks of a Markdown page.

A fence names a language, and may add one marker:

    gpu         needs a GPU: compiled, but run only under TRUEVEC_REQUIRE_GPU=1
    manual      builds, installs, tests or benchmarks the project: only its syntax is checked
    file=NAME   is saved under that name for later blocks
    from=PATH   is an excerpt of that file in the repository
"""

import re
import textwrap
from dataclasses import dataclass

CODE = {"cpp", "cuda", "sh", "python", "cmake"}
# C and Fortran are saved by file=, and built by a later sh block.
NOT_CODE = {"c", "fortran", "text", "json", "csv", "tsv", "toml", "mermaid"}
FENCE = re.compile(r"^[ ]*(`{3,}|~{3,})(.*)\n")
MARKER = re.compile(r"gpu|manual|(file|from)=\S+")


class BadBlock(Exception):
    def __init__(self, line, message):
        super().__init__(message)
        self.line = line


@dataclass(frozen=True)
class Block:
    line: int  # of the opening fence
    language: str
    marker: str
    path: str  # what follows the marker's "="
    text: str


def make_block(line, info, text):
    language, *markers = info.split() or [""]
    if language not in CODE | NOT_CODE:
        known = ", ".join(sorted(CODE | NOT_CODE))
        raise BadBlock(line, f"the language is '{language}', which is none of {known}")
    if len(markers) > 1 or not all(MARKER.fullmatch(marker) for marker in markers):
        raise BadBlock(line, f"'{' '.join(markers)}' is not gpu, manual, file=NAME or from=PATH")
    marker, _, path = "".join(markers).partition("=")
    if marker == "manual" and language != "sh":
        raise BadBlock(line, "only an sh block can be manual")
    return Block(line, language, marker, path, textwrap.dedent(text))


def blocks_of(markdown):
    lines = enumerate((markdown + "\n").splitlines(keepends=True), start=1)
    for number, line in lines:
        if not (opening := FENCE.match(line)):
            continue
        text = ""
        for _, inner in lines:
            if inner.strip() == opening[1]:
                break
            text += inner
        else:
            raise BadBlock(number, "the fence is never closed")
        yield make_block(number, opening[2], text)
