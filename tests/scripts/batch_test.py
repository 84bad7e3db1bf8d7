"""Joining files must neither lose one, nor hide its faults, nor invent any."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"
CXX = os.environ.get("CXX", "c++")
TIDY = "clang-tidy-22"
# The first and the last clash.
SOURCES = {
    "a.cpp": "static int own() { return 1; }\nint a() { return own(); }\n",
    "b.cpp": "int b() { return 2; }\n",
    "c.cpp": "static int own() { return 4; }\nint c() { return own(); }\n",
}


class Batches(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.files = [self.folder / name for name in SOURCES]
        for file in self.files:
            file.write_text(SOURCES[file.name])
        self.unity = self.folder / "Unity/unity_0_cxx.cxx"
        self.unity.parent.mkdir()
        self.unity.write_text("".join(f'#include "{file}"\n' for file in self.files))

    def call(self, *command):
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True)

    def compile(self):
        options = ("-MD", "-MT", "all.o", "-MF", "all.d", "-o", "all.o", "-c", self.unity)
        return self.call(sys.executable, "-B", SCRIPTS / "unity.py", CXX, *options)

    def tidy(self):
        entry = {"file": str(self.unity), "command": f"c++ -o all.o -c {self.unity}"}
        (self.folder / "compile_commands.json").write_text(json.dumps([entry]))
        options = ("--program", TIDY, "--build", self.folder, *self.files)
        return self.call(sys.executable, "-B", SCRIPTS / "tidy.py", *options)

    def test_object_holds_every_file(self):
        done = self.compile()
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        main = "int a(), b(), c(); int main() { return a() + b() + c(); }"
        (self.folder / "main.cpp").write_text(main)
        self.call(CXX, "main.cpp", "all.o")
        self.assertEqual(self.call("./a.out").returncode, 7)
        for file in self.files:
            self.assertIn(str(file), (self.folder / "all.d").read_text())

    def test_compiler_reports_the_real_error_alone(self):
        self.files[1].write_text("int b() { return missing; }\n")
        done = self.compile()
        self.assertEqual(done.returncode, 1)
        self.assertEqual(done.stderr.count("error:"), 1)
        self.assertIn("b.cpp:1:", done.stderr)

    @unittest.skipUnless(shutil.which(TIDY), f"{TIDY} is not installed")
    def test_tidy_finds_a_fault_in_any_file(self):
        done = self.tidy()
        self.assertEqual((done.returncode, done.stdout), (0, "3 files checked\n"))
        for file in self.files:
            file.write_text(SOURCES[file.name] + "int* pointer = 0;")
            done = self.tidy()
            self.assertEqual(done.returncode, 1)
            self.assertRegex(done.stdout, rf"{file.name}:\d+:\d+: error: use nullptr")
            self.assertEqual(done.stdout.count("error:"), 1)
            file.write_text(SOURCES[file.name])


if __name__ == "__main__":
    unittest.main()
