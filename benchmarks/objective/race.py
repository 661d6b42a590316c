"""Timing one workload. Each contender has a process of its own, and they take turns."""

import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import manual_bp as mb
from benchmarks.objective.contenders import OURS, PEERS, Unsupported

TOLERANCE = {"float64": 1e-11, "float32": 1e-3}  # of each layer's largest entry
IDLE = 0.15  # seconds between turns; OpenBLAS's threads spin the longest, for about 0.1
TURN = 0.08  # seconds of calls in a turn

_run = None  # in a contender's process


def race(workload, names, rounds):
    """For each contender: why it is absent, or its times in seconds and its memory in bytes."""
    results, processes = {}, {}
    with ExitStack() as stack:
        for name in names:
            process = stack.enter_context(ProcessPoolExecutor(1, get_context("spawn")))
            results[name] = process.submit(_prepare, name, workload).result()
            if "absent" not in results[name]:
                processes[name] = process
        times = {name: [] for name in processes}
        for _ in range(rounds):
            for name, process in processes.items():
                time.sleep(IDLE)
                times[name].append(process.submit(_turn).result())
    for name, seconds in times.items():
        low, median, high = np.percentile(seconds, [25, 50, 75])
        results[name] |= {"median": median, "spread": (high - low) / median}
    return results


def blas_rate(dtype):
    """Flops a second of a large square product on all threads, at its best."""
    a, b = np.random.default_rng(0).random((2, 2500, 2500), dtype)
    out, best = np.empty_like(a), np.inf
    for _ in range(8):
        start = time.perf_counter()
        np.matmul(a, b, out=out)
        best = min(best, time.perf_counter() - start)
    return 2 * len(a) ** 3 / best


def _prepare(name, workload):
    global _run
    problem = net, X, Y, lam = workload.problem()
    before, start = _memory("VmRSS"), time.perf_counter()
    try:
        _run, answer = (OURS | PEERS)[name](*problem)
    except ModuleNotFoundError:
        return {"absent": "missing"}
    except Unsupported:
        return {"absent": "unsupported"}
    result = _run()
    first_call = time.perf_counter() - start
    _turn()
    memory = _memory("VmHWM") - before
    J, grads = answer(*result)
    exact_J, exact = mb.cost_and_gradient(net, X.astype(float), Y, lam)
    for found, expected in zip([J, *grads], [exact_J, *exact], strict=True):
        if not np.abs(found - expected).max() <= TOLERANCE[workload.dtype] * np.abs(expected).max():
            raise RuntimeError(f"{name} gives a wrong answer on {workload}")
    return {"first_call": first_call, "memory": memory}


def _turn():
    """The median time of a call, after one that wakes the threads and fills the caches."""
    _run()
    times, end = [], time.perf_counter() + TURN
    while (start := time.perf_counter()) < end or not times:
        _run()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def _memory(field):
    status = Path("/proc/self/status")
    if not status.exists():
        return np.nan
    return 1024 * int(status.read_text().split(f"{field}:")[1].split()[0])
