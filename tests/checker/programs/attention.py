"""One causal self-attention head over a batch of sequences."""

import numpy as np

rng = np.random.default_rng(21)
X, Y = rng.normal(size=(3, 4, 5)), rng.normal(size=(3, 4, 2))
Wq, Wk, Wv = rng.normal(0, 0.5, (5, 3)), rng.normal(0, 0.5, (5, 3)), rng.normal(0, 0.5, (5, 2))
future = np.triu(np.ones((4, 4), dtype=bool), 1)


def attend(X):
    Q, K, V = X @ Wq, X @ Wk, X @ Wv
    scores = np.where(future, -np.inf, Q @ K.transpose(0, 2, 1) / np.sqrt(3))
    A = np.exp(scores - scores.max(axis=-1, keepdims=True))
    A /= A.sum(axis=-1, keepdims=True)
    return Q, K, V, A, A @ V


for _ in range(100):
    Q, K, V, A, out = attend(X)
    loss = np.mean((out - Y) ** 2)
    d_out = 2 * (out - Y) / Y.size
    dV = A.transpose(0, 2, 1) @ d_out
    dA = d_out @ V.transpose(0, 2, 1)
    d_scores = A * (dA - np.sum(dA * A, axis=-1, keepdims=True)) / np.sqrt(3)
    dQ = d_scores @ K
    dK = d_scores.transpose(0, 2, 1) @ Q
    Wq -= 0.2 * np.einsum("bti,btj->ij", X, dQ)
    Wk -= 0.2 * np.einsum("bti,btj->ij", X, dK)
    Wv -= 0.2 * np.einsum("bti,btj->ij", X, dV)

print(loss)
