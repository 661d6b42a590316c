"""Machine-checked proofs of the equations and of the code. catalogue.py lists them."""

from typing import NamedTuple

from manual_bp.proofs.catalogue import INDUCTION, SCOPE, Theorem, theorems
from manual_bp.proofs.definitions import stated
from manual_bp.proofs.document import typeset
from manual_bp.proofs.networks import CodeTheorem
from manual_bp.terminal import progress_bar

__all__ = ["INDUCTION", "SCOPE", "CodeTheorem", "Result", "prove", "stated", "theorems", "typeset"]


class Result(NamedTuple):
    theorem: Theorem
    flaw: str | None

    @property
    def ok(self) -> bool:
        return self.flaw is None

    @property
    def status(self) -> str:
        done = "refuted" if self.theorem.part == "misprints" else "proved"
        return done if self.ok else f"NOT {done.upper()}"


def prove(claims: list[Theorem]) -> list[Result]:
    with progress_bar() as bar:
        return [Result(claim, _flaw(claim)) for claim in bar.track(claims, description="Proving")]


def _flaw(theorem: Theorem) -> str | None:
    try:
        return theorem.flaw()
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        return f"the proof stopped at {type(error).__name__}: {error}"  # as on mismatched shapes
