"""Batch normalisation, whose running averages are carried from step to step but are not weights."""

import numpy as np

rng = np.random.default_rng(15)


class Net:
    def __init__(self):
        self.W, self.V = rng.normal(size=(3, 4)), rng.normal(size=(4, 2))
        self.gamma, self.beta = np.ones(4), np.zeros(4)
        self.running_mean, self.running_var = np.zeros(4), np.ones(4)

    def forward(self, x):
        z = x @ self.W
        mean, var = z.mean(axis=0), z.var(axis=0)
        self.running_mean = 0.9 * self.running_mean + 0.1 * mean
        self.running_var -= 0.1 * (self.running_var - var)
        self.std = np.sqrt(var + 1e-5)
        self.z_hat = (z - mean) / self.std
        self.h = np.tanh(self.gamma * self.z_hat + self.beta)
        return self.h @ self.V

    def backward(self, x, d_out, rate):
        du = d_out @ self.V.T * (1 - self.h**2)
        d_hat = du * self.gamma
        along = (d_hat * self.z_hat).mean(axis=0)
        dz = (d_hat - d_hat.mean(axis=0) - self.z_hat * along) / self.std
        self.V -= rate * self.h.T @ d_out
        self.gamma -= rate * (du * self.z_hat).sum(axis=0)
        self.beta -= rate * du.sum(axis=0)
        self.W -= rate * x.T @ dz


x = rng.normal(1, 2, (8, 3))
y = rng.normal(size=(8, 2))
net = Net()
for _ in range(100):
    out = net.forward(x)
    net.backward(x, (out - y) / 8, 0.1)
print(np.mean((out - y) ** 2))
