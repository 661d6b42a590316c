"""An example's derivatives found without backprop: by JAX, and by finite differences."""

from importlib.util import find_spec
from typing import NamedTuple

from manual_bp.lesson.example import Example
from manual_bp.primitives import Array
from manual_bp_reference import differences, forward

_STEP = 1e-4  # the course's
_NEAR_KINK = 100 * _STEP  # a nudged weight moves z by the step times its input


class LayerCheck(NamedTuple):
    """One layer's gradient: its largest entry each way, and how far the whole is from JAX's."""

    l: int
    entry: tuple[int, int]
    values: dict[str, float]
    relative_difference: float | None


class OtherWays:
    def __init__(self, example: Example) -> None:
        self.example, self.has_jax = example, find_spec("jax") is not None
        if self.has_jax:
            from manual_bp_reference.autodiff import differentiate

            problem, variant = (example.net.thetas, example.X, example.Y), example.net.variant
            self._jax = differentiate(*problem, example.lam, variant)
            self._unpenalised = differentiate(*problem, 0, variant) if example.lam else self._jax

    @property
    def at_kink(self) -> bool:
        """Whether a finite difference may straddle a ReLU's corner."""
        hidden = (self.example.trace.z[l] for l in range(2, self.example.L))
        return self.example.net.hidden == "relu" and any(abs(z).min() < _NEAR_KINK for z in hidden)

    def values(self, kind: str, l: int, entry: tuple[int, ...] | None) -> dict[str, float]:
        """What each way gives for one entry of a trace. None gives a z or an a."""
        found = {}
        if entry is not None and kind in ("cost", "delta", "Delta", "grad"):
            if self.has_jax:
                found["JAX"] = self._by_jax(kind, l, entry)
            if kind != "cost":
                found["Differences"] = self._by_differences(kind, l, *entry)
        return found

    def layer_checks(self) -> list[LayerCheck]:
        checks = []
        for l, grad in self.example.trace.grad.items():
            i, j = divmod(int(abs(grad).argmax()), grad.shape[1])
            values = {"By hand": grad[i, j], **self.values("grad", l, (i, j))}
            apart = None
            if self.has_jax:
                apart = differences.relative_difference(grad, self._jax.grads[l - 1])
            checks.append(LayerCheck(l, (i + 1, j), values, apart))
        return checks

    def _by_jax(self, kind: str, l: int, entry: tuple[int, ...]) -> float:
        if kind == "delta":
            return self._jax.deltas[l - 2][entry]
        if kind == "Delta":
            return self.example.m * self._unpenalised.grads[l - 1][entry]
        return self._jax.cost if kind == "cost" else self._jax.grads[l - 1][entry]

    def _by_differences(self, kind: str, l: int, i: int, j: int) -> float:
        if kind == "delta":  # of example i; a bias moves its unit's z
            return self._central(l - 1, j, 0, lam=0, rows=slice(i, i + 1))
        if kind == "Delta":
            return self.example.m * self._central(l, i, j, lam=0)
        return self._central(l, i, j, self.example.lam)

    def _central(self, l: int, i: int, j: int, lam: float, rows: slice = slice(None)) -> float:
        net, X, Y = self.example.net, self.example.X[rows], self.example.Y[rows]
        thetas = [theta.copy() for theta in net.thetas]

        def cost(weight: Array) -> float:
            thetas[l - 1][i, j] = weight[0]
            return forward.cost(thetas, X, Y, lam, net.variant)

        return differences.central(cost, net.Theta[l][i, [j]], step=_STEP)[0]
