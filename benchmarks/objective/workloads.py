"""The shapes that are timed, and their data."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

import manual_bp as mb
from manual_bp.core.network import dashed
from manual_bp.variants import UNITS

LAMBDA = 1.0
MOST_FLOPS = 2e10  # a tenth of a second, so that the whole benchmark takes minutes


class Workload(NamedTuple):
    sizes: tuple[int, ...]
    m: int
    variant: tuple[str, str, str] = ("sigmoid", "sigmoid", "cross_entropy")
    dtype: str = "float64"

    @classmethod
    def parse(cls, text):
        """'400-25-10:5000', or with a variant, '400-25-10:5000:relu:softmax'."""
        sizes, m, *variant = text.split(":")
        sizes = tuple(map(int, sizes.split("-")))
        return cls(sizes, int(m), mb.Network([[[0, 0]]], *variant).variant)

    @property
    def name(self):
        """What `parse` takes."""
        return ":".join([dashed(self.sizes), str(self.m), *self.variant])

    @property
    def flops(self):
        """Of the matrix products: E1 and E7 for each layer, and E6 for all but the first."""
        products = [n * units for n, units in pairwise(self.sizes)]
        return 2 * self.m * (3 * sum(products) - products[0])

    def problem(self):
        rng = np.random.default_rng(0)
        units = dict(zip(("hidden", "output", "loss"), self.variant, strict=True))
        net = mb.Network.random(self.sizes, rng, **units, dtype=self.dtype)
        X = rng.standard_normal((self.m, self.sizes[0]), dtype=self.dtype)
        K = self.sizes[-1]
        Y = np.eye(max(K, 2), dtype=self.dtype)[rng.integers(max(K, 2), size=self.m), :K]
        return net, X, Y, LAMBDA


def draw(count, seed):
    """Random workloads, from tiny to wide. Every size is uniform in its logarithm."""
    rng, drawn = np.random.default_rng(seed), []

    def size(least, most):
        return round(np.exp(rng.uniform(np.log(least), np.log(most))))

    while len(drawn) < count:
        width = size(4, 1024)
        hidden = [size(width / 2, width * 2) for _ in range(rng.integers(5))]
        sizes = size(2, 2048), *hidden, size(1, 100)
        variant = list(UNITS)[rng.integers(len(UNITS))]
        workload = Workload(sizes, size(4, 65_536), variant)
        if workload.flops <= MOST_FLOPS and (sizes[-1], variant[1]) != (1, "softmax"):
            drawn.append(workload)
    return drawn
