import math
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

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


def run(program, *arguments):
    child = subprocess.run(
        [sys.executable, "-c", program, *arguments], capture_output=True, text=True, timeout=120
    )
    return child.returncode, child.stdout, child.stderr


FORK = """
import multiprocessing, numpy, truevec
x = numpy.ones(2**18)
truevec.sum(x)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map_async(truevec.sum, [x, x]).get(timeout=60))
"""


def test_fork_after_use(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    assert run(FORK)[:2] == (0, "[262144.0, 262144.0]\n")


FORK_THEN_IMPORT = """
import ctypes, os, signal, sys, numpy
if sys.argv[1] == "torch":
    import torch
    torch.set_num_threads(4)
    torch.ones(2**20).sum()
else:
    nothing = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda data: None)
    ctypes.CDLL("libgomp.so.1").GOMP_parallel(nothing, None, 4, 0)
if os.fork() == 0:
    signal.alarm(60)
    import truevec
    print(truevec.sum(numpy.ones(2**18)), flush=True)
    os._exit(0)
os.wait()
"""


@pytest.mark.parametrize("user", ["libgomp", "torch"])
def test_import_after_a_fork_from_another_user_of_openmp(request, monkeypatch, user):
    if user == "torch":
        request.getfixturevalue("torch")
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    assert run(FORK_THEN_IMPORT, user)[:2] == (0, "262144.0\n")


THREADS = """
import os, numpy, truevec
before = len(os.listdir("/proc/self/task"))
truevec.sum(numpy.ones(2**18))
print(len(os.listdir("/proc/self/task")) - before)
"""


def test_a_process_that_was_not_forked_uses_its_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    assert run(THREADS) == (0, "3\n", "")


DAEMON = """
import sys, threading, time, numpy, truevec

class Slow:
    def __array__(self, dtype=None, copy=None):
        time.sleep(0.01)
        return numpy.ones(1)

    def __float__(self):
        time.sleep(0.01)
        return 1.0

class Lingers:
    def __del__(self, sleep=time.sleep):
        sleep(0.3)

def forever(call):
    while True:
        exec(call)

x = numpy.ones(2**16)
sys.modules["lingers"] = Lingers()  # Keeps the process alive, exiting, until the thread wakes.
threading.Thread(target=forever, args=[compile(sys.argv[1], "", "exec")], daemon=True).start()
time.sleep(0.05)
"""


@pytest.mark.parametrize(
    "call",
    [
        "truevec.sum(x)",
        "truevec.sum(numpy.broadcast_to(1.0, 2**50))",
        "truevec.dot([1.0], Slow())",
        "truevec.fill(Slow(), x)",
    ],
)
def test_exit_while_a_daemon_thread_is_in_a_call(call):
    assert run(DAEMON, call) == (0, "", "")


LONG = {
    "columns": lambda x: truevec.var(x.reshape(-1, 64), axis=0),
    "rows": lambda x: truevec.sum(x.reshape(2**16, -1), axis=1),
    "partial": truevec.partial,
    "matmul": lambda x: truevec.matmul(*[x[: 2**26].reshape(2**13, -1)] * 2),
    "deep matmul": lambda x: truevec.matmul(x.reshape(64, -1), x.reshape(-1, 64)),
}


@pytest.mark.parametrize("operation", ["add", "sum", "argmax", *LONG])
def test_ctrl_c_stops_a_long_reduction(operation):
    total = truevec.Accumulator()
    total.add([0.5])
    call = total.add if operation == "add" else LONG.get(operation) or getattr(truevec, operation)
    x = np.broadcast_to(1.0, 2**36)
    timer = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
    # A test run in the background starts with this signal ignored.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        start = time.thread_time()
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            call(x)
        # The thread's own clock does not count the time for which a busy machine held it up.
        assert time.thread_time() - start < 1
    finally:
        timer.join()
        signal.signal(signal.SIGINT, previous)
    assert total.value() == 0.5
