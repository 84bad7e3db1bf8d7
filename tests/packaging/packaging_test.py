"""Every route into another project. TRUEVEC_BUILD_DIR names a finished build.

Routes that compile truevec again do so with the cpu backend alone, unless
TRUEVEC_EMBEDDED_BACKENDS names others.
"""

import json
import os
import re
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

import consumer
from consumer import ON_THIS_MACHINE, REQUIRE_GPU, ROOT, CommandFailed, build, configure, run

BUILD = Path(os.environ["TRUEVEC_BUILD_DIR"]).resolve()
BACKENDS = consumer.backends_of(BUILD)
REBUILT = {"TRUEVEC_BACKENDS": os.environ.get("TRUEVEC_EMBEDDED_BACKENDS", "cpu")}
HAS_FORTRAN = (BUILD / "fortran").exists()
HELLO = "examples/hello"
# FindMPI runs and finds nothing, as on a machine without MPI. Disabling it would skip it.
NO_MPI = {"MPI_CXX_COMPILER": "/bin/false"}


class Case(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.scratch = Path(tempfile.mkdtemp(prefix="truevec-"))
        cls.addClassCleanup(shutil.rmtree, cls.scratch)
        cls.source = consumer.copy_checkout(cls.scratch / "source")

    def build(self, project, **settings):
        return build(self.source / project, Path(tempfile.mkdtemp(dir=self.scratch)), **settings)

    def rebuild(self, project, library, **settings):
        """Builds a project that compiles the copy of truevec in `library`."""
        settings |= REBUILT | consumer.cheapest_rebuild(BUILD)
        return build(self.source / project, library / "build", **settings)

    def check_hello(self, folder, on_gpu=False):
        backend = "cuda" if on_gpu else r"\w+"
        self.assertRegex(run(folder / "hello"), f"^sum 3 on {backend}\n$")


class WithInstall(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.prefix = consumer.install_and_move(BUILD, cls.scratch)

    def build(self, project, **settings):
        return super().build(project, **({"CMAKE_PREFIX_PATH": self.prefix} | settings))

    def check_asks_for_cxx20(self, header, compiler, suffix):
        # Their libraries need not be here, and would be slow to read.
        for name in ("mpi.h", "Kokkos_Core.hpp"):
            (self.scratch / name).touch()
        source = self.scratch / f"old{suffix}"
        source.write_text(f"#include <truevec/{header}>\n")
        folders = (f"-I{self.scratch}", f"-I{self.prefix}/include")
        with self.assertRaises(CommandFailed) as failure:
            run(compiler, "-std=c++17", *folders, "-c", source, cwd=self.scratch, LC_ALL="C")
        errors = re.findall(r"\berror: .*", str(failure.exception))
        self.assertEqual(len(errors), 1, failure.exception)
        self.assertIn("truevec needs C++20", errors[0])


class Installed(WithInstall):
    def test_cxx17_gets_one_error(self):
        headers = [file.name for file in self.prefix.glob("include/truevec/*.hpp")]
        self.assertIn("truevec.hpp", headers)
        for header in headers:
            with self.subTest(header):
                self.check_asks_for_cxx20(header, os.environ.get("CXX", "c++"), ".cpp")

    def test_cxx_only_consumer_without_mpi(self):
        folder = self.build(f"{HELLO}/find_package", **NO_MPI)
        self.check_hello(folder, on_gpu=REQUIRE_GPU)
        self.assertNotIn("CMAKE_CUDA_FLAGS", consumer.cache_of(folder))

    def test_library_on_core_alone(self):
        self.assertEqual(run(self.build("tests/packaging/core_only") / "core_only"), "mean 2\n")

    def test_programs_run(self):
        programs = sorted(self.prefix.glob("bin/truevec*"))
        if not programs:
            self.skipTest("the tools are not built")
        for program in programs:
            self.assertIn(program.name, run(program, "--help"))

    def test_package_names_no_folder_of_ours(self):
        files = list(self.prefix.rglob("*.cmake"))
        self.assertTrue(files)
        for file in files:
            for folder in (ROOT, BUILD, self.scratch):
                self.assertNotIn(f"{folder}/", file.read_text(), file)

    @unittest.skipUnless(consumer.has_mpi(BUILD), "MPI was not found")
    def test_mpi(self):
        solver = self.build("examples/conjugate_gradient") / "conjugate_gradient"
        mpiexec = consumer.cache_of(BUILD)["MPIEXEC_EXECUTABLE"]
        self.assertIn("hash", run(ON_THIS_MACHINE, mpiexec, "-n", 1, solver))

    def test_missing_mpi_is_explained(self):
        with self.assertRaisesRegex(CommandFailed, "truevec::mpi needs MPI"):
            self.build("examples/conjugate_gradient", **NO_MPI)


class Languages(WithInstall):
    C, FORTRAN = "tests/packaging/c_only", "tests/packaging/fortran_only"

    def with_pkg_config(self, compiler, source, *flags):
        folder = next(self.prefix.rglob("truevec.pc")).parent
        # A shell would split the install's name at its space.
        link = self.scratch / "plain"
        if not link.exists():
            link.symlink_to(self.prefix)
        path = link / folder.relative_to(self.prefix)
        plain = run("pkg-config", "--cflags", "--libs", "truevec", PKG_CONFIG_PATH=path).split()
        command = (compiler, "-Wall", "-Werror", *flags, self.source / source, *plain)
        self.assertEqual(run(*command, "-o", "program", cwd=self.scratch), "")
        return run(self.scratch / "program")

    def test_pkg_config_with_gcc(self):
        output = self.with_pkg_config("gcc", f"{self.C}/main.c", "-std=c99", "-pedantic")
        self.assertEqual(output, "sum 3\n")

    def test_pkg_config_with_gxx(self):
        self.assertIn("sum 3", self.with_pkg_config("g++", f"{HELLO}/hello.cpp"))

    @unittest.skipUnless(HAS_FORTRAN, "the Fortran module is not built")
    def test_pkg_config_with_gfortran(self):
        self.assertEqual(self.with_pkg_config("gfortran", f"{self.FORTRAN}/main.f90"), "sum 3\n")

    def test_project_in_c_alone(self):
        self.assertEqual(run(self.build(self.C) / "program"), "sum 3\n")

    @unittest.skipUnless(HAS_FORTRAN, "the Fortran module is not built")
    def test_project_in_fortran_alone(self):
        self.assertEqual(run(self.build(self.FORTRAN, **NO_MPI) / "program"), "sum 3\n")

    @unittest.skipUnless(HAS_FORTRAN and consumer.has_mpi(BUILD), "it needs Fortran and MPI")
    def test_one_energy_from_three_languages(self):
        folder = self.build("examples/energy")
        mpiexec = (ON_THIS_MACHINE, consumer.cache_of(BUILD)["MPIEXEC_EXECUTABLE"], "-n")
        lines = {
            run(*mpiexec, ranks, "env", f"OMP_NUM_THREADS={threads}", folder / f"energy_{language}")
            for language in ("cpp", "c", "fortran")
            for ranks, threads in ((1, 1), (1, 5), (3, 2))
        }
        # The sum of the same terms, by Python's fractions.
        self.assertEqual(lines, {"energy 145693.613664, bits 4101C8ECE8C8B4DC\n"})


@unittest.skipUnless("cuda" in BACKENDS or REQUIRE_GPU, "the cuda backend is not built")
class InstalledCuda(WithInstall):
    def test_own_kernel(self):
        program = self.build("examples/own_kernel") / "own_kernel"
        try:
            self.assertEqual(run(program), "sum 1433.6\n")
        except CommandFailed as failure:
            if REQUIRE_GPU or not re.search("CUDA driver|no CUDA-capable device", str(failure)):
                raise
            self.skipTest("it was built, but there is no GPU to run it")

    def test_transform_sum_compiles_from_the_install(self):
        source = self.scratch / "terms.cu"
        source.write_text(
            "#include <truevec/cuda.cuh>\n"
            "double f(truevec::Context& on) {\n"
            "  return transform_sum(on, 9, [] __device__(std::size_t i) { return 0.5 * i; });\n"
            "}\n"
        )
        flags = ("-std=c++20", "--extended-lambda", f"-I{self.prefix}/include")
        self.assertEqual(run(os.environ["CUDACXX"], *flags, "-c", source, cwd=self.scratch), "")

    def test_cxx17_gets_one_error(self):
        self.check_asks_for_cxx20("truevec.hpp", os.environ["CUDACXX"], ".cu")

    def test_beside_a_library_that_uses_cub(self):
        lines = run(self.build("tests/packaging/beside_cub") / "beside_cub").splitlines()
        self.assertEqual({line.split()[1] for line in lines}, {"200000"})
        ran = {line.split()[0] for line in lines}
        self.assertLessEqual(BACKENDS | {"neighbour"} if REQUIRE_GPU else {"cpu"}, ran)


class Packages(Case):
    def package(self, generator, pattern):
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, cwd=self.scratch)
        (file,) = self.scratch.glob(pattern)
        return file

    def check_unpacked(self, prefix):
        folder = self.build(f"{HELLO}/find_package", CMAKE_PREFIX_PATH=prefix)
        self.check_hello(folder, on_gpu=REQUIRE_GPU)

    def test_archive(self):
        run("tar", "xf", self.package("TGZ", "truevec-*.tar.gz"), cwd=self.scratch)
        (prefix,) = self.scratch.glob("truevec-*/")
        self.check_unpacked(prefix)

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "dpkg-dev is not installed")
    def test_debian_package(self):
        package = self.package("DEB", "truevec_*.deb")
        self.assertEqual(run("dpkg-deb", "--field", package, "Package"), "truevec\n")
        self.assertNotIn("mpi", run("dpkg-deb", "--field", package, "Depends"))
        run("dpkg-deb", "--extract", package, self.scratch / "root")
        self.check_unpacked(self.scratch / "root/usr")


class Leaks(Case):
    """With every backend that can be found, but configured only."""

    # Ours, and what CMake's own modules record when they look for a dependency.
    MAY_ADD = "(TRUEVEC|truevec|(CMAKE_)?CUDA|CUDAToolkit|Kokkos|MPI|MPIEXEC|OpenMP|PKG_CONFIG)_"
    TOOLS_NEED = ("GTest", "Boost", "CLI11", "fmt", "nlohmann_json", "Python", "Python3")

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        settings = {f"CMAKE_DISABLE_FIND_PACKAGE_{name}": "ON" for name in cls.TOOLS_NEED}
        settings |= {"CMAKE_EXPORT_COMPILE_COMMANDS": "ON", "WITH_CUDA": "cuda" in BACKENDS}
        host = cls.source / "tests/packaging/host"
        cls.alone, cls.embedding = cls.scratch / "alone", cls.scratch / "embedding"
        configure(host, cls.alone, EMBEDDED="", **settings)
        configure(host, cls.embedding, EMBEDDED=cls.source, **settings)

    def compiled(self, folder):
        """Each source file's path and its flags."""
        entries = json.loads((folder / "compile_commands.json").read_text())
        return {
            Path(entry["file"]): set(entry["command"].split(" -o ")[0].split()) - {entry["file"]}
            for entry in entries
        }

    def test_cache(self):
        before, after = consumer.cache_of(self.alone), consumer.cache_of(self.embedding)
        settings = {name: value for name, value in before.items() if str(self.alone) not in value}
        changed = {name for name, value in settings.items() if after.get(name) != value}
        self.assertEqual(changed, {"EMBEDDED"})
        added = {name for name in after.keys() - before if not re.match(self.MAY_ADD, name)}
        self.assertEqual(added, set())

    def test_flags(self):
        before, after = self.compiled(self.alone), self.compiled(self.embedding)
        folders = [self.source / "core", self.source / "c"]
        if "cuda" in consumer.backends_of(self.embedding / "truevec"):
            folders += [self.source / "backends/cuda", self.embedding / "truevec/backends"]
        ours = {f"-I{folder}/include" for folder in folders}
        allowed = {"linked.cpp": {"-std=gnu++20", *ours}, "linked.cu": {"-std=c++20", *ours}}
        for file, flags in before.items():
            difference = flags ^ after[self.embedding / file.name]
            self.assertEqual(difference, allowed.get(file.name, set()), file.name)

    def test_only_the_library_is_built(self):
        ours = [file for file in self.compiled(self.embedding) if self.source in file.parents]
        folders = {file.relative_to(self.source).parts[0] for file in ours}
        self.assertEqual(folders, {"core", "backends", "c"})
        self.assertIn("Total Tests: 0", run("ctest", "--test-dir", self.embedding, "-N"))

    def test_mpi_target_needs_mpi(self):
        host, folder = self.source / "tests/packaging/host", self.scratch / "without_mpi"
        output = configure(host, folder, EMBEDDED=self.source, **REBUILT, **NO_MPI)
        self.assertIn("truevec::mpi is absent", output)

    def test_nothing_is_installed(self):
        run("cmake", "--install", self.embedding, "--prefix", self.scratch / "prefix")
        self.assertFalse((self.scratch / "prefix").exists())


class Subdirectory(Case):
    def test_hello(self):
        self.check_hello(self.rebuild(f"{HELLO}/add_subdirectory", self.source))


class Fetched(Case):
    def test_hello(self):
        git = ("git", "-C", self.source, "-c", "user.name=test", "-c", "user.email=")
        run(*git, "init", "--initial-branch=main")
        run(*git, "add", ".")
        run(*git, "commit", "--no-gpg-sign", "--message=The source under test")
        project, folder = f"{HELLO}/fetch_content", self.scratch / "fetching"
        configure(self.source / project, folder, TRUEVEC_URL=self.source.as_uri(), **REBUILT)
        clone = folder / "_deps/truevec-src"
        self.assertTrue((clone / ".git").exists())
        self.check_hello(self.rebuild(project, clone, FETCHCONTENT_SOURCE_DIR_TRUEVEC=clone))


class Shared(Case):
    def test_install_outlives_its_build(self):
        off = {"TRUEVEC_BUILD_TOOLS": "OFF", "TRUEVEC_BUILD_TESTS": "OFF"}
        off["TRUEVEC_BUILD_FORTRAN"] = "OFF"
        folder = self.rebuild(".", self.source, BUILD_SHARED_LIBS="ON", **off)
        prefix = consumer.install_and_move(folder, self.scratch)
        shutil.rmtree(folder)

        hello = self.build(f"{HELLO}/find_package", CMAKE_PREFIX_PATH=prefix)
        self.check_hello(hello)
        self.assertRegex(run("ldd", hello / "hello"), r"libtruevec\.so\.\S+ => .*moved install")
        core_only = self.build("tests/packaging/core_only", CMAKE_PREFIX_PATH=prefix)
        self.assertEqual(run(core_only / "core_only"), "mean 2\n")


if __name__ == "__main__":
    os.environ.update(consumer.toolkit_environment(BUILD))
    result = unittest.main(exit=False).result
    if not result.wasSuccessful():
        sys.exit(1)
    sys.exit(77 if len(result.skipped) >= result.testsRun else 0)
