"""One step worked as on paper: the forward pass rounds, and the new weights get new names."""

import numpy as np

x = np.array([0.6, -0.3, 0.9])
t = np.array([0.2, 0.7])
V = np.array([[0.4, -0.7, 0.2], [0.9, 0.3, -0.5]])
W = np.array([[0.8, -0.6], [-0.2, 0.5]])

h = np.round(1 / (1 + np.exp(-V @ x)), 6)
o = np.round(1 / (1 + np.exp(-W @ h)), 6)
print("error", 0.5 * np.sum((t - o) ** 2))

delta_o = (o - t) * o * (1 - o)
delta_h = W.T @ delta_o * h * (1 - h)
W_new = W - 0.5 * np.outer(delta_o, h)
V_new = V - 0.5 * np.outer(delta_h, x)
print(V_new, W_new)
