"""Misprints that circulate in course notes, each put to the test on one exact example."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import sympy
from sympy import Expr, ImmutableMatrix, Rational, exp, log

from manual_bp.proofs.symbolic import ACTIVATIONS, stated_cost, stated_loss

_COURSE = ("sigmoid", "sigmoid", "cross_entropy")


class Disagreement(NamedTuple):
    """Values are exact numbers, or shapes. `setting` and `quantity` are LaTeX."""

    setting: list[str]
    quantity: str
    truth: Any  # from the definitions, E1 to E3
    printed: Any  # from the misprint
    corrected: Any  # from the right formula


@dataclass(frozen=True)
class Refutation:
    """It passes if the misprint misses the truth and its correction does not."""

    name: str
    equation: str
    title: str
    printed: str
    corrected: str
    why: str
    example: Callable[[], Disagreement]
    part: ClassVar = "misprints"

    @cached_property
    def counterexample(self) -> Disagreement:
        return self.example()

    def flaw(self) -> str | None:
        _, _, truth, printed, corrected = self.counterexample
        if not all(isinstance(v, tuple) or v.is_Rational for v in (truth, printed, corrected)):
            return "the example's values are not all fractions or shapes"  # so == is decisive
        if corrected != truth:
            return f"the correction gives {corrected}, but the truth is {truth}"
        return f"the misprint gives {printed} too" if printed == truth else None


class _Example:
    """A sigmoid network and one example. Its derivatives come from E3, not from backprop."""

    def __init__(self, thetas: list[list[list[int]]], x: list[int], y: list[int]) -> None:
        self.Theta = {l: ImmutableMatrix(theta) for l, theta in enumerate(thetas, start=1)}
        self.x, self.y = ImmutableMatrix(x), ImmutableMatrix(y)
        self.a = {1: self.x}
        for l, theta in self.Theta.items():
            z = theta * ImmutableMatrix([1, *self.a[l]])
            self.a[l + 1] = ImmutableMatrix(ACTIVATIONS["sigmoid"](z))

    @property
    def setting(self) -> list[str]:
        matrices = {rf"\Theta^{{({l})}}": theta for l, theta in self.Theta.items()}
        vectors = {"x": self.x, "y": self.y}
        return [
            f"{name} = {sympy.latex(m if len(m) > 1 else m[0], mat_str='pmatrix', mat_delim='')}"
            for name, m in (matrices | vectors).items()
        ]

    def Delta(self, l: int) -> ImmutableMatrix:
        thetas = {n: theta.tolist() for n, theta in self.Theta.items()}
        unknown = ImmutableMatrix(sympy.symarray("w", self.Theta[l].shape))
        thetas[l] = unknown.tolist()
        loss = stated_loss(list(thetas.values()), self.x, self.y, _COURSE)
        return unknown.applyfunc(loss.diff).subs(zip(unknown, self.Theta[l], strict=True))

    def delta(self, l: int) -> ImmutableMatrix:
        return self.Delta(l - 1)[:, 0]  # to move a unit's bias is to move its z

    def cost(self, lam: int) -> Expr:
        thetas = [theta.tolist() for theta in self.Theta.values()]
        return stated_cost(thetas, [self.x], [self.y], sympy.Integer(lam), _COURSE)


# The weights make every z zero, so that every value is a simple fraction.
def _chain() -> _Example:
    return _Example([[[0, 2]], [[-1, 2]], [[-1, 2]]], [0], [1])


def _square() -> _Example:
    return _Example([[[-3, 1, 1], [0, 2, -1]]], [1, 2], [1, 0])


def _wide() -> _Example:
    return _Example([[[-1, 1], [-2, 2], [-3, 3]], [[-2, 1, 1, 2]]], [1], [1])


def _slope(a: Expr) -> Expr:
    return a * (1 - a)


def _sigmoid_sign() -> Disagreement:
    z = sympy.Symbol("z")
    (g,) = ACTIVATIONS["sigmoid"]([z])
    slopes = g.diff(z), 1 / (1 - exp(z)) ** 2, exp(-z) / (1 + exp(-z)) ** 2
    return Disagreement([r"z = \log 2"], "g'(z)", *(s.subs(z, log(2)) for s in slopes))


def _swapped_indices() -> Disagreement:
    net, i, j = _square(), 0, 1
    delta, a = net.delta(2), net.a[1]
    values = net.Delta(1)[i, j + 1], delta[j] * a[i], delta[i] * a[j]
    return Disagreement(net.setting, r"\Delta^{(1)}_{12}", *values)


def _slope_twice() -> Disagreement:
    net = _chain()
    by_a, slope = net.delta(4)[0] * net.Theta[3][0, 1], _slope(net.a[3][0])
    values = net.delta(3)[0], by_a * slope * slope, by_a * slope
    return Disagreement(net.setting, r"\delta^{(3)}", *values)


def _whole_theta() -> Disagreement:
    net = _wide()
    whole, tilde = (theta.T * net.delta(3) for theta in (net.Theta[2], net.Theta[2][:, 1:]))
    shapes = net.delta(2).shape, whole.shape, tilde.shape
    return Disagreement(net.setting, r"\text{the shape of } \delta^{(2)}", *shapes)


def _input_delta() -> Disagreement:
    net, x = _chain(), sympy.Symbol("x")
    loss = stated_loss([theta.tolist() for theta in net.Theta.values()], [x], net.y, _COURSE)
    (g,) = ACTIVATIONS["sigmoid"]([x])
    sent_back = net.Theta[1][0, 1] * net.delta(2)[0]
    values = (v.subs(x, net.x[0]) for v in (loss.diff(x), sent_back * g.diff(x), sent_back))
    return Disagreement(net.setting, r"\frac{\partial C}{\partial x}", *values)


def _no_bias_column() -> Disagreement:
    net = _wide()
    s_1, s_2 = len(net.a[1]), len(net.a[2])
    shapes = net.Delta(1).shape, (s_2, s_1), (s_2, s_1 + 1)
    return Disagreement(net.setting, r"\text{the shape of } \Delta^{(1)}", *shapes)


def _penalty_bound() -> Disagreement:
    net = _Example([[[-1, 1], [-2, 2], [-3, 3]]], [1], [1, 0, 0])
    s_1, s_2 = len(net.a[1]), len(net.a[2])
    sums = (Rational(1, 2) * sum(w**2 for w in net.Theta[1][:rows, 1:]) for rows in (s_1 + 1, s_2))
    setting = [*net.setting, r"\lambda = 1"]
    return Disagreement(setting, r"\text{the penalty}", net.cost(1) - net.cost(0), *sums)


def _missing_index() -> Disagreement:
    net = _square()
    h, y = net.a[2], net.y
    second_terms = [(1 - y_k) * h.applyfunc(lambda h_k: log(1 - h_k)) for y_k in y]
    printed = sum(second_terms[1:], second_terms[0])
    corrected = ImmutableMatrix([sum((1 - y[k]) * log(1 - h[k]) for k in range(len(y)))])
    shapes = ImmutableMatrix([net.cost(0)]).shape, printed.shape, corrected.shape
    return Disagreement(net.setting, r"\text{the shape of } J", *shapes)


def _one_for_all() -> Disagreement:
    net = _wide()
    z = net.Theta[1] * ImmutableMatrix([1, *net.x])
    shapes = net.a[2].shape, z[:1, :].shape, z.shape
    return Disagreement(net.setting, r"\text{the shape of } \Theta^{(1)} [1; a^{(1)}]", *shapes)


def refutations() -> list[Refutation]:
    return [
        Refutation(
            "misprint-vector", "E1", "One unit's z stands where the whole vector belongs",
            r"z_1^{(2)} = \Theta^{(1)} a^{(1)}", r"z^{(2)} = \Theta^{(1)} [1; a^{(1)}]",
            "The product has an entry for every unit of the layer.",
            _one_for_all,
        ),
        Refutation(
            "misprint-shape", "E1", "Θ is given no column for the bias",
            r"\Theta^{(l)} \text{ is } s_{l+1} \times s_l",
            r"\Theta^{(l)} \text{ is } s_{l+1} \times (s_l + 1)",
            "A gradient has the shape of its matrix, and the biases have gradients too.",
            _no_bias_column,
        ),
        Refutation(
            "misprint-index", "E3", "The second logarithm has lost its index k",
            r"\sum_k (1 - y_k) \log(1 - h)", r"\sum_k (1 - y_k) \log(1 - h_k)",
            "Without its index, $h$ is the vector of all $K$ outputs, and the cost is no longer "
            "one number. Nor is $K$ the number of a layer, as some notes say: that is $L$.",
            _missing_index,
        ),
        Refutation(
            "misprint-penalty", "E3", "The penalty's sum has its + 1 outside the subscript",
            r"\sum_{k=1}^{s_l + 1} \sum_{p=1}^{s_l} \Theta_{kp}^2",
            r"\sum_{k=1}^{s_{l+1}} \sum_{p=1}^{s_l} \Theta_{kp}^2",
            "The rows belong to the next layer, which may have any number of units.",
            _penalty_bound,
        ),
        Refutation(
            "misprint-sigmoid", "E4", "The sigmoid and its slope have the wrong signs",
            r"g'(z) = \frac{1}{(1 - e^{z})^2}", r"g'(z) = \frac{e^{-z}}{(1 + e^{-z})^2}",
            "It comes with $g(z) = 1 / (1 - e^z)$, which is no sigmoid: it has no value at 0.",
            _sigmoid_sign,
        ),
        Refutation(
            "misprint-twice", "E6", "The chain rule counts g′ twice",
            r"\delta^{(3)} = \delta^{(4)} \frac{\partial z^{(4)}}{\partial z^{(3)}}"
            r"\frac{\partial a^{(3)}}{\partial z^{(3)}}",
            r"\delta^{(3)} = \delta^{(4)} \frac{\partial z^{(4)}}{\partial a^{(3)}}"
            r"\frac{\partial a^{(3)}}{\partial z^{(3)}}",
            "The way from one $z$ to the next already passes through $g$.",
            _slope_twice,
        ),
        Refutation(
            "misprint-bias", "E6", "δ goes back through the whole Θ, bias column included",
            r"\delta^{(l)} = \delta^{(l+1)} \cdot \Theta^{(l)} \cdot g'",
            r"\delta^{(l)} = (\tilde{\Theta}^{(l)})^{\top} \delta^{(l+1)} \odot g'",
            "Column 0 would hand blame to the bias unit, which has no $z$ to change.",
            _whole_theta,
        ),
        Refutation(
            "misprint-input", "E6", "The input layer is given a δ",
            r"\text{E6 for } 1 \le l \le L - 1", r"\text{E6 for } 2 \le l \le L - 1",
            "Layers start at 1, and nothing squashes the inputs. If $x$ stands in for their $z$, "
            "E6 multiplies the slope by a $g'$ that is not there.",
            _input_delta,
        ),
        Refutation(
            "misprint-swapped", "E7", "The indices of δ and a have changed places",
            r"\Delta_{ij} = \delta_j a_i", r"\Delta_{ij} = \delta_i a_j",
            "Row $i$ is the unit where the weight arrives, and column $j$ is where it starts.",
            _swapped_indices,
        ),
    ]  # fmt: skip
