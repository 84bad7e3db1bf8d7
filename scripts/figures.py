"""Writes the tables of docs/performance.md, by running the command that stands above each.

Run it from the repository's root, with the build's programs on PATH and the package importable.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

BLOCK = re.compile(
    r"(?P<head>```sh manual\n(?P<command>[^\n]+)\n```\n\n<!-- figures -->\n).*?(?=<!-- end -->)",
    re.S,
)


def figures(command: str) -> str:
    """The command's tables. The lines before the first, on the machine, become one."""
    output = subprocess.run(
        command, shell=True, check=True, stdout=subprocess.PIPE, text=True
    ).stdout
    before, bar, rest = output.partition("|")
    facts = [line.removeprefix("- ") for line in before.splitlines() if line and line[0] != "#"]
    table = re.sub(r"-{4,}", "---", re.sub(r" {2,}", " ", bar + rest))
    return "\n\n".join(filter(None, ["; ".join(facts), table.strip()])) + "\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", type=re.compile, default="", help="commands that match")
    parser.add_argument("--page", type=Path, default=Path("docs/performance.md"))
    options = parser.parse_args()
    commands = [block["command"] for block in BLOCK.finditer(options.page.read_text())]
    chosen = list(filter(options.only.search, commands))
    if not chosen:
        parser.error("no command matches; they are:\n" + "\n".join(commands))

    status = 0
    for command in chosen:
        try:
            text = figures(command)
        except subprocess.CalledProcessError as error:
            print(f"{error} Its table is left as it was.", file=sys.stderr)
            status = 1
            continue
        page = options.page.read_text()
        block = next(each for each in BLOCK.finditer(page) if each["command"] == command)
        options.page.write_text(page[: block.end("head")] + text + page[block.end() :])
    return status


if __name__ == "__main__":
    raise SystemExit(main())
