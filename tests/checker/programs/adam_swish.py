"""Adam in an object of its own, on gradients clipped by their joint norm, with swish units."""

import numpy as np

rng = np.random.default_rng(13)


class Adam:
    def __init__(self, params):
        self.m = {k: np.zeros_like(p) for k, p in params.items()}
        self.v = {k: np.zeros_like(p) for k, p in params.items()}
        self.t = 0

    def step(self, params, grads):
        self.t += 1
        norm = np.sqrt(sum(np.sum(g**2) for g in grads.values()))
        for k in params:
            g = grads[k] * min(1, 0.5 / norm)
            self.m[k] = 0.9 * self.m[k] + 0.1 * g
            self.v[k] = 0.999 * self.v[k] + 0.001 * g**2
            m_hat = self.m[k] / (1 - 0.9**self.t)
            v_hat = self.v[k] / (1 - 0.999**self.t)
            params[k] -= 0.01 * m_hat / (np.sqrt(v_hat) + 1e-8)


def loss_and_grads(params, x, y):
    z = x @ params["W1"] + params["b1"]
    gate = 1 / (1 + np.exp(-z))
    h = z * gate
    diff = h @ params["W2"] - y
    d_out = 2 * diff / diff.size
    dz = d_out @ params["W2"].T * (gate + h * (1 - gate))
    return np.mean(diff**2), {"W1": x.T @ dz, "b1": dz.sum(axis=0), "W2": h.T @ d_out}


x = rng.normal(size=(16, 3))
y = np.abs(x[:, :2])
params = {"W1": rng.normal(size=(3, 5)), "b1": np.zeros(5), "W2": rng.normal(size=(5, 2))}
optimiser = Adam(params)
for _ in range(150):
    loss, grads = loss_and_grads(params, x, y)
    optimiser.step(params, grads)
print(loss)
