"""Machine-checked proofs of the equations and of the code.

`prove_any_depth` has Coq check the shipped code for every depth and width. `prove` has SymPy
check the derivations and the misprints that catalogue.py lists; it never starts Coq.
"""

from manual_bp.proofs.any_depth import Outcome, prove_any_depth
from manual_bp.proofs.catalogue import SCOPE, Result, Theorem, theorems
from manual_bp.proofs.definitions import stated
from manual_bp.proofs.document import typeset
from manual_bp.proofs.induction import INDUCTION
from manual_bp.proofs.networks import CodeTheorem
from manual_bp.terminal import progress_bar

__all__ = [
    "INDUCTION", "SCOPE", "CodeTheorem", "Outcome", "Result", "prove", "prove_any_depth", "stated",
    "theorems", "typeset",
]  # fmt: skip


def prove(claims: list[Theorem]) -> list[Result]:
    with progress_bar() as bar:
        return [Result(claim, _flaw(claim)) for claim in bar.track(claims, description="Proving")]


def _flaw(theorem: Theorem) -> str | None:
    try:
        return theorem.flaw()
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        return f"the proof stopped at {type(error).__name__}: {error}"  # as on mismatched shapes
