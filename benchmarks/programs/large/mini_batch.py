"""Shuffled mini-batches from 60,000 × 784 values, with momentum."""

import numpy as np

rng = np.random.default_rng(0)
images = rng.integers(0, 256, (60_000, 784), dtype=np.uint8) / 255
labels = np.argmax((images - 0.5) @ rng.normal(size=(784, 10)), axis=1)


class Classifier:
    def __init__(self, hidden):
        self.params = [
            rng.normal(0, 0.05, (784, hidden)),
            np.zeros(hidden),
            rng.normal(0, 0.1, (hidden, 10)),
            np.zeros(10),
        ]
        self.velocity = [np.zeros_like(p) for p in self.params]

    def forward(self, x):
        w1, b1, w2, b2 = self.params
        self.h = np.tanh(x @ w1 + b1)
        scores = self.h @ w2 + b2
        e = np.exp(scores - scores.max(axis=1, keepdims=True))
        return e / e.sum(axis=1, keepdims=True)

    def step(self, x, y, rate=0.02):
        d_scores = self.forward(x)
        d_scores[np.arange(len(y)), y] -= 1
        d_scores /= len(y)
        d_hidden = d_scores @ self.params[2].T * (1 - self.h**2)
        grads = [x.T @ d_hidden, d_hidden.sum(axis=0), self.h.T @ d_scores, d_scores.sum(axis=0)]
        for p, v, g in zip(self.params, self.velocity, grads, strict=True):
            v *= 0.9
            v -= rate * g
            p += v


net = Classifier(128)
for epoch in range(30):
    order = rng.permutation(len(images))
    shuffled, answers = images[order], labels[order]
    for i in range(0, len(images), 64):
        net.step(shuffled[i : i + 64], answers[i : i + 64])
    print(epoch, np.mean(net.forward(images).argmax(axis=1) == labels))
