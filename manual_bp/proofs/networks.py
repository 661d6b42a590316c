"""The shipped code, run on a whole network of symbols, against SymPy's derivative of E3."""

from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

import numpy as np
import sympy

from manual_bp.core.network import dashed
from manual_bp.proofs.algebra import Variables
from manual_bp.proofs.symbolic import code_on_symbols, stated_cost

MOST_WORK = 200_000  # up to a minute


@dataclass(frozen=True)
class CodeTheorem:
    """`cost_and_gradient` returns E3 and its derivative, for all real Θ, X, Y and λ."""

    sizes: tuple[int, ...]
    variant: tuple[str, str, str] = ("sigmoid", "sigmoid", "cross_entropy")
    m: int = 2
    part: ClassVar = "code"
    equation: ClassVar = "E1–E8"

    def __post_init__(self) -> None:
        if "relu" in self.variant:
            raise ValueError(
                "ReLU has no derivative at 0, so no theorem holds for all real weights. Coq's "
                "theorem covers it away from 0; choose sigmoid or tanh here."
            )
        if self.work > MOST_WORK:
            raise ValueError(
                f"A {dashed(self.sizes)} network with m = {self.m} is too large to prove: "
                f"written out, it passes the limit of {MOST_WORK:,} terms. Networks such as "
                "10,8,3 and 3,3,3,3,3 fit. Without --layers, Coq proves it for every size."
            )

    @property
    def work(self) -> int:
        """Roughly, the terms to multiply out: the length of E3, once for each weight."""
        weights = sum((inputs + 1) * outputs for inputs, outputs in pairwise(self.sizes))
        length = self.sizes[0] + 1
        for width in self.sizes[1:-1]:
            length = 3 * (width * length + 1) // 2  # each g′ multiplies the terms further
        K = self.sizes[-1]
        examples = self.m * (self.m + 7) // 8  # each one lengthens E3, and brings variables too
        return weights * examples * length * (K * K if "softmax" in self.variant else K)

    @property
    def name(self) -> str:
        return "-".join(["code", dashed(self.sizes), *self.variant])

    @property
    def title(self) -> str:
        hidden, output, loss = self.variant
        units = f"{hidden} to {output}" if len(self.sizes) > 2 else output
        return f"{dashed(self.sizes)}, {units}, {loss.replace('_', '-')}, m = {self.m}"

    def flaw(self) -> str | None:
        Theta = {
            l: sympy.symarray(f"Theta{l}", (outputs, inputs + 1), real=True)
            for l, (inputs, outputs) in enumerate(pairwise(self.sizes), start=1)
        }
        X = sympy.symarray("x", (self.m, self.sizes[0]), real=True)
        Y = sympy.symarray("y", (self.m, self.sizes[-1]), real=True)
        if "softmax" in self.variant:
            Y[:, 0] = sympy.S.One - Y[:, 1:].sum(axis=1)
        lam = sympy.Symbol("lambda", real=True)

        # The theorem "softplus" shows this equal to the shipped one, whose |z| needs cases.
        code = code_on_symbols(softplus=np.frompyfunc(lambda z: sympy.log(1 + sympy.exp(z)), 1, 1))
        J, grad = code.cost_and_gradient(Theta, X, Y, lam, code.UNITS[self.variant])
        E3 = stated_cost(list(Theta.values()), X, Y, lam, self.variant)

        variables = Variables()
        if not variables.cancels(J - E3):
            return "the cost minus E3 does not simplify to 0"
        for l in reversed(Theta):
            if grad[l].shape != Theta[l].shape:
                return f"the gradient of Theta{l} has shape {grad[l].shape}, not {Theta[l].shape}"
            for (i, j), weight in np.ndenumerate(Theta[l]):
                if not variables.cancels(grad[l][i, j] - E3.diff(weight)):
                    return f"grad[{l}][{i}, {j}] minus the derivative of E3 does not simplify to 0"
        return None
