"""Eight 3 × 3 filters and max pooling on 28 × 28 images, a window at a time in Python loops."""

import numpy as np

rng = np.random.default_rng(0)
images = rng.random((1000, 28, 28)) - 0.5
labels = rng.integers(0, 10, 1000)

filters = rng.normal(0, 0.3, (8, 3, 3))
weights, biases = rng.normal(0, 0.02, (8 * 13 * 13, 10)), np.zeros(10)
rate = 0.005


def forward(image):
    maps, pooled = np.zeros((8, 26, 26)), np.zeros((8, 13, 13))
    for f in range(8):
        for i in range(26):
            for j in range(26):
                maps[f, i, j] = np.sum(image[i : i + 3, j : j + 3] * filters[f])
        for i in range(13):
            for j in range(13):
                pooled[f, i, j] = np.max(maps[f, 2 * i : 2 * i + 2, 2 * j : 2 * j + 2])
    e = np.exp(pooled.ravel() @ weights + biases)
    return maps, pooled, e / e.sum()


def filter_gradient(image, maps, pooled, d_pooled):
    d_filters = np.zeros_like(filters)
    for f in range(8):
        for i in range(26):
            for j in range(26):
                if maps[f, i, j] == pooled[f, i // 2, j // 2]:
                    d_filters[f] += d_pooled[f, i // 2, j // 2] * image[i : i + 3, j : j + 3]
    return d_filters


for epoch in range(3):
    loss = 0
    for image, label in zip(images, labels, strict=True):
        maps, pooled, probs = forward(image)
        loss -= np.log(probs[label])
        d_scores = probs - np.eye(10)[label]
        d_pooled = (weights @ d_scores).reshape(pooled.shape)
        filters -= rate * filter_gradient(image, maps, pooled, d_pooled)
        weights -= rate * np.outer(pooled.ravel(), d_scores)
        biases -= rate * d_scores
    print(epoch, loss / len(images))
