import math
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import truevec
from oracle import sample


def test_threads_get_their_own_answers(library):
    arrays = [sample("float64", 40_000, seed) for seed in range(8)]
    theirs = [library.put(x) for x in arrays]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(truevec.sum, theirs * 10))
    assert results == [math.fsum(x.tolist()) for x in arrays] * 10


def test_threads_may_share_an_accumulator():
    total = truevec.Accumulator("int64")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(total.add, [np.ones(5000, "int64")] * 400))
    assert total.value() == 5000 * 400


def test_the_gil_is_released():
    x = np.broadcast_to(1.0, 2**22)
    ran = threading.Event()
    gate = threading.Lock()
    gate.acquire()
    other = threading.Thread(target=lambda: gate.acquire() and ran.set())
    interval = sys.getswitchinterval()
    # Python now never takes the GIL away, so the other thread runs only if a call gives it up.
    sys.setswitchinterval(1000)
    try:
        other.start()
        gate.release()
        assert any(truevec.sum(x) and ran.is_set() for _ in range(100))
    finally:
        sys.setswitchinterval(interval)
        other.join()


FORK = """
import multiprocessing, numpy, truevec
x = numpy.ones(2**18)
truevec.sum(x)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map_async(truevec.sum, [x, x]).get(timeout=60))
"""


def test_fork_after_use(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    child = subprocess.run([sys.executable, "-c", FORK], capture_output=True, text=True)
    assert (child.returncode, child.stdout) == (0, "[262144.0, 262144.0]\n"), child.stderr
