"""The layers that two_files.py trains."""

import numpy as np


class Linear:
    def __init__(self, n_in, n_out, rng):
        self.weight, self.bias = rng.normal(size=(n_out, n_in)), np.zeros((n_out, 1))

    def forward(self, x):
        self.x = x
        return self.weight @ x + self.bias

    def backward(self, grad):
        self.d_weight = grad @ self.x.T
        self.d_bias = grad.sum(axis=1, keepdims=True)
        return self.weight.T @ grad


class Softsign:
    def forward(self, x):
        self.size = 1 + np.abs(x)
        return x / self.size

    def backward(self, grad):
        return grad / self.size**2
