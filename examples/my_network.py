"""An ordinary network, written from scratch. It learns, but one line is wrong."""

import numpy as np


class Network:
    def __init__(self, inputs, hidden, outputs):
        rng = np.random.default_rng(0)
        self.W1, self.b1 = rng.normal(size=(inputs, hidden)), np.zeros(hidden)
        self.W2, self.b2 = rng.normal(size=(hidden, outputs)), np.zeros(outputs)

    def train(self, X, y, rate=0.5):
        h = np.tanh(X @ self.W1 + self.b1)
        out = 1 / (1 + np.exp(-(h @ self.W2 + self.b2)))
        d_out = (out - y) / len(X)
        d_h = d_out @ self.W2.T
        d_z = d_h * (1 - np.tanh(h) ** 2)
        self.W2 -= rate * h.T @ d_out
        self.b2 -= rate * d_out.sum(axis=0)
        self.W1 -= rate * X.T @ d_z
        self.b1 -= rate * d_z.sum(axis=0)
        return out


X, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([[0], [1], [1], [0]])
net = Network(2, 5, 1)
for _ in range(2000):
    out = net.train(X, y)
print(out.round(2))
