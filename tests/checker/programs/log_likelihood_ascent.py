"""It climbs a log-likelihood, with the bias as a first column of ones. Some units start dead."""

# ruff: noqa: NPY002
import numpy as np

np.random.seed(11)
X = np.random.rand(15, 2)
T = np.eye(3)[np.random.randint(0, 3, 15)]
A = np.random.randn(3, 6)
A[:, :2] = -1
B = np.random.randn(7, 3)


def with_ones(M):
    return np.hstack([np.ones((len(M), 1)), M])


for i in range(150):
    H = np.maximum(0, with_ones(X) @ A)
    scores = with_ones(H) @ B
    P = np.exp(scores - scores.max())
    P /= P.sum(axis=1, keepdims=True)
    likelihood = np.sum(T * np.log(P))
    up = T - P
    surprise = np.abs(up).mean()
    up_hidden = up @ B[1:].T * (H > 0)
    B += 0.01 * with_ones(H).T @ up
    A += 0.01 * with_ones(X).T @ up_hidden
    if i % 50 == 0:
        print(likelihood, surprise)
