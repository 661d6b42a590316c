"""The derivation as Markdown. docs/derivation.md is this text, and a test keeps it so."""

from collections.abc import Iterator
from typing import Any

import sympy

from manual_bp.proofs.catalogue import INDUCTION, SCOPE, Result
from manual_bp.proofs.definitions import stated
from manual_bp.proofs.derivation import Derivation
from manual_bp.proofs.misprints import Refutation
from manual_bp.proofs.networks import CodeTheorem

_OPENING = """\
# The derivation of backpropagation

`manual-bp prove --markdown` writes this page. Each line of a derivation is printed from the
expression that SymPy checked. [Proofs](proofs.md) explains the command and its method."""

_NOTATION = """\
Layers run from 1 to L, and layer l has $s_l$ units, not counting its bias unit. There are K outputs
and m examples. Column 0 of each Θ holds the biases. The index n counts examples, [k = j] is 1 if
k = j and otherwise 0, and δ is the derivative of one example's loss ℓ by z. Names in typewriter
type are the shipped functions. E1 to E3 are definitions, as is the prediction rule, E10."""

_CODE = """\
`cost_and_gradient` runs on arrays of symbols. Its cost minus E3, and each entry of its gradient
minus SymPy's derivative of E3, must simplify to 0. Softmax targets sum to 1."""


def markdown(results: list[Result]) -> str:
    return "\n\n".join(_blocks(results)) + "\n"


def typeset(value: Any) -> str:
    """A counterexample's number or shape, in LaTeX."""
    return r" \times ".join(map(str, value)) if isinstance(value, tuple) else sympy.latex(value)


def _blocks(results: list[Result]) -> Iterator[str]:
    yield _OPENING
    yield "\n".join(f"- **{heading}.** {text}" for heading, text in SCOPE.items())
    yield from ("## Definitions", _NOTATION)
    for label, formulas in stated().items():
        yield _math(r" \qquad ".join([rf"\text{{{label}}}", *formulas]))

    yield "## For every width"
    for result in results:
        if isinstance(result.theorem, Derivation):
            yield from _heading(result)
            yield from _derivation(result.theorem)

    yield "## For every depth"
    yield from (f"**{heading}.** {text}" for heading, text in INDUCTION.items())

    yield from ("## For the shipped code", _CODE)
    networks = [result for result in results if isinstance(result.theorem, CodeTheorem)]
    rows = [f"| {result.theorem.title} | {result.status} |" for result in networks]
    yield "\n".join(["| Network | Status |", "| --- | --- |", *rows])

    yield "## Misprints"
    for result in results:
        if isinstance(result.theorem, Refutation):
            yield from _heading(result)
            yield from _refutation(result.theorem)


def _heading(result: Result) -> Iterator[str]:
    yield f"### {result.theorem.equation}: {result.theorem.title}"
    yield f"`{result.theorem.name}`: {result.status}."


def _derivation(theorem: Derivation) -> Iterator[str]:
    for chain in theorem.chains:
        if chain.given:
            yield "Given " + ", ".join(f"$`{fact.tex}`$" for fact in chain.given) + ":"
        lines = [
            rf"&= {step.result.tex} && \text{{({number})}}"
            for number, step in enumerate(chain.steps, start=1)
        ]
        body = " \\\\\n".join(lines)
        yield _math(f"\\begin{{aligned}}\n{chain.start.tex}\n{body}\n\\end{{aligned}}")
        yield "\n".join(f"{n}. {step.reason}" for n, step in enumerate(chain.steps, start=1))


def _refutation(theorem: Refutation) -> Iterator[str]:
    example = theorem.counterexample
    yield f"{theorem.why} Take:"
    yield _math(r",\quad ".join(example.setting))
    rows = [
        f"| | Formula | $`{example.quantity}`$ |",
        "| --- | --- | --- |",
        f"| Printed | $`{theorem.printed}`$ | $`{typeset(example.printed)}`$ |",
        f"| Right | $`{theorem.corrected}`$ | $`{typeset(example.corrected)}`$ |",
        f"| From the definitions | | $`{typeset(example.truth)}`$ |",
    ]
    yield "\n".join(rows)


def _math(tex: str) -> str:
    return f"```math\n{tex}\n```"
