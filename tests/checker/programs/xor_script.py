"""XOR in a bare loop: no biases, no loss, and the negative gradient is added."""

import numpy as np

rng = np.random.default_rng(1)
X = np.array([[0, 0, 1], [0, 1, 1], [1, 0, 1], [1, 1, 1]])
y = np.array([[0], [1], [1], [0]])
w_in = rng.uniform(-1, 1, (3, 3))
w_out = rng.uniform(-1, 1, (3, 1))

for _ in range(2000):
    hidden = 1 / (1 + np.exp(-X @ w_in))
    guess = 1 / (1 + np.exp(-hidden @ w_out))
    miss = y - guess
    push_out = miss * guess * (1 - guess)
    push_hidden = push_out @ w_out.T * hidden * (1 - hidden)
    w_out += hidden.T @ push_out
    w_in += X.T @ push_hidden

print(guess.round(2))
