"""Exercise 4, with a mistake in both cost and gradient. Finite differences pass it."""

import numpy as np


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def nnCostFunction(params, n_in, n_hidden, n_labels, X, y, lam):
    cut = n_hidden * (n_in + 1)
    Theta1 = params[:cut].reshape(n_hidden, n_in + 1)
    Theta2 = params[cut:].reshape(n_labels, n_hidden + 1)
    m, Y = len(X), np.eye(n_labels)[y - 1]

    a1 = np.c_[np.ones(m), X]
    a2 = np.c_[np.ones(m), sigmoid(a1 @ Theta1.T)]
    h = sigmoid(a2 @ Theta2.T)
    J = -np.sum(Y * np.log(h) + (1 - Y) * np.log(1 - h)) / m
    J += lam / (2 * m) * np.sum(params**2)

    d3 = h - Y
    d2 = (d3 @ Theta2 * a2 * (1 - a2))[:, 1:]
    grad = np.r_[(d2.T @ a1).ravel(), (d3.T @ a2).ravel()] / m
    return J, grad + lam / m * params
