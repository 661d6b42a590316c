"""Calling the object trains it. The weights start tiny; the printed error is only a metric."""

import numpy as np


def elu(z):
    return np.where(z > 0, z, np.expm1(z))


def elu_slope(z):
    return np.where(z > 0, 1.0, np.exp(z))


class Regressor:
    def __init__(self):
        rng = np.random.default_rng(7)
        self.p = {
            "U": rng.normal(0, 1e-3, (2, 5)),
            "c": np.zeros(5),
            "V": rng.normal(0, 1e-3, (5, 1)),
        }

    def __call__(self, x, y):
        z = x @ self.p["U"] + self.p["c"]
        h = elu(z)
        residual = h @ self.p["V"] - y
        dh = residual @ self.p["V"].T
        dz = dh * elu_slope(z)
        grads = {"U": x.T @ dz, "c": dz.sum(axis=0), "V": h.T @ residual}
        for name, grad in grads.items():
            self.p[name] = self.p[name] - 0.02 * grad
        return np.abs(residual).mean()


x = np.random.default_rng(8).normal(size=(10, 2))
y = x[:, :1] * x[:, 1:] + x[:, :1]
model = Regressor()
history = [model(x, y) for _ in range(200)]
print(history[-1])
