"""The data, each with a network and the held-out accuracy to reach."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.ndimage import zoom
from sklearn.datasets import load_digits, make_classification
from sklearn.model_selection import train_test_split


class Case(NamedTuple):
    X: np.ndarray
    X_test: np.ndarray
    y: np.ndarray
    y_test: np.ndarray
    hidden: int
    target: float


@cache
def digits():
    X, y = load_digits(return_X_y=True)
    return Case(*train_test_split(X, y, stratify=y, random_state=0), 25, 0.95)


@cache
def images():
    """Each digit ten times over: enlarged, shifted in a 20 × 20 frame, and with noise."""
    rng, small = np.random.default_rng(0), digits()

    def copies(X):
        large = zoom(X.reshape(-1, 8, 8) / 16, (1, 2, 2), order=1).repeat(10, axis=0)
        frames = rng.normal(0, 0.05, (len(large), 20, 20))
        for frame, image, (i, j) in zip(
            frames, large, rng.integers(0, 5, (len(large), 2)), strict=True
        ):
            frame[i : i + 16, j : j + 16] += image
        return frames.reshape(-1, 400)

    labels = small.y.repeat(10), small.y_test.repeat(10)
    return Case(copies(small.X), copies(small.X_test), *labels, 50, 0.93)


@cache
def table():
    X, y = make_classification(
        40_000, 40, n_informative=20, n_classes=5, class_sep=1.5, random_state=0
    )
    return Case(*train_test_split(X, y, stratify=y, random_state=0), 32, 0.92)


CASES = {"digits": digits, "images": images, "table": table}
