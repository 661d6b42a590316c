"""One network with its examples: the unit that is checked."""

from typing import NamedTuple

import numpy as np

from manual_bp.core.network import Network
from manual_bp.primitives import Array


class Case(NamedTuple):
    net: Network
    X: Array
    Y: Array
    lam: float = 0.0

    def for_oracles(self) -> tuple[list[Array], Array, Array, float, tuple[str, str, str]]:
        """The same numbers in float64, as the arguments that every oracle takes."""
        X, Y, *thetas = (np.asarray(a, np.float64) for a in (self.X, self.Y, *self.net.thetas))
        return thetas, X, Y, self.lam, self.net.variant

    def replay(self) -> str:
        """A program that rebuilds this case to the last bit, with no seed to go out of date."""

        def literal(array: Array) -> str:
            return f"np.array({array.tolist()}, dtype=np.{array.dtype})"

        thetas = "".join(f"    {literal(theta)},\n" for theta in self.net.thetas)
        return (
            "import numpy as np\nimport manual_bp as mb\n\n"
            f"thetas = [\n{thetas}]\n"
            f"net = mb.Network(thetas, {', '.join(map(repr, self.net.variant))})\n"
            f"X = {literal(self.X)}\nY = {literal(self.Y)}\nlam = {self.lam!r}\n"
            "print(mb.trace(net, X, Y, lam))"
        )
