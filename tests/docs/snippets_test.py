"""The snippet checker must fail on each kind of wrong block. TRUEVEC_BUILD_DIR names a build."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

WRONG = {
    "no_language": "```\ntrue\n```",
    "unknown_marker": "```sh skip\ntrue\n```",
    "unclosed": "```sh\ntrue\n",
    "failing_command": "```sh\nfalse | true\n```",
    "manual_syntax": "```sh manual\nif\n```",
    "statement": "```cpp\ntv::no_such_call();\n```",
    "program": "```cpp\nint main() { return 1; }\n```",
    "python": "```python\nassert False\n```",
    "python_gpu_syntax": "```python gpu\ndef\n```",
    "cmake": "```cmake\ntarget_link_libraries(app PRIVATE truevec::nothing)\n```",
    "excerpt": "```cmake from=CMakeLists.txt\nproject(other)\n```",
}
RIGHT = """
```text file=a.txt
word
```
- In a list:
  ```sh
  grep word a.txt
  ```
```sh manual
false
```
```python
a = 1
```
```python
assert a == 1
```
"""


class Checker(unittest.TestCase):
    def test_fails_the_wrong_pages_alone(self):
        with tempfile.TemporaryDirectory() as folder:
            pages = {Path(folder, name): text for name, text in (WRONG | {"right": RIGHT}).items()}
            for page, text in pages.items():
                page.write_text(text)
            checker = Path(__file__).with_name("snippets.py")
            command = [sys.executable, "-B", checker, os.environ["TRUEVEC_BUILD_DIR"], *pages]
            done = subprocess.run(command, capture_output=True, text=True)
        self.assertEqual(set(re.findall(r"(\w+):1: failed", done.stdout)), set(WRONG), done.stderr)
        self.assertTrue(done.stdout.endswith(f"5 passed, {len(WRONG)} failed, 0 skipped\n"))
        self.assertEqual(done.returncode, 1)


if __name__ == "__main__":
    unittest.main()
