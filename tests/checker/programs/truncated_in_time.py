"""Each output's error goes back at most two steps in time, on purpose."""

import numpy as np

rng = np.random.default_rng(20)
signal = np.sin(np.arange(8) * 0.9) + 0.3
u, W, v = rng.normal(size=3), rng.normal(0, 0.5, (3, 3)), rng.normal(size=3)
truncate = 2

for _ in range(50):
    s = np.zeros((8, 3))
    for t in range(7):
        s[t + 1] = np.tanh(u * signal[t] + W @ s[t])
    errors = s[1:] @ v - signal[1:]
    du, dW = np.zeros(3), np.zeros((3, 3))
    for t in range(7):
        ds = errors[t] * v
        for k in range(t, max(-1, t - truncate - 1), -1):
            dz = ds * (1 - s[k + 1] ** 2)
            du += dz * signal[k]
            dW += np.outer(dz, s[k])
            ds = W.T @ dz
    v -= 0.02 * errors @ s[1:]
    u -= 0.02 * du
    W -= 0.02 * dW

print(np.sum(errors**2))
