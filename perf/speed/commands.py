"""The command line, beside the NumPy or pandas script that does the same. Both start a process."""

import importlib
import subprocess
import sys
import tempfile
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

import truevec
from speed.contenders import Contender, Entrants
from speed.work import Command

# For each command's words, its result by a script, and by truevec's Python package. `a` and `f` are
# one matrix in both orders, `b` is a narrow one, and `t` is a table.
COMMANDS: dict[str, tuple[str, Any]] = {
    "sum -i a.npy": ("L('a').sum()", lambda a, b, t: truevec.sum(a, dtype=a.dtype)),
    "var -i a.npy --axis 0": ("L('a').var(0)", lambda a, b, t: truevec.var(a, 0)),
    "mean -i f.npy --axis 1": ("L('f').mean(1)", lambda a, b, t: truevec.mean(a, 1)),
    "add -i a.npy,f.npy": ("L('a') + L('f')", lambda a, b, t: a + a),
    "cumsum -i a.npy --axis 0": ("L('a').cumsum(0)", lambda a, b, t: truevec.cumsum(a, 0)),
    "matmul -i a.npy,b.npy": ("L('a') @ L('b')", lambda a, b, t: truevec.matmul(a, b)),
    "mean -i t.csv --columns price --window 30": (
        "T().price.rolling(30).mean()",
        lambda a, b, t: truevec.mean(t.price.to_numpy(), window=30),
    ),
    "sum -i t.csv --columns price --by shop": (
        "T().groupby('shop').price.sum()",
        lambda a, b, t: truevec.sum(t.groupby("shop", sort=False).price),
    ),
    "mean -i t.csv --columns price --by buyer": (
        "T().groupby('buyer').price.mean()",
        lambda a, b, t: truevec.mean(t.groupby("buyer", sort=False).price),
    ),
}
SCRIPT = """import numpy as np
L = lambda name: np.load(name + '.npy')
T = lambda: __import__('pandas').read_csv('t.csv')
np.save('theirs', {})"""


@lru_cache(maxsize=1)
def files(rows: int) -> tuple[tempfile.TemporaryDirectory[str], tuple[Any, ...]]:
    """Temperatures, and sales in a few large shops and many small ones."""
    random, folder = np.random.default_rng(0), tempfile.TemporaryDirectory()
    a = random.normal(280, 10, (rows // 10, 300)).astype("float32")
    b = random.normal(size=(300, 64)).astype("float32")
    for name, array in ("a", a), ("f", np.asfortranarray(a)), ("b", b):
        np.save(Path(folder.name, name), array)
    table = importlib.import_module("pandas").DataFrame(
        {
            "shop": np.char.add("shop ", (random.zipf(1.3, rows) % 500).astype(str)),
            "buyer": random.integers(rows // 5, size=rows),
            "price": random.lognormal(3, 1, rows).round(2),
        }
    )
    table.to_csv(Path(folder.name, "t.csv"), index=False)
    return folder, (a, b, table)


def entrants(case: Command) -> Entrants:
    folder, inputs = files(case.rows)
    script, in_python = COMMANDS[case.words]
    out = Path(folder.name, "ours.csv" if "--by" in case.words else "ours.npy")
    run = partial(subprocess.run, cwd=folder.name, check=True)

    def fault() -> str:
        read: Any = partial(np.loadtxt, delimiter=",", skiprows=1, usecols=1)
        found = (np.load if out.suffix == ".npy" else read)(out)
        same = np.array_equal(np.ravel(found), np.ravel(in_python(*inputs)))
        return "" if same else "it differs from the Python package's result"

    ours = Contender(partial(run, ["truevec", *case.words.split(), "-o", out]), fault)
    theirs = Contender(partial(run, [sys.executable, "-c", SCRIPT.format(script)]))
    return lambda name: ours if name == "ours" else theirs
