"""A residual block with layer normalisation, in pairs of functions that pass a cache."""

import numpy as np

rng = np.random.default_rng(16)


def norm_forward(x):
    centred = x - x.mean(axis=-1, keepdims=True)
    scale = 1 / np.sqrt((centred**2).mean(axis=-1, keepdims=True) + 1e-5)
    return centred * scale, (centred * scale, scale)


def norm_backward(dy, cache):
    y, scale = cache
    dy = dy - dy.mean(axis=-1, keepdims=True)
    return scale * (dy - y * (dy * y).mean(axis=-1, keepdims=True))


def model_forward(x, embed, mix, read):
    stream = x @ embed
    normed, norm_cache = norm_forward(stream)
    branch = np.sin(normed @ mix)
    return (stream + branch) @ read, (x, normed, norm_cache, stream + branch)


def model_backward(d_out, cache, mix, read):
    x, normed, norm_cache, total = cache
    d_total = d_out @ read.T
    d_mixed = d_total * np.cos(normed @ mix)
    d_stream = d_total + norm_backward(d_mixed @ mix.T, norm_cache)
    return x.T @ d_stream, normed.T @ d_mixed, total.T @ d_out


x, y = rng.normal(size=(6, 3)), rng.normal(size=(6, 2))
params = [rng.normal(0, 0.5, shape) for shape in [(3, 4), (4, 4), (4, 2)]]
for _ in range(100):
    out, cache = model_forward(x, *params)
    grads = model_backward(out - y, cache, *params[1:])
    for param, grad in zip(params, grads, strict=True):
        param -= 0.01 * grad
print(np.sum((out - y) ** 2) / 2)
