"""The training loop is here, and the layers are in a file beside it. The loss is Huber's."""

import numpy as np
from two_files_layers import Linear, Softsign

rng = np.random.default_rng(23)
x, y = rng.normal(size=(3, 8)), rng.normal(size=(2, 8))
first, squash, second = Linear(3, 4, rng), Softsign(), Linear(4, 2, rng)

for _ in range(100):
    gap = second.forward(squash.forward(first.forward(x))) - y
    loss = np.where(np.abs(gap) < 1, gap**2 / 2, np.abs(gap) - 0.5).sum()
    first.backward(squash.backward(second.backward(np.clip(gap, -1, 1))))
    for layer in (first, second):
        layer.weight -= 0.02 * layer.d_weight
        layer.bias -= 0.02 * layer.d_bias

print(loss)
