"""A page's tables are what its commands print."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/figures.py"
GOOD = r"printf '# Title\n- a card\n\n| x   | y |\n| ----- | - |\n'"
TABLE = "a card\n\n| x | y |\n| --- | - |\n"


def page_of(*blocks):
    return "Words.\n".join(
        f"```sh manual\n{command}\n```\n\n<!-- figures -->\n{figures}<!-- end -->\n"
        for command, figures in blocks
    )


class Figures(unittest.TestCase):
    def renewed(self, text, *only):
        with tempfile.TemporaryDirectory() as folder:
            page = Path(folder) / "page.md"
            page.write_text(text)
            command = [sys.executable, SCRIPT, "--page", page, *only]
            return subprocess.run(command, capture_output=True).returncode, page.read_text()

    def test_a_command_that_fails_keeps_its_table(self):
        before = page_of(("echo wrong; false", "old\n"), (GOOD, "old\n"))
        after = page_of(("echo wrong; false", "old\n"), (GOOD, TABLE))
        self.assertEqual(self.renewed(before), (1, after))

    def test_only_the_chosen_commands_run(self):
        before = page_of((GOOD, ""), ("echo new", "old\n"))
        after = page_of((GOOD, TABLE), ("echo new", "old\n"))
        self.assertEqual(self.renewed(before, "printf"), (0, after))
        self.assertEqual(self.renewed(before, "none"), (2, before))

    def test_the_chart_shows_the_figures_of_the_page(self):
        root = SCRIPT.parents[1]
        drawn = subprocess.check_output([sys.executable, "scripts/chart.py"], cwd=root, text=True)
        self.assertEqual(drawn, (root / "docs/speed.svg").read_text())


if __name__ == "__main__":
    unittest.main()
