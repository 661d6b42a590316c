"""The shapes that are timed, and their data."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

import manual_bp as mb

LAMBDA = 1.0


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
        inputs, *hidden, outputs = self.sizes
        if len(hidden) > 2 and len(set(hidden)) == 1:
            hidden = [f"({len(hidden)}×{hidden[0]})"]
        name = f"{'-'.join(map(str, (inputs, *hidden, outputs)))}, m={self.m:,}"
        if self.variant != self._field_defaults["variant"]:
            name += f", {self.variant[0]}/{self.variant[1]}"
            name += " squared" * (self.variant[1:] == ("sigmoid", "squared"))
        return name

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


SUITES = {
    "standard": [
        "2-2-1:4",
        "4-8-3:150",
        "64-32-10:1797",
        "400-25-10:5000",
        "784-30-10:10",
        "784-128-10:128",
        "784-100-10:60000",
        "20-32-32-32-32-32-32-32-32-5:20000",
        "1024-1024-1024-10:2048",
    ],
    # Other shapes, and every activation and loss.
    "varied": [
        "57-1:4601",
        "8-40-1:1030:tanh:linear",
        "48-120-60-11:25000:relu:softmax",
        "12-19-9-3:2500:tanh:sigmoid:squared",
        "561-150-75-6:96:relu:softmax",
        "784-512-512-10:64:relu:softmax",
        "2500-80-40:800:sigmoid:softmax",
        "90-700-700-90:1200:tanh:linear",
        "3-6-2:150000",
    ],
}
