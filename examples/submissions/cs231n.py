"""A two-layer net in the style of CS231n, with two mistakes."""

import numpy as np


class TwoLayerNet:
    def __init__(self, input_size, hidden_size, output_size):
        rng = np.random.default_rng()
        self.params = {
            "W1": rng.normal(0, 0.01, (input_size, hidden_size)),
            "b1": np.zeros(hidden_size),
            "W2": rng.normal(0, 0.01, (hidden_size, output_size)),
            "b2": np.zeros(output_size),
        }

    def loss(self, X, y, reg=0.0):
        W1, b1, W2, b2 = (self.params[name] for name in ("W1", "b1", "W2", "b2"))
        hidden = np.maximum(0, X @ W1 + b1)
        p = np.exp(hidden @ W2 + b2)
        p /= p.sum(axis=1, keepdims=True)
        loss = -np.log(p[range(len(y)), y]).mean() + reg * (np.sum(W1**2) + np.sum(W2**2))

        scores = (p - np.eye(len(b2))[y]) / len(y)
        below = scores @ W2.T * (hidden > 0)
        return loss, {
            "W1": X.T @ below + reg * W1,
            "b1": below.mean(axis=0),
            "W2": hidden.T @ scores + reg * W2,
            "b2": scores.sum(axis=0),
        }
