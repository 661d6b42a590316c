"""The objective among threads, signals and forks, and what it leaves behind."""

import ctypes
import mmap
import os
import shutil
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import manual_bp as mb
from manual_bp.compiled import schedule
from manual_bp.verification.drawing import build_case

pytest.importorskip("llvmlite")
posix_only = pytest.mark.skipif(not hasattr(os, "fork"), reason="it needs fork and alarms")

SETUP = """
import os, signal, threading, numpy as np, manual_bp as mb
from manual_bp.compiled import Schedule
X = np.random.default_rng(0).random((600, 20))

def evaluator(**units):
    net = mb.Network.random([20, 30, 20], 0, **units)
    objective = mb.Objective(net, X, X, 1, schedule=Schedule(100, threads=2))
    return lambda: objective(net.unroll())[1].tobytes()
"""


def run(program, **options):
    command = [sys.executable, "-c", SETUP + program]
    return subprocess.check_output(command, text=True, timeout=300, **options).split()


@pytest.mark.parametrize("divided", [False, True])
def test_overlapping_threads_get_identical_results(divided):
    case = build_case([40, 30, 5], 500, lam=1)
    objective = mb.Objective(*case, schedule=schedule.Schedule(100, 3, divided))

    def bits(scale):
        J, grad = objective(scale * case.net.unroll())
        return J, grad.tobytes()

    scales = [1, 2, 3] * 60
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(bits, scales)) == list(map(bits, scales))


@posix_only
def test_ctrl_c_at_any_moment_leaves_it_working():
    program = """
from threadpoolctl import threadpool_info
before, evaluate, results = threadpool_info(), evaluator(), set()
import manual_bp.compiled.plan
signal.signal(signal.SIGALRM, signal.default_int_handler)
for delay in np.geomspace(0.05, 0.0001, 150):  # the first ones land in the compiler
    try:
        signal.setitimer(signal.ITIMER_REAL, delay, 0.5)  # again, if a finaliser swallows it
        while True:
            results.add(evaluate())
    except KeyboardInterrupt:
        signal.setitimer(signal.ITIMER_REAL, 0)
print(results <= {evaluate()}, evaluate() == evaluator()(), threadpool_info() == before)
"""
    assert run(program) == ["True"] * 3


@posix_only
def test_a_fork_while_other_threads_evaluate_and_compile():
    program = """
evaluate, done = evaluator(), threading.Event()
right = evaluate()

def keep_busy():
    while not done.is_set():
        evaluate()

def compile_more():
    for hidden in "tanh", "relu":
        evaluator(hidden=hidden, loss="squared")()

threads = [threading.Thread(target=work) for work in (keep_busy, keep_busy, compile_more)]
for thread in threads:
    thread.start()
for _ in range(8):
    if not (child := os.fork()):
        signal.alarm(100)
        evaluator(output="linear")()
        os._exit(evaluate() != right)
    print(os.waitpid(child, 0)[1])
done.set()
"""
    assert run(program) == ["0"] * 8


@posix_only
@pytest.mark.usefixtures("processor")
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_nothing_is_touched_past_the_end_of_an_array(dtype, monkeypatch):
    """Every array ends where a forbidden page begins, so a fault would end the process."""
    from manual_bp.compiled.plan import Plan

    def guarded(array):
        end = array.nbytes + -array.nbytes % mmap.PAGESIZE
        pages = np.frombuffer(mmap.mmap(-1, end + mmap.PAGESIZE), np.uint8)
        last = ctypes.c_void_p(pages[end:].ctypes.data), ctypes.c_size_t(mmap.PAGESIZE)
        assert ctypes.CDLL(None).mprotect(*last, 0) == 0
        copy = pages[end - array.nbytes : end].view(array.dtype).reshape(array.shape)
        copy[:] = array
        return copy

    def memory(plan, size):
        return plan._keep(guarded(np.full(size, 255, np.uint8)))  # NaN, should any be read

    monkeypatch.setattr(Plan, "_memory", memory)
    rng = np.random.default_rng(1)
    for _ in range(100):
        *sizes, m = np.exp(rng.uniform(0, 5, rng.integers(3, 6))).astype(int).tolist()
        net, X, Y, _ = build_case(sizes, m, dtype=dtype)
        cut = schedule.Schedule(1 + m // 2, 2, divided=bool(rng.integers(2)))
        J, grad = mb.Objective(net, guarded(X), guarded(Y), schedule=cut)(guarded(net.unroll()))
        assert np.isfinite([J, *grad]).all()


def test_it_runs_the_equations_as_they_are_and_writes_no_file(tmp_path):
    copy = shutil.copytree(Path(mb.__file__).parent, tmp_path / "manual_bp")
    equations = copy / "equations.py"
    equations.write_bytes(equations.read_bytes().replace(b"return a - y", b"return (y - a)"))
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "TMPDIR"], str(tmp_path))
    environment = os.environ | homes | {"PYTHONDONTWRITEBYTECODE": "1"}
    files = set(tmp_path.rglob("*"))
    program = "print(*mb.Objective(mb.Network([[[0, 0]]]), [[3]], [1])([0, 0])[1])"
    assert run(program, cwd=tmp_path, env=environment) == ["0.5", "1.5"]
    assert set(tmp_path.rglob("*")) == files


@pytest.mark.parametrize("m", [256, 200_000])
def test_memory_hardly_grows_with_the_cores(monkeypatch, m):
    from manual_bp.compiled.plan import Plan

    monkeypatch.setattr(schedule, "_threads", lambda: 32)
    net = mb.Network.random([784, 2048, 2048, 10], 0)
    chosen = schedule.schedule_for(net, m, 8)
    tracemalloc.start()
    Plan(net, np.dtype(float), m, 0, chosen)
    _, most = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert chosen.threads == 32
    assert most < 2 * 8 * net.n_params


@pytest.mark.parametrize(("asked", "threads"), [("", 8), ("3", 3), ("50", 8), ("0", 8), ("4,2", 8)])
def test_omp_num_threads_lowers_the_threads(monkeypatch, asked, threads):
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    monkeypatch.setattr(schedule, "cores", lambda: 8)
    assert schedule._threads.__wrapped__() == threads
