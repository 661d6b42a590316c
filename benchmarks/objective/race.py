"""Timing. Each contender has a process of its own, and they take turns."""

import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from multiprocessing import get_context

import numpy as np

import manual_bp as mb
from benchmarks.objective.contenders import OURS, PEERS, Unsupported

TOLERANCE = {"float64": 1e-11, "float32": 1e-3}  # of each layer's gradient, in norm
IDLE = 0.12  # seconds between turns; OpenBLAS's threads spin the longest, for about 0.1
TURN = 0.04  # seconds of calls in a turn

_run = None  # in a contender's process


def race(workloads, names, rounds, clock):
    """For each workload, each contender's seconds a call, or None if it cannot take part."""
    with ExitStack() as stack:
        spawn = get_context("spawn")
        processes = {name: stack.enter_context(ProcessPoolExecutor(1, spawn)) for name in names}
        for workload in workloads:
            ready = [n for n in names if processes[n].submit(_prepare, n, workload).result()]
            times = {name: [] for name in ready}
            for name in ready * rounds:
                time.sleep(IDLE)
                times[name].append(processes[name].submit(_turn, clock).result())
            yield {name: float(np.median(times[name])) if name in ready else None for name in names}


def first_result(name, shape):
    """Seconds for a whole process, from starting Python to its end: imports, data and one call."""
    program = f"""
from benchmarks.objective import contenders, workloads
contender = (contenders.OURS | contenders.PEERS)[{name!r}]
contender(*workloads.Workload.parse({shape!r}).problem())[0]()
"""
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-c", program], capture_output=True)
    return None if done.returncode else time.perf_counter() - start


def _prepare(name, workload):
    global _run
    problem = net, X, Y, lam = workload.problem()
    try:
        _run, answer = (OURS | PEERS)[name](*problem)
    except (ModuleNotFoundError, Unsupported):
        return False
    J, grads = answer(*_run())
    exact_J, exact = mb.cost_and_gradient(net, X.astype(float), Y, lam)
    for found, expected in zip([J, *grads], [exact_J, *exact], strict=True):
        error = np.linalg.norm(found - expected)
        if not error <= TOLERANCE[workload.dtype] * np.linalg.norm(expected):
            raise RuntimeError(f"{name} gives a wrong answer on {workload}")
    return True


def _turn(clock):
    """The median time of a call, after one that wakes the threads and fills the caches."""
    _run()
    times, end = [], clock() + TURN
    while (start := clock()) < end or not times:
        _run()
        times.append(clock() - start)
    return float(np.median(times))
