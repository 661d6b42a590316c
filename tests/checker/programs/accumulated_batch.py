"""Gradients are added up an example at a time, and applied once a batch."""

import numpy as np

rng = np.random.default_rng(4)
inputs = rng.normal(size=(12, 3))
targets = np.sin(inputs[:, :2])
weights = [rng.normal(0, 0.6, (4, 3)), rng.normal(0, 0.6, (2, 4))]
totals = [np.zeros((4, 3)), np.zeros((2, 4))]

for _ in range(40):
    for start in range(0, 12, 4):
        totals = [np.zeros_like(w) for w in weights]
        for i in range(start, start + 4):
            hidden = np.tanh(weights[0] @ inputs[i])
            error = weights[1] @ hidden - targets[i]
            totals[1] += np.outer(error, hidden)
            totals[0] += np.outer(weights[1].T @ error * (1 - hidden**2), inputs[i])
        weights = [w - 0.1 * total / 4 for w, total in zip(weights, totals, strict=True)]

print(error)
