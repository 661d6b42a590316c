"""A derivation: chains of equal formulas, in which SymPy checks every equals sign."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import sympy

from manual_bp.proofs.algebra import vanishes
from manual_bp.proofs.notation import Term


class DerivationStep(NamedTuple):
    result: Term
    reason: str


class Fact(NamedTuple):
    """A supposition. It is printed with the chain, and lets `known` be replaced by `value`."""

    tex: str
    known: Any = sympy.true
    value: Any = sympy.true


def at_most(j: Term, last: Term) -> Fact:
    return Fact(rf"1 \le {j.tex} \le {last.tex}", (j.value <= last.value).canonical)


def equal(left: Term, right: Term) -> Fact:
    return Fact(f"{left.tex} = {right.tex}", left.value, right.value)


@dataclass(frozen=True)
class Chain:
    start: Term
    steps: Sequence[DerivationStep]
    given: Sequence[Fact] = ()

    @property
    def statement(self) -> str:
        """The first formula equals the last one, leaving aside a closing call of the code."""
        last = [step.result for step in self.steps if not step.result.tex.startswith(r"\mathtt")]
        return f"{self.start.tex} = {(last or [self.steps[-1].result])[-1].tex}"

    def flaw(self) -> str | None:
        facts = {fact.known: fact.value for fact in self.given}
        for number, step in enumerate(self.steps, start=1):
            if not vanishes(step.result.value - self.start.value, facts):
                return f"step {number} does not follow: {step.reason}"
        return None


def chain(start: Term, *steps: tuple[Term, str], given: Sequence[Fact] = ()) -> Chain:
    return Chain(start, [DerivationStep(*step) for step in steps], given)


@dataclass(frozen=True)
class Derivation:
    """A theorem for layers of every width. `derive` writes out one chain for each case."""

    name: str
    equation: str
    title: str
    derive: Callable[[], list[Chain]]
    part: ClassVar = "widths"

    @cached_property
    def chains(self) -> list[Chain]:
        return self.derive()

    def flaw(self) -> str | None:
        return next(filter(None, (chain.flaw() for chain in self.chains)), None)
