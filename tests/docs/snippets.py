"""Compiles or runs every fenced block of the pages named, or of README.md and docs/*.md.

A page's blocks go in order, in one folder that looks like the repository after a build. The `cpp`
and `cuda` blocks without `main` are statements that continue one another, and so do the `python`
blocks. tests/docs/blocks.py lists the markers.
"""

import argparse
import os
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "packaging"))

import consumer
from blocks import NOT_CODE, BadBlock, blocks_of
from consumer import ON_THIS_MACHINE, REQUIRE_GPU, ROOT, run

HEADERS = "algorithm array cmath cstddef cstdint cstdio iostream numeric span string vector"
PRELUDE = "".join(f"#include <{name}>\n" for name in [*HEADERS.split(), "truevec/truevec.hpp"])
INCLUDE = re.compile(r"^#include.*$", re.MULTILINE)

# The optional parts of a build, and how to tell that a block uses one.
PARTS = {
    "mpi": r"truevec/mpi\.hpp|::mpi\b|MPI_|\bmpirun\b|conjugate_gradient",
    "cuda": r"cuda_runtime|cuda\.cuh|\bcuda[A-Z]\w+|<<<|\bnvcc\b|\bCUDA\)|own_kernel",
    "fortran": r"\bgfortran\b",
    "kokkos": r"truevec/kokkos\.hpp|Kokkos::",
    "lab": r"\b(wb|gputk)\.h\b|truevec::lab",
}


def needs(text):
    return {part for part, pattern in PARTS.items() if re.search(pattern, text)}


def stripped_lines(text):
    return "".join(f"\n{line.strip()}" for line in text.strip().splitlines()) + "\n"


class Bench:
    """What all pages share: an install of the build, and a project that compiles one file."""

    def __init__(self, build, scratch, python):
        self.build, self.scratch, self.python = build, scratch, python
        self.prefix = scratch / "install"
        run("cmake", "--install", build, "--prefix", self.prefix)
        self.parts = consumer.backends_of(build) | {"lab"}
        if consumer.has_mpi(build):
            self.parts.add("mpi")
        if any(self.prefix.rglob("truevec.mod")):
            self.parts.add("fortran")
        os.environ.update(consumer.toolkit_environment(build), CMAKE_PREFIX_PATH=str(self.prefix))
        os.environ["PKG_CONFIG_PATH"] = str(next(self.prefix.rglob("truevec.pc")).parent)
        os.environ["PATH"] = f"{self.prefix}/bin:{python.parent}:{os.environ['PATH']}"

    def compile(self, text, language, is_program):
        name = "snippet.cu" if language == "cuda" else "snippet.cpp"
        source = Path(tempfile.mkdtemp(dir=self.scratch)) / name
        source.write_text(text)
        settings = {"SOURCE": source, "IS_PROGRAM": is_program, "NEEDS": ";".join(needs(text))}
        project = ROOT / "tests/docs/snippet"
        return consumer.build(project, self.scratch / "snippet", **settings) / "snippet"

    def make_workplace(self):
        folder = consumer.copy_checkout(Path(tempfile.mkdtemp(dir=self.scratch)) / "truevec")
        (folder / "build").mkdir()
        for entry in self.build.iterdir():
            (folder / "build" / entry.name).symlink_to(entry)
        return folder


class Page:
    def __init__(self, path, bench):
        self.path, self.bench = path, bench
        self.folder = bench.make_workplace()
        self.statements = []
        self.script = []
        self.tally = Counter()

    def check(self):
        try:
            blocks = list(blocks_of(self.path.read_text()))
        except BadBlock as bad:
            self.report("failed", bad.line, bad)
            return self.tally
        for block in blocks:
            if block.language not in NOT_CODE or block.marker:
                self.attempt(self.take, [block])
        self.attempt(self.compile_statements, self.statements)
        self.attempt(self.run_script, self.script)
        return self.tally

    def report(self, verdict, line, reason, count=1):
        print(f"{self.path}:{line}: {verdict}: {reason}", flush=True)
        self.tally[verdict] += count

    def attempt(self, action, blocks):
        """An action returns True if it leaves its blocks to be counted elsewhere."""
        try:
            if blocks and not action(*blocks):
                self.tally["passed"] += len(blocks)
        except (AssertionError, OSError, SyntaxError) as failure:
            self.report("failed", blocks[0].line, failure, len(blocks))

    def take(self, block):
        if block.marker == "from":
            return self.check_excerpt(block)
        if block.marker == "file":
            (self.folder / block.path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / block.path).write_text(block.text)
            if not self.is_program(block):
                return False
        lacking = needs(block.text) - self.bench.parts
        if lacking and block.marker != "manual":
            self.report("skipped", block.line, f"this build has no {' or '.join(lacking)}")
            return True
        runs = block.marker in ("", "file") or (block.marker == "gpu" and REQUIRE_GPU)
        takers = {"sh": self.take_sh, "python": self.take_python, "cmake": self.take_cmake}
        return takers.get(block.language, self.take_cpp)(block, runs)

    def check_excerpt(self, block):
        if stripped_lines(block.text) not in stripped_lines((ROOT / block.path).read_text()):
            raise AssertionError(f"{block.path} does not hold these lines")

    @staticmethod
    def is_program(block):
        return block.language in ("cpp", "cuda") and "int main(" in block.text

    def located(self, block):
        return f'#line {block.line + 1} "{self.path}"\n{block.text}'

    def take_cpp(self, block, runs):
        if not self.is_program(block):
            self.statements.append(block)
            return True
        program = self.bench.compile(self.located(block), block.language, is_program=True)
        # A program that is saved is run by a later block, with its arguments.
        if runs and block.marker != "file":
            run(ON_THIS_MACHINE, program, cwd=self.folder)
        return False

    def compile_statements(self, *blocks):
        body = "".join(f"{{\n{self.located(block)}" for block in blocks) + "}" * len(blocks)
        includes = "\n".join(INCLUDE.findall(body))
        body = INCLUDE.sub("", body)
        text = f"{PRELUDE}{includes}\nnamespace tv = truevec;\nvoid page() {body}\n"
        is_cuda = any(block.language == "cuda" for block in blocks)
        self.bench.compile(text, "cuda" if is_cuda else "cpp", is_program=False)

    def take_sh(self, block, runs):
        options = ["-e", "-o", "pipefail"] if runs else ["-n"]
        run(ON_THIS_MACHINE, "bash", *options, "-c", block.text, cwd=self.folder)

    def take_python(self, block, runs):
        compile(block.text, f"{self.path}:{block.line}", "exec")
        if runs:
            self.script.append(block)
        return runs

    def run_script(self, *blocks):
        # Blank lines put each block on its line of the page, for tracebacks.
        text = ""
        for block in blocks:
            text += "\n" * (block.line - text.count("\n")) + block.text
        (self.folder / "page.py").write_text(text)
        run(self.bench.python, "page.py", cwd=self.folder)

    def take_cmake(self, block, _runs):
        """Supplies what a fragment leaves out: the project, truevec, its targets and sources."""
        text = block.text
        for target in set(re.findall(r"\btarget_\w+\((\w+)", text)):
            if not re.search(rf"add_(executable|library)\({target}\b", text):
                text = f"add_executable({target} main.cpp)\n{text}"
        if not re.search(r"find_package\(truevec|add_subdirectory|FetchContent", text):
            text = f"find_package(truevec REQUIRED)\n{text}"
        if "cmake_minimum_required" not in text:
            languages = "CXX CUDA" if re.search(r"\.cu\b", text) else "CXX"
            text = f"cmake_minimum_required(VERSION 3.25)\nproject(page {languages})\n{text}"

        project = Path(tempfile.mkdtemp(dir=self.bench.scratch))
        (project / "CMakeLists.txt").write_text(text)
        (project / "truevec").symlink_to(ROOT)
        for source in re.findall(r"\w+\.(?:cpp|cu)\b", text):
            (project / source).touch()
        settings = {"FETCHCONTENT_SOURCE_DIR_TRUEVEC": ROOT, "TRUEVEC_BACKENDS": "cpu"}
        consumer.configure(project, project / "build", **settings)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a finished build folder")
    parser.add_argument("pages", type=Path, nargs="*")
    parser.add_argument(
        "--python", type=Path, default=sys.executable, help="one that can import truevec"
    )
    arguments = parser.parse_args()
    pages = arguments.pages or [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]

    with tempfile.TemporaryDirectory(prefix="truevec-") as scratch:
        bench = Bench(arguments.build.resolve(), Path(scratch), arguments.python.absolute())
        tally = sum((Page(page.resolve(), bench).check() for page in pages), Counter())
    print(f"{tally['passed']} passed, {tally['failed']} failed, {tally['skipped']} skipped")
    return 1 if tally["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
