"""Functions with their right gradients. Each entry makes (f, grad, x) from a random generator."""

from itertools import pairwise

import numpy as np
from scipy import optimize, special

import manual_bp as mb

f32 = np.float32


def summed(g, slope, draw):
    """Σ g(x), at a point that `draw` chooses."""
    return lambda rng: (lambda x: np.sum(g(x)), slope, draw(rng))


def normal(n=7, scale=1.0, centre=0.0):
    return lambda rng: centre + scale * rng.normal(size=n)


def with_zeros(n=7):
    return lambda rng: rng.normal(size=n) * (np.arange(n) % 3 > 0)


def decades(low, high, n=7):
    return lambda rng: 10 ** rng.uniform(low, high, n)


def wave(frequency, height=1.0):
    return summed(
        lambda x: x + height * np.sin(frequency * x),
        lambda x: 1 + height * frequency * np.cos(frequency * x),
        normal(),
    )


def scaled(inner, outer):
    return summed(
        lambda x: outer * np.tanh(x / inner),
        lambda x: outer / inner / np.cosh(x / inner) ** 2,
        normal(scale=inner),
    )


def spoilt(spoil):
    """Σ sin x, whose value passes through spoil(value, x, rng)."""
    return lambda rng: (lambda x: spoil(np.sin(x).sum(), x, rng), np.cos, rng.normal(size=7))


def network(sizes, hidden="sigmoid", lam=0.0, m=5, dtype=np.float64, prepare=None):
    """The cost of a network as a function of its list of weights, computed in `dtype`."""

    def make(rng):
        thetas = [theta.copy() for theta in mb.Network.random(sizes, rng).thetas]
        X = rng.normal(size=(m, sizes[0])).astype(dtype)
        Y = rng.integers(2, size=(m, sizes[-1]))
        if prepare:
            prepare(thetas, X)

        def net(thetas):
            return mb.Network([theta.astype(dtype) for theta in thetas], hidden)

        return (
            lambda thetas: mb.cost(net(thetas), X, Y, lam),
            lambda thetas: mb.cost_and_gradient(net(thetas), X, Y, lam)[1],
            thetas,
        )

    return make


def on_kinks(thetas, X):
    """With no biases, an example of zeros puts every hidden unit exactly on its kink."""
    X[0] = 0
    for theta in thetas:
        theta[:, 0] = 0


def least_squares(dtype=np.float64, solved=False):
    def make(rng):
        A, b = rng.normal(size=(60, 40)).astype(dtype), rng.normal(size=60).astype(dtype)
        x = np.linalg.lstsq(A, b)[0] if solved else rng.normal(size=40)
        return (
            lambda x: float(np.sum((A @ x.astype(dtype) - b) ** 2)),
            lambda x: (2 * A.T @ (A @ x.astype(dtype) - b)).astype(float) / 3 * 3,
            x.astype(float),
        )

    return make


def log_determinant(rng):
    A = rng.normal(size=(6, 6))
    return lambda A: np.linalg.slogdet(A)[1], lambda A: np.linalg.inv(A).T, A


def hinge(rng):
    X, y = rng.integers(-2, 3, (30, 5)), rng.choice([-1, 1], 30)
    return (
        lambda w: np.maximum(0, 1 - y * (X @ w)).sum(),
        lambda w: -(y * (y * (X @ w) < 1)) @ X,
        rng.integers(-1, 2, 5),
    )


def chained_sines(rng):
    def states(x):
        xs = [x]
        for _ in range(30):
            xs.append(2.5 * np.sin(xs[-1]))
        return xs

    def grad(x):
        return np.prod([2.5 * np.cos(before) for before, _ in pairwise(states(x))], axis=0)

    return lambda x: states(x)[-1].sum(), grad, rng.normal(size=3)


def noisy_gradient(rng):
    return lambda x: np.sin(x).sum(), lambda x: np.cos(x) + rng.normal(0, 1e-7, 7), normal()(rng)


def relu(x):
    return np.maximum(x, 0)


def step(x):
    return 1.0 * (x > 0)


SMOOTH = {
    "cubic": summed(lambda x: x**3, lambda x: 3 * x**2, normal()),
    "linear": summed(lambda x: 3 * x, lambda x: 3 + 0 * x, normal()),
    "Rosenbrock": lambda rng: (optimize.rosen, optimize.rosen_der, rng.normal(size=50)),
    "logsumexp": lambda rng: (special.logsumexp, special.softmax, 10 * rng.normal(size=40)),
    "log determinant": log_determinant,
    "least squares": least_squares(),
    "chained sines": chained_sines,
    "integers": summed(lambda x: x**2 / 3, lambda x: 2 * x / 3, lambda r: r.integers(1, 9, 7)),
    "sigmoid net": network([3, 5, 3], lam=1.0),
    "deep tanh net": network([6] * 9, "tanh"),
    "deep sigmoid net": network([6] * 9),
}
SCALES = {
    "x of 1e-12": scaled(1e-12, 1),
    "x of 1e12": scaled(1e12, 1),
    "f of 1e-200": scaled(1, 1e-200),
    "f of 1e200": scaled(1, 1e200),
    "x of 1e-100, f of 1e50": scaled(1e-100, 1e50),
    "tiny x, ordinary f": summed(np.exp, np.exp, normal(scale=1e-20)),
    "x far from 0": summed(np.sin, np.cos, normal(centre=1e7)),
    "steep exponential": summed(np.exp, np.exp, normal(centre=600)),
    "offset of 1e9": spoilt(lambda value, x, rng: 1e9 + value),
    "offset that cancels": spoilt(lambda value, x, rng: (1e9 + value) - 1e9),
    "frequency 1e3": wave(1e3),
    "frequency 1e8": wave(1e8),
    "faint ripple": wave(1e6, 1e-6),
}
EDGES = {
    "log near 0": summed(np.log, lambda x: 1 / x, decades(-14, 0)),
    "log over 60 decades": summed(np.log, lambda x: 1 / x, decades(-30, 30, 50)),
    "sqrt near 0": summed(np.sqrt, lambda x: 0.5 / np.sqrt(x), decades(-12, -6)),
    "log near 1": summed(
        lambda x: np.log(1 - x), lambda x: 1 / (x - 1), lambda r: 1 - decades(-8, -1)(r)
    ),
    "power at 0": summed(lambda x: x**1.5, lambda x: 1.5 * x**0.5, lambda r: abs(with_zeros()(r))),
    "near a pole": summed(np.tan, lambda x: np.cos(x) ** -2, normal(3, 1e-6, np.pi / 2)),
}
KINKS = {
    "abs": summed(np.abs, np.sign, normal()),
    "abs at 0": summed(np.abs, np.sign, with_zeros()),
    "abs next to 0": summed(np.abs, np.sign, lambda r: normal()(r) * decades(-18, 0)(r)),
    "ReLU at 0": summed(relu, step, with_zeros(50)),
    "clip at its limits": summed(
        lambda x: np.clip(x, -1, 1), lambda x: 1.0 * (abs(x) < 1), lambda r: np.arange(-2, 3)
    ),
    "tied maximum": lambda rng: (np.max, lambda x: (x == x.max()) / np.sum(x == x.max()), [1] * 50),
    "hinge on integers": hinge,
    "sawtooth": summed(lambda x: x % 0.1, np.ones_like, normal()),
    "ReLU net": network([20, 30, 30, 4], "relu", m=100),
    "ReLU net on kinks": network([4, 6, 6, 2], "relu", prepare=on_kinks),
}
ROUNDING = {
    "float32 x": summed(np.sin, np.cos, lambda r: normal()(r).astype(f32)),
    "float32 inside f": summed(lambda x: np.sin(f32(x)).astype(float), np.cos, normal()),
    "float32 inside grad": summed(np.sin, lambda x: np.cos(f32(x)).astype(float), normal()),
    "float32 argument": summed(lambda x: np.sin(f32(x).astype(float)), np.cos, normal()),
    "float32 plus float64": summed(
        lambda x: np.sin(f32(x)) + x**2, lambda x: np.cos(x) + 2 * x, normal()
    ),
    "float32 least squares": least_squares(f32),
    "float32 net": network([5, 8, 3], lam=1.0, dtype=f32),
    "float32 ReLU net": network([10, 20, 3], "relu", m=20, dtype=f32),
    "four decimals": spoilt(lambda value, x, rng: round(value, 4)),
    "noise of 1e-9": spoilt(lambda value, x, rng: value + rng.normal(0, 1e-9)),
    "noise of 1e-4": spoilt(lambda value, x, rng: value + rng.normal(0, 1e-4)),
    "heavy-tailed noise": spoilt(lambda value, x, rng: value + 1e-8 * rng.standard_cauchy()),
    "repeatable noise": spoilt(lambda value, x, rng: value + 1e-6 * np.sin(1e13 * x.sum())),
    "noise in grad": noisy_gradient,
}
# Here the gradient is zero, so a relative error in it is no error.
FLAT = {
    "minimum": summed(lambda x: x**2, lambda x: 2 * x, normal(scale=0)),
    "inflection": summed(lambda x: x**3, lambda x: 3 * x**2, normal(scale=0)),
    "Rosenbrock's minimum": lambda rng: (optimize.rosen, optimize.rosen_der, np.ones(5)),
    "solved least squares": least_squares(solved=True),
    "constant": summed(lambda x: 0 * x + 5, np.zeros_like, normal()),
    "constant but for rounding": summed(special.softmax, np.zeros_like, normal()),
    "dead ReLU": summed(relu, step, normal(centre=-5)),
    "all on the kink": summed(np.abs, np.sign, normal(scale=0)),
    "floor": summed(np.floor, np.zeros_like, lambda r: r.uniform(0.1, 0.9, 7)),
}

FAMILIES = {
    "smooth": SMOOTH,
    "scales": SCALES,
    "domain edges": EDGES,
    "kinks": KINKS,
    "rounding, noise": ROUNDING,
    "zero gradient": FLAT,
}
CASES = {name: make for family in FAMILIES.values() for name, make in family.items()}


def with_error(grad, error):
    """`grad` with a relative error in its first block."""

    def wrong(x):
        gradient = grad(x)
        if isinstance(gradient, list):
            return [gradient[0] * (1 + error), *gradient[1:]]
        return gradient * (1 + error)

    return wrong
