import html
import re
from functools import cache
from unittest import mock

import mpmath
import numpy as np

import manual_bp as mb
from manual_bp.lesson import page
from manual_bp.lesson.example import Example
from manual_bp.lesson.rendering import environment
from tests.proofs.proved import results

MARKUP = ["<script>alert(1)</script>", "$x$", "{{ 7 * 7 }}", "a & b", "</p>", "'\""]


def example(sizes, m, variant=("sigmoid", "sigmoid", "cross_entropy"), seed=0, **more):
    rng = np.random.default_rng(seed)
    net = mb.Network(mb.Network.random(sizes, rng).thetas, *variant)
    X, Y = rng.normal(size=(m, sizes[0])), rng.dirichlet(np.ones(sizes[-1]), m)
    return Example(net, X, Y, 0.7, **more)


@cache
def standard():
    return page.render(results())


def no_plots():
    """They take most of the time, and are the same in every lesson."""
    return mock.patch.object(page, "plots", dict.fromkeys(dir(page.plots), lambda *_: "data:,"))


def without_plots(own):
    with no_plots():
        return page.render(results(), own)


def interactive(lesson=None):
    """Without the chapters that are only read, which a browser is slow to lay out."""

    def kept(section):
        return section[0] if "<form" in section[0] else "<section style='height: 50vh'></section>"

    return re.sub("<section>.*?</section>", kept, lesson or standard(), flags=re.S)


@cache
def largest_drawn():
    variant = "relu", "softmax", "cross_entropy"
    return without_plots(example([6, 3, 6, 4, 6], 2, variant, classes=MARKUP, origin=MARKUP[0]))


def scripts(*names):
    """A page with only these of the lesson's scripts."""
    sources = (environment().get_template(f"scripts/{name}.js").render() for name in names)
    return f'<!doctype html><meta charset="utf-8"><script>{"".join(sources)}</script>'


def text(markup):
    """What a reader sees, without the scripts and styles."""
    markup = re.sub(r"<(script|style)\b.*?</\1>", "", markup, flags=re.S)
    return html.unescape(re.sub("<[^>]*>", "", markup))


def words(markup):
    return " ".join(text(markup).split())


def workings(markup):
    """The working and the result of each row, as printed. A working that is hidden is None."""
    row = r'<span class="sum"\s*(hidden)?[^>]*>(.*?)</th>.*?<td>(.*?)</td>'
    return [
        (None if hidden else words(re.sub("<small>.*?</small>", "", sum))[2:], words(result)[2:])
        for hidden, sum, result in re.findall(row, markup, re.S)
    ]


@mpmath.workdps(40)
def gives(working, result):
    """Whether exact arithmetic on the printed digits rounds to the result, at four digits."""

    def calculate(text):
        text = text.replace("−", "-").replace("×", "*").replace("²", "**2")
        keys = {"n": mpmath.mpf, "ln": mpmath.log, "exp": mpmath.exp, "tanh": mpmath.tanh}
        return eval(re.sub(r"[\d.]+(e-?\d+)?", r"n('\g<0>')", text), keys)

    found, shown = calculate(working), calculate(result)
    place = mpmath.floor(mpmath.log10(abs(shown))) if shown else -30
    unit = 10 ** (place - 3) if place >= 6 else min(1e-4, 10 ** (place - 3))
    return abs(found - shown) <= 0.500001 * unit
