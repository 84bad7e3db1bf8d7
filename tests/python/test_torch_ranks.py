"""Sums between the processes of torch.distributed."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

from libraries import need

need("torch")
tt = need("truevec.torch")

EXAMPLE = str(Path(__file__).parents[2] / "examples/same_weights.py")


def test_any_number_of_processes_gives_one_hash(device):
    script = Path(__file__).with_name("on_torch_ranks.py")
    lines = subprocess.check_output([sys.executable, script, device], text=True).splitlines()
    groups = range(1, 5 if device == "cpu" else 2)
    expected = [f"{ranks} 2c6c3f97da022413" for ranks in groups for _ in range(ranks)]
    assert sorted(line for line in lines if line[:1].isdigit()) == expected


def test_the_example_prints_one_hash(device, monkeypatch, capsys):
    need("transformers")
    monkeypatch.setattr(sys, "argv", [EXAMPLE, device])
    try:
        runpy.run_path(EXAMPLE)
    finally:
        tt.disable()
    alone = capsys.readouterr().out
    assert float(alone.split()[1]) < 3  # It starts at the logarithm of 100.

    launch = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"]
    launch += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    settings = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    shared = subprocess.check_output([sys.executable, *launch, EXAMPLE], env=settings, text=True)
    assert shared == alone
