"""A gated recurrent unit that reads a sequence and answers once, at its end."""

import numpy as np

rng = np.random.default_rng(19)


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


class GRU:
    def __init__(self, n):
        self.Wz, self.Wr, self.Wc = (rng.normal(0, 0.6, (n, n + 1)) for _ in range(3))
        self.read = rng.normal(size=n)

    def forward(self, sequence):
        self.steps, h = [], np.zeros(len(self.read))
        for x in sequence:
            z = sigmoid(self.Wz @ np.append(h, x))
            r = sigmoid(self.Wr @ np.append(h, x))
            c = np.tanh(self.Wc @ np.append(r * h, x))
            self.steps.append((x, h, z, r, c))
            h = (1 - z) * h + z * c
        self.last = h
        return self.read @ h

    def learn(self, sequence, target, rate=0.1):
        error = self.forward(sequence) - target
        gz, gr, gc = (np.zeros_like(self.Wz) for _ in range(3))
        dh = error * self.read
        for x, h, z, r, c in reversed(self.steps):
            dc = dh * z * (1 - c**2)
            dz = dh * (c - h) * z * (1 - z)
            d_reset = self.Wc[:, :-1].T @ dc
            dr = d_reset * h * r * (1 - r)
            gz += np.outer(dz, np.append(h, x))
            gr += np.outer(dr, np.append(h, x))
            gc += np.outer(dc, np.append(r * h, x))
            dh = dh * (1 - z) + d_reset * r + (self.Wz.T @ dz + self.Wr.T @ dr)[:-1]
        self.read -= rate * error * self.last
        self.Wz -= rate * gz
        self.Wr -= rate * gr
        self.Wc -= rate * gc


net = GRU(3)
for sequence in rng.normal(size=(60, 4)):
    net.learn(sequence, sequence.mean())
