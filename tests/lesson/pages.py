from functools import cache

import numpy as np

import manual_bp as mb
from manual_bp import lesson
from tests.proofs.proved import results


def example(sizes, m, variant=("sigmoid", "sigmoid", "cross_entropy"), classes=None):
    rng = np.random.default_rng(0)
    net = mb.Network(mb.Network.random(sizes, rng).thetas, *variant)
    X, Y = rng.normal(size=(m, sizes[0])), rng.dirichlet(np.ones(sizes[-1]), m)
    return lesson.Example(net, X, Y, 0.7, classes)


@cache
def standard():
    return lesson.render(results())


MARKUP = ["<script>alert(1)</script>", "$x$", "{{ 7 * 7 }}", "a & b", "</p>", "'\""]


@cache
def largest_drawn():
    return lesson.render(results(), example([6, 3, 6, 4, 6], m=2, classes=MARKUP))
