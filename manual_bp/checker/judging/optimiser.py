"""Finding the optimiser in a backward pass, so that a replay can leave it out.

Backprop is linear in δ. Clipping, Adam and their kin are not, but from rest each gives a function
of one gradient that keeps the sign of every entry. That function is replaced by its argument.
"""

import operator
from collections.abc import Iterator
from functools import partial

import numpy as np

from manual_bp.gradcheck import PRODUCTS, Call, Node, Replay, Site, ancestors, in_order

_SMALL, _LARGE = 1e-3, 1e2  # gradients on either side of any usual limit
_LINEAR = {"add", "sub", "neg", "sum", "mean", "list", "part", "change"}


class Optimiser:
    """`backward` are the nodes from the errors to the changes. `given` are the others that the
    forward pass computes or reads, and `stateful` those made from the `state` of earlier steps.
    """

    def __init__(
        self, backward: set[Node], given: set[Node], state: set[Node], stateful: set[Node]
    ) -> None:
        self.backward, self.given, self.state, self.stateful = backward, given, state, stateful
        self.calls: dict[Node, Call] = {}
        self.clipped: set[Node] = set()
        self.rescaled: set[Node] = set()  # each block may then have a factor of its own
        self._source: dict[Node, Node] = {}  # the latest value of which a node alone is a function
        self._gains: dict[Site, float] = {}
        for node in in_order(backward):
            flows = [parent for parent in node.parents if parent in backward]
            if flows and self.given.isdisjoint(node.parents):
                self._find_source(node, flows)
            if flows and not _is_linear(node, flows):
                self._take_out(node, flows)

    def _find_source(self, node: Node, flows: list[Node]) -> None:
        first, *others = (list(self._chain(flow)) for flow in flows)
        if common := [n for n in first if all(n in other for other in others)]:
            self._source[node] = common[0]

    def _chain(self, node: Node | None) -> Iterator[Node]:
        while node:
            yield node
            node = self._source.get(node)

    def _take_out(self, node: Node, flows: list[Node]) -> None:
        source = self._source.get(node)
        if source and source.is_real and source.shape == node.shape:
            if node.site not in self._gains:
                self._gains[node.site] = self._gain(node, source)
            if gain := self._gains[node.site]:
                self.calls[node] = partial(operator.mul, np.sign(gain)), (source,)
                (self.clipped if np.isclose(abs(gain), 1) else self.rescaled).add(node)
                return
        # What is left is a division by a norm that several gradients share.
        if node.kind == "truediv" and node.arguments[1] is flows[-1]:
            self.calls[node] = operator.truediv, (node.arguments[0], np.ones(flows[-1].shape)[()])
            self.rescaled.add(node)

    def _gain(self, node: Node, source: Node) -> float:
        """Output over input for small inputs. It is 0 for a linear function, or one that shrinks
        as its input grows, or that treats signs unevenly."""

        def parents(n: Node) -> list[Node]:
            return n.parents if n is not source and n not in self.state else []

        inner = ancestors([node], parents) & (self.backward | self.stateful)
        replay, at_rest = Replay(inner - self.state), {n: 0 * n.value for n in self.state}
        sizes = np.array([_SMALL, -_SMALL, _LARGE, -_LARGE])
        try:
            inputs = [size + 0.0 * source.value for size in sizes]
            outputs = [np.ravel(replay.run(at_rest | {source: x})[node]) for x in inputs]
        except (ArithmeticError, ValueError, TypeError):
            return 0
        gains = np.array(outputs, float) / sizes[:, None]
        keeps_signs = bool((gains > 0).all() or (gains < 0).all())
        grows = (abs(gains[2:]) * _LARGE > 0.99 * abs(gains[:2]) * _SMALL).all()
        is_linear = np.allclose(gains, gains[0], atol=0)
        return float(gains[0, 0]) if keeps_signs and grows and not is_linear else 0


def _is_linear(node: Node, flows: list[Node]) -> bool:
    if node.kind in PRODUCTS or node.kind == "truediv":
        return len(flows) == 1 and (node.kind != "truediv" or node.arguments[0] is flows[0])
    return node.kind in _LINEAR or node.is_move or not node.is_real
