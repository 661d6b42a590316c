"""A forward pass, a loss and gradients, with no update and nothing that calls them."""

import numpy as np


def forward(x, w1, b1, w2, b2):
    hidden = np.tanh(x @ w1 + b1)
    return hidden, hidden @ w2 + b2


def loss(x, y, w1, b1, w2, b2):
    return 0.5 * np.sum((forward(x, w1, b1, w2, b2)[1] - y) ** 2)


def gradients(x, y, w1, b1, w2, b2):
    hidden, out = forward(x, w1, b1, w2, b2)
    d_out = out - y
    d_hidden = d_out @ w2.T * (1 - hidden**2)
    return x.T @ d_hidden, d_hidden.sum(axis=0), hidden.T @ d_out, d_out.sum(axis=0)
