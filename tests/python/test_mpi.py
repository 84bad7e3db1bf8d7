import importlib.util
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.mark.parametrize("ranks", [1, 2, 3, 7])
def test_ranks_get_the_bits_of_one_process(ranks):
    if not shutil.which("mpiexec") or importlib.util.find_spec("mpi4py") is None:
        pytest.skip("mpiexec or mpi4py is not installed")
    # With `-m mpi4py`, a rank that fails ends the others.
    command = ["mpiexec", "-n", str(ranks), sys.executable, "-m", "mpi4py", HERE / "on_ranks.py"]
    output = subprocess.check_output(
        [HERE.parent / "mpi/on_this_machine.sh", *command], timeout=200
    )
    assert output.count(b"passed") == ranks
