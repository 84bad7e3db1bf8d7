"""Runs clang-tidy on each file named, with the flags that one of the build folders has for it.

clang-tidy spends most of its time on the standard headers, so the files of a folder are joined and
checked as one. They are joined as text, since some checks ignore included files.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from batch import Failure, problems_of, sources_of

ROOT = Path(__file__).resolve().parents[1]
# Projects of their own, which get the flags of a neighbour.
CONSUMERS = ("examples/", "tests/packaging/")
# A second `main` is a sure clash, and another file could hide that a using-declaration is unused.
STANDS_ALONE = re.compile(r"^int main\(|^\s*using [\w:]+;", re.MULTILINE)
# What differs between files that can share a batch.
PER_FILE = re.compile(r" (-o \S+|-c .*|-O\w)(?= |$)")


def flags_by_file(builds: list[Path]) -> dict[Path, str]:
    """The first folder that compiles a file decides."""
    databases = [build / "compile_commands.json" for build in reversed(builds)]
    return {
        file.resolve(): PER_FILE.sub("", entry["command"])
        for database in databases
        if database.exists()
        for entry in json.loads(database.read_text())
        for file in sources_of(Path(entry["file"]))
        if file.suffix == ".cpp"
    }


class Tidy:
    def __init__(self, program: str, flags: dict[Path, str], scratch: Path) -> None:
        self.flags, self.scratch = flags, scratch
        entries = [
            {"directory": str(ROOT), "file": str(file), "command": f"{command} -c {quoted}"}
            for file, command in flags.items()
            for quoted in [shlex.quote(str(file))]
        ]
        (scratch / "compile_commands.json").write_text(json.dumps(entries))
        # The compiler reports warnings, so -w turns off clang's own. omp.h is the compiler's too.
        headers = subprocess.check_output(["g++", "-print-file-name=include"], text=True).strip()
        self.command = [program, "--quiet", f"--config-file={ROOT}/.clang-tidy"]
        self.command += ["--extra-arg=-w", f"--extra-arg=-idirafter{headers}"]

    def run(self, *arguments: object) -> str:
        """What is wrong, or nothing."""
        command = [*self.command, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode == 0:
            return ""
        return f"{done.stdout}{done.stderr}clang-tidy exited with {done.returncode}\n"

    def attempt(self, files: list[Path]) -> Failure | None:
        if len(files) == 1:
            output = self.run(f"-p={self.scratch}", files[0])
            return Failure(output, set()) if output else None

        lines = [(file, line) for file in files for line in file.read_text().split("\n")]
        joined = Path(tempfile.mkdtemp(dir=self.scratch)) / "joined.cpp"
        joined.write_text("".join(f"{line}\n" for _, line in lines))
        flags = shlex.split(self.flags[files[0]])[1:]
        output = self.run(joined, "--", *flags, "-ferror-limit=0", f"-iquote{files[0].parent}")
        numbers = re.findall(r"joined\.cpp:(\d+):\d+: error", output)
        return Failure(output, {lines[int(n) - 1][0] for n in numbers}) if output else None


def batches_of(names: list[str], flags: dict[Path, str]) -> list[list[Path]]:
    batches = defaultdict(list)
    for name in names:
        file = (ROOT / name).resolve()
        if file not in flags and not name.startswith(CONSUMERS):
            print(f"Skipped, since the build does not compile it: {name}")
        elif file not in flags or STANDS_ALONE.search(file.read_text()):
            batches[file, ""].append(file)
        else:
            batches[file.parent, flags[file]].append(file)
    return sorted(batches.values(), key=len, reverse=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", required=True)
    parser.add_argument("--build", type=Path, action="append", required=True)
    parser.add_argument("files", nargs="+", help="from the repository root")
    arguments = parser.parse_args()

    flags = flags_by_file(arguments.build)
    batches = batches_of(arguments.files, flags)
    jobs = int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", len(os.sched_getaffinity(0))))
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(jobs) as pool:
        tidy = Tidy(arguments.program, flags, Path(scratch))
        problems = "".join(pool.map(lambda batch: problems_of(batch, tidy.attempt), batches))
    print(f"{problems}{sum(map(len, batches))} files checked")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
