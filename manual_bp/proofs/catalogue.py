"""SymPy's theorems, and what they and Coq's do and do not establish."""

from typing import NamedTuple

from manual_bp.proofs import layers, units
from manual_bp.proofs.derivation import Derivation
from manual_bp.proofs.misprints import Refutation, refutations
from manual_bp.proofs.networks import CodeTheorem

Theorem = Derivation | CodeTheorem | Refutation

PARTS = {
    "widths": "The derivation, for every width",
    "code": "The code on one network of symbols",
    "misprints": "Misprints",
}

SCOPE = {
    "Coq’s part": "For every depth, all widths, any number of examples and all twelve variants, "
    "cost_and_gradient returns E3 and its gradient. No ReLU may be at its kink, and softmax "
    "targets must sum to 1. The chain rule is proved, not assumed.",
    "SymPy’s part": "Each step of each derivation, with the widths left as symbols and the chain "
    "rule taken as given; the code on one small network of symbols; and each counterexample.",
    "Trusted": "Coq, with its standard axioms for the real numbers. The theorem’s statement. The "
    "translator from Python to Coq, and the meaning that it gives to NumPy and primitives.py. For "
    "SymPy’s part, SymPy and our rewriting rules.",
    "Tested, not proved": "Floating point, since the proofs are in real arithmetic. The input "
    "checks, prediction and the compiled objective.",
}

# It stands in for Coq where that is missing, and runs the sums and slices of primitives.py itself.
SMALL_NETWORK = CodeTheorem((2, 3, 1, 2))


def derivations() -> list[Derivation]:
    return [
        Derivation(name, equation, title, derive)
        for name, equation, title, derive in [
            ("softplus", "E3", "The overflow-free softplus is exact", units.softplus),
            ("stable-loss", "E3", "The overflow-free loss equals E3", units.stable_loss),
            ("stable-softmax", "E3", "A shift leaves the softmax as it is", units.stable_softmax),
            ("sigmoid-slope", "E4", "The sigmoid's slope is g (1 − g)", units.sigmoid_slope),
            ("tanh-slope", "E4", "The slope of tanh is 1 − tanh²", units.tanh_slope),
            ("relu-slope", "E4", "The slope of ReLU is 1 or 0, away from 0", units.relu_slope),
            ("loss-slope", "E5", "The loss's slope by one output", units.loss_by_activation),
            ("output-delta", "E5", "Under cross-entropy g′ cancels: δ = a − y", units.output_delta),
            ("softmax-delta", "E5", "Softmax with cross-entropy: δ = a − y", units.softmax_delta),
            ("squared-delta", "E5", "Under squared error g′ stays", units.sigmoid_squared_delta),
            ("linear-delta", "E5", "Linear with squared error: δ = a − y", units.linear_delta),
            ("bias-drops-out", "E6", "One route: the bias column drops out", layers.bias_drops_out),
            ("hidden-delta", "E6", "From one δ to the one before, for any g", layers.hidden_delta),
            ("accumulate", "E7", "Δ is the slope of the summed loss", layers.accumulate),
            ("gradient", "E8", "The gradient of J, for weights and for biases", layers.gradient),
            ("descend", "E9", "A step against the gradient starts downhill", layers.descend),
        ]
    ]


def theorems(networks: list[CodeTheorem] | None = None) -> list[Theorem]:
    return [*derivations(), *(networks or [SMALL_NETWORK]), *refutations()]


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
