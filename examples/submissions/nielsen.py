"""A network in the style of Nielsen's book, with one mistake."""

from itertools import pairwise

import numpy as np


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def sigmoid_prime(z):
    return sigmoid(z) * (1 - sigmoid(z))


class Network:
    def __init__(self, sizes):
        rng = np.random.default_rng()
        self.biases = [rng.normal(size=(units, 1)) for units in sizes[1:]]
        self.weights = [rng.normal(size=(units, inputs)) for inputs, units in pairwise(sizes)]

    def backprop(self, x, y):
        a = [x]
        for b, w in zip(self.biases, self.weights, strict=True):
            a.append(sigmoid(w @ a[-1] + b))
        nabla_b = [a[-1] - y]
        for l in range(len(self.weights) - 1, 0, -1):
            nabla_b.insert(0, self.weights[l].T @ nabla_b[0] * sigmoid_prime(a[l]))
        return nabla_b, [delta @ below.T for delta, below in zip(nabla_b, a, strict=False)]
