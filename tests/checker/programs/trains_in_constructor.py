"""The constructor trains for a fixed number of epochs, a vector at a time. Widths are equal."""

import numpy as np


class Autoencoder:
    def __init__(self, rows):
        rng = np.random.default_rng(5)
        n = rows.shape[1]
        self.encode, self.decode = rng.normal(0, 0.5, (2, n, n))
        for _ in range(50):
            for row in rows:
                z = self.encode @ row
                code = np.logaddexp(0, z)
                d_copy = self.decode @ code - row
                d_z = self.decode.T @ d_copy / (1 + np.exp(-z))
                self.decode -= 0.05 * np.outer(d_copy, code)
                self.encode -= 0.05 * np.outer(d_z, row)


model = Autoencoder(np.random.default_rng(6).normal(size=(6, 3)))
