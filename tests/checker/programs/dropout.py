"""Inverted dropout, with a fresh mask at every step."""

import numpy as np

rng = np.random.default_rng(14)
X = rng.normal(size=(10, 4))
labels = (X[:, 0] > 0).astype(int) + (X[:, 1] > 0)
W1, b1 = rng.normal(0, 0.5, (4, 8)), np.zeros(8)
W2, b2 = rng.normal(0, 0.5, (8, 3)), np.zeros(3)
keep = 0.75

for _ in range(100):
    mask = (rng.random((10, 8)) < keep) / keep
    h = np.tanh(X @ W1 + b1)
    dropped = h * mask
    scores = dropped @ W2 + b2
    probs = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
    loss = -np.log(probs[range(10), labels]).mean()

    d_scores = probs
    d_scores[range(10), labels] -= 1
    d_scores /= 10
    dh = d_scores @ W2.T * mask
    dz = dh * (1 - h**2)
    W2 -= 0.3 * dropped.T @ d_scores
    b2 -= 0.3 * d_scores.sum(axis=0)
    W1 -= 0.3 * X.T @ dz
    b1 -= 0.3 * dz.sum(axis=0)

print(loss)
