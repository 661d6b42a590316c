"""A variable for each weight, one example a step, starting at (0, 0) with biases of integer 0."""

from math import exp


def squash(t):
    return 1 / (1 + exp(-t))


w1, w2, w3, w4, w5, w6 = 0.5, -0.4, 0.3, 0.8, 0.6, 0.6
b1 = b2 = b3 = 0
rate = 0.7

for _ in range(300):
    for x1, x2, target in [(0, 0, 0), (0, 1, 1), (1, 0, 1), (1, 1, 0)]:
        h1 = squash(w1 * x1 + w2 * x2 + b1)
        h2 = squash(w3 * x1 + w4 * x2 + b2)
        out = squash(w5 * h1 + w6 * h2 + b3)

        d_out = (out - target) * out * (1 - out)
        d_h1 = d_out * w5 * h1 * (1 - h1)
        d_h2 = d_out * w6 * h2 * (1 - h2)

        w1 -= rate * d_h1 * x1
        w2 -= rate * d_h1 * x2
        w3 -= rate * d_h2 * x1
        w4 -= rate * d_h2 * x2
        w5 -= rate * d_out * h1
        w6 -= rate * d_out * h2
        b1 -= rate * d_h1
        b2 -= rate * d_h2
        b3 -= rate * d_out

print(out)
