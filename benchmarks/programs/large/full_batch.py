"""Gradient descent on all of 60,000 × 784 values at once, one example a column."""

import numpy as np

rng = np.random.default_rng(0)
m = 60_000
X = rng.random((784, m))
labels = np.argmax(rng.normal(size=(10, 784)) @ (X - 0.5), axis=0)
Y = np.eye(10)[:, labels]

W1, b1 = rng.normal(0, 0.05, (32, 784)), np.zeros((32, 1))
W2, b2 = rng.normal(0, 0.2, (10, 32)), np.zeros((10, 1))
alpha = 0.1

for i in range(500):
    Z1 = W1 @ X + b1
    A1 = np.maximum(Z1, 0)
    Z2 = W2 @ A1 + b2
    A2 = np.exp(Z2) / np.exp(Z2).sum(axis=0)

    dZ2 = (A2 - Y) / m
    dZ1 = W2.T @ dZ2 * (Z1 > 0)
    W2 = W2 - alpha * dZ2 @ A1.T
    b2 = b2 - alpha * dZ2.sum(axis=1, keepdims=True)
    W1 = W1 - alpha * dZ1 @ X.T
    b1 = b1 - alpha * dZ1.sum(axis=1, keepdims=True)
    if i % 50 == 0:
        print(i, np.mean(A2.argmax(axis=0) == labels))
