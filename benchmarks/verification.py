"""Networks checked in a second: `python -m benchmarks.verification`."""

import time

import numpy as np

from manual_bp.variants import UNITS
from manual_bp.verification.drawing import build_case
from manual_bp.verification.survey import survey
from manual_bp_reference import autodiff

SHAPES, NETWORKS = 40, 2000


def jax_for_each_shape():
    """Only JAX's gradient, with no comparison, on shapes drawn as `verify` draws them."""
    rng = np.random.default_rng(0)
    for _ in range(SHAPES):
        sizes = rng.integers(1, 13, size=rng.integers(2, 13))
        case = build_case(sizes, rng.integers(1, 13), list(UNITS)[rng.integers(len(UNITS))])
        autodiff.differentiate(*case.for_oracles())


def verify():
    """All of it: drawing each case, three implementations, every oracle and the bounds."""
    if not survey(NETWORKS, seed=1).ok:
        raise RuntimeError("verify found a disagreement")


def rate(function, count):
    start = time.perf_counter()
    function()
    return count / (time.perf_counter() - start)


if __name__ == "__main__":
    survey(50, seed=0)  # load and compile first
    ours, theirs = rate(verify, NETWORKS), rate(jax_for_each_shape, SHAPES)
    print(f"verify: {ours:.0f} networks a second")
    print(f"compiling JAX for each shape: {theirs:.1f} a second ({1000 / theirs:.0f} ms each)")
    print(f"ratio: {ours / theirs:.0f}×")
