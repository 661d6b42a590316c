"""Code in no known style: an object that takes a training step, with one mistake."""

import numpy as np


class Perceptron:
    def __init__(self, lower, upper):
        self.lower, self.upper = lower, upper

    def learn(self, inputs, targets, rate):
        ones = np.ones((len(inputs), 1))
        first = np.hstack([ones, inputs])
        second = np.hstack([ones, 1 / (1 + np.exp(-first @ self.lower))])
        error = (1 / (1 + np.exp(-second @ self.upper)) - targets) / len(inputs)
        self.upper -= rate * second.T @ error
        blame = (error @ self.upper.T * second * (1 - second))[:, 1:]
        self.lower -= rate * first.T @ blame
