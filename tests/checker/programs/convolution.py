"""Two convolutions in Python loops, with max pooling after them and one image a step."""

import numpy as np

rng = np.random.default_rng(17)


def correlate(image, kernel):
    k = len(kernel)
    out = np.zeros((len(image) - k + 1,) * 2)
    for i, j in np.ndindex(out.shape):
        out[i, j] = np.sum(image[i : i + k, j : j + k] * kernel)
    return out


def forward(image):
    first = np.tanh(correlate(image, k1))
    second = correlate(first, k2)
    pooled = second.reshape(2, 2, 2, 2).max(axis=(1, 3))
    return first, second, pooled, 1 / (1 + np.exp(-pooled.ravel() @ w))


images = rng.normal(size=(6, 7, 7))
labels = [0, 1, 1, 0, 1, 0]
k1, k2, w = rng.normal(0, 0.4, (3, 3)), rng.normal(0, 0.6, (2, 2)), rng.normal(size=4)

for _ in range(10):
    for image, label in zip(images, labels, strict=True):
        first, second, pooled, p = forward(image)
        d_pooled = ((p - label) * w).reshape(2, 2)
        d_second = np.zeros((4, 4))
        for i, j in np.ndindex(2, 2):
            row, col = divmod(np.argmax(second[2 * i : 2 * i + 2, 2 * j : 2 * j + 2]), 2)
            d_second[2 * i + row, 2 * j + col] = d_pooled[i, j]
        d_first = correlate(np.pad(d_second, 1), k2[::-1, ::-1])
        w -= 0.05 * (p - label) * pooled.ravel()
        k2 -= 0.05 * correlate(first, d_second)
        k1 -= 0.05 * correlate(image, d_first * (1 - first**2))

print(p)
