"""Problems for a learner to answer in the page, and what each known mistake would give."""

from collections.abc import Iterator
from itertools import islice
from math import log
from typing import Any, NamedTuple

import numpy as np

from manual_bp import equations
from manual_bp.checker import MISTAKES, known_faults, with_faults
from manual_bp.lesson import exercises, walkthrough
from manual_bp.lesson.arithmetic import PRIMITIVES
from manual_bp.lesson.calculation import Calculation, Worked
from manual_bp.lesson.example import Example
from manual_bp.primitives import zero_bias
from manual_bp.substitution import substitute

_ASKED = ("z", "a", "loss", "cost", "delta", "Delta", "grad")
_PROBLEMS = 10
_LAMBDA = 0.4  # large enough that a mistake in the penalty shows in the second decimal
_MOST_WEIGHTS, _MOST_EXAMPLES = 40, 4  # more would take hours by hand
_LARGEST_Z = 15  # beyond it, a calculator cannot take the loss from h


class Slip(NamedTuple):
    """A mistake, and every value as it comes out with that mistake."""

    id: str
    what: str
    worked: Worked


class Practice:
    """The numbers of `example`, and other problems of its shape."""

    def __init__(self, example: Example) -> None:
        self.c = Calculation(example, on_paper=True)
        self.steps = [step for step in walkthrough.steps(self.c) if step.kind in _ASKED]

    @staticmethod
    def suits(example: Example) -> bool:
        net = example.net
        return (
            example.drawable
            and (net.output, net.sizes[-1]) != ("softmax", 1)
            and net.n_params <= _MOST_WEIGHTS
            and example.m <= _MOST_EXAMPLES
            and abs(example.trace.z[example.L]).max() <= _LARGEST_Z
        )

    def for_page(self) -> dict[str, Any]:
        """`places` lists the questions' entries in the record, in the order in which they come."""

        def places(worked: Worked) -> list[int]:
            asked = ((step, row) for step in self.steps for row in step.rows)
            found = (worked.at(s.kind, s.layer, r.entry) for s, r in asked if r.entry is not None)
            return [self.c.record.number(number).index for number in found]

        right = places(self.c.worked)
        slips: dict[tuple[int, ...], dict[str, Any]] = {}
        for id, what, worked in (*_calculator_slips(self.c), *_known_mistakes(self.c)):
            if (wrong := places(worked)) != right:
                slips.setdefault(tuple(wrong), {"id": id, "what": what, "places": wrong})
        example = self.c.example
        shape = example.net.sizes, example.net.variant, example.m
        drawn = islice(exercises.problems(*shape, _LAMBDA, example.alpha, seed=0), _PROBLEMS)
        return {
            "problems": [self.c.givens_of(problem) for problem in (example, *drawn)],
            "places": right,
            "slips": list(slips.values()),
            "program": self.c.record.program(),
        }


def _calculator_slips(c: Calculation) -> Iterator[Slip]:
    """What goes wrong on the way forward by hand, and seldom in a program."""

    def made(**replacement: Any) -> Worked:
        steps = substitute(**PRIMITIVES, **replacement)
        return c.run(steps, steps.UNITS[c.example.net.variant])

    worked = made(affine=lambda Theta, a: equations.affine(zero_bias(Theta), a))
    yield Slip("missing-bias", "The bias is left out of z.", worked)
    worked = made(sigmoid=lambda z: equations.sigmoid(-z))
    yield Slip("sigmoid-sign", "The sigmoid is taken with exp(z) in place of exp(−z).", worked)
    if c.example.net.loss == "cross_entropy":
        worked = c.run(c.steps, c.units, log=lambda x: np.log(x) / log(10))
        yield Slip("log-base-10", "The logarithm is to base 10. Use the ln key.", worked)


def _known_mistakes(c: Calculation) -> Iterator[Slip]:
    """The checker's, likeliest first."""
    variant = c.example.net.variant
    for fault in known_faults(variant, c.example.L - 1):
        try:
            worked = c.run(*with_faults(variant, [fault], **PRIMITIVES))
        except ValueError:  # it cannot be made in layers of these widths
            continue
        yield Slip(fault.id, f"{MISTAKES[fault.id].what} {fault.detail}".strip(), worked)
