"""A compiler launcher for CMake's unity builds, which then need no unique names across files.

Files that do not compile together are compiled apart, and their objects linked into one.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

from batch import Failure, problems_of, sources_of

BLAME = re.compile(r"^(.+?):\d+:\d+: +(?:error:|required from here)", re.MULTILINE)


def main(command: list[str]) -> str | None:
    source, target, rules = command[-1], *(command[command.index(o) + 1] for o in ("-o", "-MF"))
    files = sources_of(Path(source))
    if files == [Path(source)]:
        os.execvp(command[0], command)
    parts: list[str] = []

    def attempt(batch: list[Path]) -> Failure | None:
        part = f"{target}.{len(parts)}"
        Path(f"{part}.cpp").write_text("".join(f'#include "{file}"\n' for file in batch))
        names = {source: f"{part}.cpp", target: f"{part}.o", rules: f"{part}.d"}
        # -MT still names the real object.
        pairs = zip(["", *command], command, strict=False)
        words = [word if before == "-MT" else names.get(word, word) for before, word in pairs]
        # This warning takes any included file for a header.
        words.append("-Wno-subobject-linkage")
        done = subprocess.run(words, stderr=subprocess.PIPE, text=True, errors="replace")
        if done.returncode != 0:
            if len(batch) > 1:
                reasons = [line for line in done.stderr.splitlines() if "error" in line]
                print("Dividing a unity file, which costs time:", *reasons[:3], sep="\n  ")
            return Failure(done.stderr, set(map(Path, BLAME.findall(done.stderr))))
        sys.stderr.write(done.stderr)
        parts.append(part)
        return None

    if problems := problems_of(files, attempt):
        return problems
    Path(rules).write_text("".join(Path(f"{part}.d").read_text() for part in parts))
    subprocess.run(["ld", "-r", "-o", target, *(f"{part}.o" for part in parts)], check=True)
    return None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
