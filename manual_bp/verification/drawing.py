"""Random cases. The first of each list of choices is what a failure shrinks to."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from manual_bp.core.network import Network
from manual_bp.primitives import Array
from manual_bp.variants import UNITS
from manual_bp.verification.case import Case
from manual_bp_reference import LAYERS, ROWS, WIDTH

Recipe = dict[str, Any]  # the arguments of `build_case`

CHOICES: dict[str, Sequence[Any]] = {
    "dtype": ("float64", "float64", "float64", "float32"),
    "variant": list(UNITS),
    "lam": (0.0, 1.0, 1e-3, 30.0),
    "targets": ("hard", "soft", "multi-label"),
    "decimals": (0, 1, 17, 17, 17),
}
# Multiples of the usual initial size. The largest keeps twelve ReLU layers within range.
SCALES = {
    "float64": (1, 0, 1e-3, 0.5, 2, 5, 40, 1e3, 1e9),
    "float32": (1, 0, 1e-3, 0.5, 2, 5, 20),
}
_OTHER_SEEDS = 4  # to try with each smaller shape, whose numbers may happen not to fail


def small_recipe(rng: np.random.Generator) -> Recipe:
    """2 to 12 layers of 1 to 12 units, on 1 to 12 examples."""
    recipe = {name: _choice(choices, rng) for name, choices in CHOICES.items()}
    return recipe | {
        "sizes": rng.integers(1, WIDTH + 1, size=rng.integers(2, LAYERS + 1)).tolist(),
        "m": int(rng.integers(1, ROWS + 1)),
        "scale": _choice(SCALES[recipe["dtype"]], rng),
        "seed": int(rng.integers(2**32)),
    }


def large_recipe(rng: np.random.Generator) -> Recipe:
    """Enough units and examples to cross the compiled path's own panels, blocks and threads."""
    return small_recipe(rng) | {
        "sizes": rng.integers(2, 300, size=rng.integers(2, 5)).tolist(),
        "m": int(rng.integers(500, 1500)),
        "scale": 1,
        "decimals": 17,
        "dtype": _choice(list(SCALES), rng),
    }


def simpler(recipe: Recipe) -> Iterator[Recipe]:
    """Recipes that are one step simpler, the boldest first."""
    sizes = recipe["sizes"]
    shapes = [sizes[:l] + sizes[l + 1 :] for l in range(len(sizes)) if len(sizes) > 2]
    shapes += [[*sizes[:l], n, *sizes[l + 1 :]] for l in range(len(sizes)) for n in _less(sizes[l])]
    changes: list[Recipe] = [{"m": m} for m in _less(recipe["m"])]
    changes += [{"sizes": shape} for shape in shapes]
    plainest = {name: choices[0] for name, choices in CHOICES.items()} | {"scale": 1}
    changes += [{name: value} for name, value in plainest.items() if recipe[name] != value]
    for seed in [recipe["seed"], *range(_OTHER_SEEDS)]:
        yield from (recipe | change | {"seed": seed} for change in changes)


def _less(number: int) -> list[int]:
    return sorted({1, number // 2, number - 1} - {0, number})


def _choice(choices: Sequence[Any], rng: np.random.Generator) -> Any:
    return choices[int(rng.integers(len(choices)))]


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
