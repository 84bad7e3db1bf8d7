"""Builds and runs other people's projects against truevec, outside the checkout."""

import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ON_THIS_MACHINE = ROOT / "tests/mpi/on_this_machine.sh"
REQUIRE_GPU = os.environ.get("TRUEVEC_REQUIRE_GPU") == "1"


class CommandFailed(AssertionError):
    pass


def run(*command, cwd=None, **environment):
    """The command's output, with its errors. It must succeed."""
    words = [str(word) for word in command]
    done = subprocess.run(
        words,
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in environment.items()},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        timeout=1200,
    )
    if done.returncode != 0:
        raise CommandFailed(f"{' '.join(words)} exited with {done.returncode}:\n{done.stdout}")
    return done.stdout


def configure(source, folder, **settings):
    definitions = [f"-D{name}={value}" for name, value in settings.items()]
    return run("cmake", "-S", source, "-B", folder, "--no-warn-unused-cli", *definitions)


def build(source, folder, **settings):
    configure(source, folder, **settings)
    # ccache then sees the same paths in any build folder that lies directly in a copy of truevec.
    run("cmake", "--build", folder, "--parallel", os.cpu_count(), CCACHE_BASEDIR=folder.parent)
    return folder


def install_and_move(folder, scratch):
    """Where that build's install is, after a move to a folder with a space in its name."""
    run("cmake", "--install", folder, "--prefix", scratch / "first")
    return (scratch / "first").rename(scratch / "moved install")


def copy_checkout(target):
    """The source as it is now, committed or not."""
    unwanted = shutil.ignore_patterns(".*", "build", "build-*", "dist", "shared", "__pycache__")
    return shutil.copytree(ROOT, target, ignore=unwanted)


def cache_of(folder):
    """The settings in a build folder's cache, without CMake's internal entries."""
    lines = (folder / "CMakeCache.txt").read_text().splitlines()
    entries = (line.partition("=") for line in lines if line and line[0] not in "#/")
    typed = ((key.partition(":"), value) for key, _, value in entries)
    return {name: value for (name, _, kind), value in typed if kind != "INTERNAL"}


def cheapest_rebuild(folder):
    """Settings that repeat that build's commands if ccache holds them, or else do not optimise."""
    cache = cache_of(folder)
    if "ccache" not in cache.get("CMAKE_CXX_COMPILER_LAUNCHER", ""):
        return {"CMAKE_BUILD_TYPE": "None"}
    same = ("CMAKE_BUILD_TYPE", "CMAKE_CXX_COMPILER_LAUNCHER", "TRUEVEC_WARNINGS_AS_ERRORS")
    generator = "Ninja" if (folder / "build.ninja").exists() else "Unix Makefiles"
    return {name: cache[name] for name in same} | {"CMAKE_GENERATOR": generator}


def backends_of(folder):
    table = (folder / "backends/table.cpp").read_text()
    return {name for name in ("cuda", "cub", "kokkos", "cpu") if f"{name}_backend()" in table}


def has_mpi(folder):
    return bool(cache_of(folder).get("MPI_CXX_HEADER_DIR", "").startswith("/"))


def toolkit_environment(folder):
    """What leads a consumer to the CUDA Toolkit of that build, which need not be on PATH."""
    toolkit = cache_of(folder).get("CUDAToolkit_BIN_DIR", "")
    if not toolkit.startswith("/"):
        return {}
    return {"CUDACXX": f"{toolkit}/nvcc", "CUDAToolkit_ROOT": str(Path(toolkit).parent)}
