"""Layer objects that update themselves on the way back, with a softmax layer of its own."""

import numpy as np

rng = np.random.default_rng(2)


class Dense:
    def __init__(self, n_in, n_out):
        self.w = rng.normal(0, 0.7, (n_in, n_out))
        self.b = np.zeros(n_out)

    def forward(self, x):
        self.x = x
        return x @ self.w + self.b

    def backward(self, grad, rate):
        before = self.w
        self.w = self.w - rate * self.x.T @ grad
        self.b = self.b - rate * grad.sum(axis=0)
        return grad @ before.T


class LeakyRelu:
    def forward(self, x):
        self.x = x
        return np.where(x > 0, x, 0.1 * x)

    def backward(self, grad, rate):
        return grad * np.where(self.x > 0, 1, 0.1)


class Softmax:
    def forward(self, x):
        e = np.exp(x - x.max(axis=1, keepdims=True))
        self.p = e / e.sum(axis=1, keepdims=True)
        return self.p

    def backward(self, grad, rate):
        return self.p * (grad - (grad * self.p).sum(axis=1, keepdims=True))


def predict(layers, x):
    for layer in layers:
        x = layer.forward(x)
    return x


X = rng.normal(size=(12, 4))
Y = np.eye(3)[X[:, :3].argmax(axis=1)]
layers = [Dense(4, 5), LeakyRelu(), Dense(5, 3), Softmax()]
for _ in range(200):
    grad = 2 * (predict(layers, X) - Y) / len(X)
    for layer in reversed(layers):
        grad = layer.backward(grad, 0.3)
print(np.mean((predict(layers, X) - Y) ** 2))
