"""Random cases, for Hypothesis. The first of each list of choices is what a failure shrinks to."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from hypothesis import strategies as st
from numpy.typing import DTypeLike

from manual_bp.core.network import Network
from manual_bp.primitives import Array
from manual_bp.variants import UNITS
from manual_bp.verification.case import Case
from manual_bp_reference import embedding

# Multiples of the usual initial size. The largest keeps twelve ReLU layers within range.
SCALES = {
    "float64": (1, 0, 1e-3, 0.5, 2, 5, 40, 1e3, 1e9),
    "float32": (1, 0, 1e-3, 0.5, 2, 5, 20),
}
LAMBDAS = (0.0, 1.0, 1e-3, 30.0)
TARGETS = ("hard", "soft", "multi-label")

# Hypothesis favours small integers, so each choice is drawn from a list, evenly.
_widths = st.sampled_from(range(1, embedding.WIDTH + 1))


@st.composite
def cases(draw: st.DrawFn, dtypes: Sequence[str] = ("float64",) * 3 + ("float32",)) -> Case:
    """2 to 12 layers of 1 to 12 units, on 1 to 12 examples."""
    depth = draw(st.sampled_from(range(2, embedding.LAYERS + 1)))
    dtype = draw(st.sampled_from(dtypes))
    return build_case(
        sizes=[draw(_widths) for _ in range(depth)],
        m=draw(st.sampled_from(range(1, embedding.ROWS + 1))),
        variant=draw(st.sampled_from(list(UNITS))),
        lam=draw(st.sampled_from(LAMBDAS)),
        scale=draw(st.sampled_from(SCALES[dtype])),
        targets=draw(st.sampled_from(TARGETS)),
        decimals=draw(st.sampled_from((0, 1, 17, 17, 17))),
        dtype=dtype,
        seed=draw(st.integers(0, 2**32)),
    )


def large_case(seed: int) -> Case:
    """Enough units and examples to cross the compiled path's own tiles, blocks and threads."""
    rng = np.random.default_rng(seed)
    return build_case(
        sizes=rng.integers(2, 300, size=rng.integers(2, 5)).tolist(),
        m=int(rng.integers(500, 1500)),
        variant=list(UNITS)[rng.integers(len(UNITS))],
        lam=rng.choice(LAMBDAS).item(),
        dtype=("float64", "float32")[seed % 2],
        seed=seed,
    )


def build_case(
    sizes: Sequence[int],
    m: int,
    variant: tuple[str, str, str] = next(iter(UNITS)),
    *,
    lam: float = 0.0,
    scale: float = 1,
    targets: str = "hard",
    decimals: int = 17,
    dtype: DTypeLike = np.float64,
    seed: int = 0,
) -> Case:
    """Few `decimals` give numbers that are easy to read, and put z at exactly 0 now and then."""
    rng = np.random.default_rng(seed)

    def numbers(rows: int, columns: int, size: float = 1) -> Array:
        return (size * rng.normal(size=(rows, columns))).round(decimals)

    thetas = [scale * numbers(out, n + 1, np.sqrt(2 / n)) for n, out in pairwise(sizes)]
    X, K, output = numbers(m, sizes[0]), sizes[-1], variant[1]
    Y = np.eye(K)[rng.integers(K, size=m)]
    if targets == "soft":
        Y = numbers(m, K, 3) if output == "linear" else rng.random((m, K))
    elif targets == "multi-label":
        Y = np.maximum(Y, rng.integers(2, size=(m, K)))
    if output == "softmax":
        Y /= Y.sum(axis=1, keepdims=True)
    elif K == 1 and targets != "soft":
        Y = rng.random((m, 1)).round()
    net = Network([theta.astype(dtype) for theta in thetas], *variant)
    return Case(net, X.astype(dtype), Y.astype(dtype), lam)
