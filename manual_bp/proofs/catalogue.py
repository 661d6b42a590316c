"""Every theorem, and what they do and do not establish together."""

from typing import NamedTuple

from manual_bp.proofs import layers, units
from manual_bp.proofs.derivation import Derivation
from manual_bp.proofs.misprints import Refutation, refutations
from manual_bp.proofs.networks import CodeTheorem
from manual_bp.variants import UNITS

Theorem = Derivation | CodeTheorem | Refutation

PARTS = {"widths": "For every width", "code": "For the shipped code", "misprints": "Misprints"}

SCOPE = {
    "Machine-checked": "Each step of each derivation, with the widths left as symbols; the "
    "shipped code on the listed networks, for all real weights, inputs, targets and λ; and each "
    "counterexample. All by exact simplification, with no number sampled or rounded.",
    "Argued in prose": "The induction over depth, whose base is E5 and whose step is E6. On "
    "networks other than those listed, the code is tested, not proved.",
    "Assumed": "Real arithmetic, where the code has floating point. That SymPy, and the "
    "rewriting rules in proofs/algebra.py, are right. The chain rule of several variables, in "
    "the derivations of E6 to E9. That no ReLU has z = 0, where it has no derivative.",
}

INDUCTION = {
    "Claim": r"In a network of any depth $L$, each $\delta$ that the backward pass computes is "
    "the derivative of the example's loss by that layer's $z$.",
    "Base": "For the last layer this is E5, or the matching theorem for another output or loss.",
    "Step": r"Suppose that it holds for layer $l + 1$, where $2 \le l \le L - 1$. Layer $l$ "
    "reaches the loss only through the $z$ of layer $l + 1$, so the chain rule applies, and E6 "
    "gives the claim for layer $l$. E6 is proved for any two widths and any differentiable $g$, "
    "so it serves at every layer.",
    "Conclusion": "The claim holds from layer $L$ down to layer 2. A weight leaving layer $l$ "
    "also reaches the loss only through the $z$ of layer $l + 1$, and the activations of layer "
    "$l$ do not depend on it. So E7 and E8 give the gradient of $J$.",
}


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


def code_theorems() -> list[CodeTheorem]:
    """No hidden layer to three for the course's network, then each other smooth variant."""
    course, *others = (variant for variant in UNITS if "relu" not in variant)
    return [
        CodeTheorem((3, 1), course, m=3),
        CodeTheorem((3, 4, 2), course),
        CodeTheorem((2, 3, 1, 2), course),
        CodeTheorem((1, 2, 3, 2, 1), course),
        *(CodeTheorem((1, 2, 3) if "softmax" in v else (1, 3, 2), v) for v in others),
        CodeTheorem((2, 1, 2, 3), ("tanh", "softmax", "cross_entropy")),
    ]


def theorems(networks: list[CodeTheorem] | None = None) -> list[Theorem]:
    return [*derivations(), *(networks or code_theorems()), *refutations()]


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
