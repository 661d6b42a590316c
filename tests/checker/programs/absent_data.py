"""Free functions, one example a column. The data file is not there."""

import numpy as np


def init_params():
    rng = np.random.default_rng(0)
    return (
        rng.normal(0, 0.3, (8, 16)),
        np.zeros((8, 1)),
        rng.normal(0, 0.3, (4, 8)),
        np.zeros((4, 1)),
    )


def forward_prop(W1, b1, W2, b2, X):
    Z1 = W1 @ X + b1
    A1 = np.maximum(Z1, 0)
    Z2 = W2 @ A1 + b2
    A2 = np.exp(Z2) / np.exp(Z2).sum(axis=0)
    return Z1, A1, A2


def backward_prop(Z1, A1, A2, W2, X, labels):
    m = labels.size
    dZ2 = A2 - np.eye(4)[labels].T
    dZ1 = W2.T @ dZ2 * (Z1 > 0)
    dW2 = dZ2 @ A1.T / m
    db2 = np.sum(dZ2, axis=1, keepdims=True) / m
    dW1 = dZ1 @ X.T / m
    db1 = np.sum(dZ1, axis=1, keepdims=True) / m
    return dW1, db1, dW2, db2


def gradient_descent(X, labels, alpha, iterations):
    W1, b1, W2, b2 = init_params()
    for _ in range(iterations):
        Z1, A1, A2 = forward_prop(W1, b1, W2, b2, X)
        dW1, db1, dW2, db2 = backward_prop(Z1, A1, A2, W2, X, labels)
        W1, b1 = W1 - alpha * dW1, b1 - alpha * db1
        W2, b2 = W2 - alpha * dW2, b2 - alpha * db2
    print("accuracy", np.mean(A2.argmax(axis=0) == labels))
    return W1, b1, W2, b2


table = np.loadtxt("shapes_train.csv", delimiter=",", skiprows=1)
gradient_descent(table[:, 1:].T / 255, table[:, 0].astype(int), 0.1, 200)
