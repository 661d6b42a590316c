"""The same single example at every step, through a chain of single units."""

import math

x, target = 1.5, 0.4
a, b, c = 0.8, -0.6, 0

for step in range(100):
    h = math.tanh(a * x)
    y = b * h + c
    slope = 2 * (y - target)
    grad_a = slope * b * (1 - h * h) * x
    grad_b = slope * h
    a, b, c = a - 0.05 * grad_a, b - 0.05 * grad_b, c - 0.05 * slope
    if step % 20 == 0:
        print(abs(y - target))
