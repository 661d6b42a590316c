"""The derivation as Markdown. docs/derivation.md is this text, and a test keeps it so."""

import re
from collections.abc import Iterator
from typing import Any

import sympy

from manual_bp.proofs.any_depth import Outcome
from manual_bp.proofs.catalogue import SCOPE, Result
from manual_bp.proofs.definitions import stated
from manual_bp.proofs.derivation import Derivation
from manual_bp.proofs.induction import INDUCTION
from manual_bp.proofs.misprints import Refutation
from manual_bp.proofs.networks import CodeTheorem

_OPENING = """\
# The derivation of backpropagation

Follow each equation step by step, and then the proof that they give the gradient
[at every depth](#for-every-depth). `manual-bp prove --markdown` writes this page, and prints each
line of a derivation from the expression that SymPy checked. [Proofs](proofs.md) explains the
command, and what it trusts."""

_NOTATION = """\
Layers run from 1 to L, and layer l has $s_l$ units, not counting its bias unit. There are K outputs
h, and m examples. Column 0 of each Θ holds the biases. The index n counts examples, and [k = j] is
1 if k = j and otherwise 0. Names in typewriter type are the shipped functions. E1 to E3 are
definitions, as is the prediction rule, E10. In E3, ℓ is one output's loss, C is one example's, and
J is the cost."""

_DERIVATIONS = """\
Three more definitions. $`C^{(l)}`$ is the example's loss as a function of layer l's z: put any
values there, and run the layers above. δ is its gradient, at the z of the forward pass. Δ is the
gradient of the summed loss by Θ. The derivations below find formulas for δ and Δ, by the chain rule
of several variables. The theorem after them proves those formulas without that rule, and shows that
the derivatives exist."""

_DEPTH = """\
Coq checks this proof, under the names in brackets. It also checks that `cost_and_gradient`, as
translated from `equations.py` and `variants.py`, returns exactly J and G."""

_CODE = """\
`cost_and_gradient` runs on arrays of symbols. Its cost minus E3, and each entry of its gradient
minus SymPy's derivative of E3, must simplify to 0. This check needs no Coq."""


def markdown(results: list[Result], any_depth: Outcome) -> str:
    return "\n\n".join(_blocks(results, any_depth)) + "\n"


def typeset(value: Any) -> str:
    """A counterexample's number or shape, in LaTeX."""
    return r" \times ".join(map(str, value)) if isinstance(value, tuple) else sympy.latex(value)


def _blocks(results: list[Result], any_depth: Outcome) -> Iterator[str]:
    yield _OPENING
    yield "\n".join(f"- **{heading}.** {text}" for heading, text in SCOPE.items())
    yield from ("## Definitions", _NOTATION)
    for label, formulas in stated().items():
        yield _math(r" \qquad ".join([rf"\text{{{label}}}", *formulas]))

    yield from ("## For every width", _DERIVATIONS)
    for result in results:
        if isinstance(result.theorem, Derivation):
            yield from _heading(result)
            yield from _derivation(result.theorem)

    yield from ("## For every depth", _DEPTH)
    yield f"`any_depth`: {any_depth.status}. {any_depth.reason or ''}".strip()
    for heading, (text, formulas, in_coq) in INDUCTION.items():
        yield f"**{heading}** (`{in_coq}`). " + re.sub(r"\$(.*?)\$", r"$`\1`$", text)
        if formulas:
            yield _math(re.sub(r"\\qquad (?=[=+])", "", r" \qquad ".join(formulas)))

    yield from ("## On one network of symbols", _CODE)
    for result in results:
        if isinstance(result.theorem, CodeTheorem):
            yield f"{result.theorem.title}: {result.status}."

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
