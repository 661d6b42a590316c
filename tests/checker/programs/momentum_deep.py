"""Any number of layers, shuffled mini-batches, momentum and a decaying rate."""

import numpy as np

rng = np.random.default_rng(12)
X = rng.normal(size=(24, 3))
Y = np.cos(X[:, :2])
sizes = [3, 4, 4, 2]
Ws = [rng.normal(0, 0.6, (sizes[i], sizes[i + 1])) for i in range(3)]
bs = [np.zeros(n) for n in sizes[1:]]
vW = [np.zeros_like(W) for W in Ws]
vb = [np.zeros_like(b) for b in bs]


def activations(x):
    a = [x]
    for W, b in zip(Ws, bs, strict=True):
        a.append(np.tanh(a[-1] @ W + b))
    return a


for epoch in range(30):
    rate = 0.05 / (1 + 0.1 * epoch)
    for batch in rng.permutation(24).reshape(4, 6):
        a = activations(X[batch])
        upstream = (a[-1] - Y[batch]) / 6
        for l in (2, 1, 0):
            delta = upstream * (1 - a[l + 1] ** 2)
            upstream = delta @ Ws[l].T
            vW[l] = 0.9 * vW[l] - rate * a[l].T @ delta
            vb[l] = 0.9 * vb[l] - rate * delta.sum(axis=0)
            Ws[l] += vW[l]
            bs[l] += vb[l]

print(np.mean((activations(X)[-1] - Y) ** 2))
