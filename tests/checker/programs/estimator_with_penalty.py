"""fit initialises again and centres its input, predict rounds, and the loss has an L2 penalty."""

import numpy as np


class Classifier:
    def __init__(self, hidden=4, penalty=0.1, rate=0.3):
        self.hidden, self.penalty, self.rate = hidden, penalty, rate

    def probability(self, X):
        self.h = np.tanh((X - X.mean(axis=0)) @ self.W + self.b)
        return 1 / (1 + np.exp(-(self.h @ self.v + self.c)))

    def predict(self, X):
        return np.round(self.probability(X))

    def loss(self, X, y):
        p = self.probability(X)
        fit = -np.mean(y * np.log(p) + (1 - y) * np.log(1 - p))
        return fit + self.penalty / 2 * (np.sum(self.W**2) + np.sum(self.v**2))

    def fit(self, X, y):
        rng = np.random.default_rng(9)
        self.W, self.b = rng.normal(size=(X.shape[1], self.hidden)), np.zeros(self.hidden)
        self.v, self.c = rng.normal(size=self.hidden), 0
        self.losses = []
        for _ in range(100):
            self.losses.append(self.loss(X, y))
            d_logit = (self.probability(X) - y) / len(y)
            d_h = np.outer(d_logit, self.v) * (1 - self.h**2)
            dW = (X - X.mean(axis=0)).T @ d_h + self.penalty * self.W
            dv = self.h.T @ d_logit + self.penalty * self.v
            self.W = self.W - self.rate * dW
            self.b = self.b - self.rate * d_h.sum(axis=0)
            self.v = self.v - self.rate * dv
            self.c = self.c - self.rate * d_logit.sum()
        return self


if __name__ == "__main__":
    X = np.random.default_rng(10).normal(2, 1, (20, 3))
    y = (X[:, 0] > X[:, 1]).astype(float)
    print(np.mean(Classifier().fit(X, y).predict(X) == y))
