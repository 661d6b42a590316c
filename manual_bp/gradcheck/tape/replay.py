"""Running part of a tape again, in float64, with some of its values changed."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from manual_bp.gradcheck.fitting import Estimate, slope
from manual_bp.gradcheck.tape.graph import Node, ancestors, in_order

Values = dict[Node, Any]
Call = tuple[Callable[..., Any], tuple[Any, ...]]
Measure = Callable[[Values], Any]  # a number, or an array of them, from the values of a replay


class Replay:
    """The `nodes` are computed again. Whatever else they read keeps its recorded value.

    So random draws and branches stay as they fell. `changed` gives some nodes another call.
    """

    def __init__(self, nodes: Iterable[Node], changed: Mapping[Node, Call] | None = None) -> None:
        self.nodes = in_order(node for node in nodes if node.function)
        self.calls: dict[Node, Call] = {node: _in_float64(node) for node in self.nodes}
        self.calls |= {node: call for node, call in (changed or {}).items() if node in self.calls}
        read = {parent for node in self.nodes for parent in node.parents}
        self.fixed = {node: _float64(node.value) for node in read - self.calls.keys()}

    def parents(self, node: Node) -> list[Node]:
        arguments = self.calls[node][1] if node in self.calls else ()
        if arguments is node.arguments:
            return node.parents
        return [argument for argument in arguments if type(argument) is Node]

    def ancestors(self, nodes: Iterable[Node]) -> set[Node]:
        return ancestors(nodes, self.parents)

    def run(self, given: Values) -> Values:
        """Every value, with the `given` ones in place of the recorded ones."""
        return self._run([node for node in self.nodes if node not in given], self.fixed | given)

    def needed(self, outputs: Iterable[Node]) -> list[Node]:
        """The calls that these depend on, in order."""
        return in_order(self.ancestors(outputs) & self.calls.keys())

    def slope(
        self, point: Values, direction: Values, measure: Measure, needed: list[Node]
    ) -> Estimate:
        """The slope of `measure` along `direction`. It reads only the `needed` nodes, in order."""
        moved, affected = set(direction), []
        for node in needed:
            if node not in moved and not moved.isdisjoint(self.parents(node)):
                moved.add(node)
                affected.append(node)
        values = dict(point)

        def along(t: float) -> Any:
            if not t:
                return measure(point)
            for node, change in direction.items():
                values[node] = point[node] + t * change
            try:
                return measure(self._run(affected, values))
            except (ArithmeticError, ValueError):
                return measure(point) * np.nan

        return slope(along)

    def _run(self, nodes: list[Node], values: Values) -> Values:
        calls = self.calls
        for node in nodes:
            function, arguments = calls[node]
            values[node] = function(*[values[a] if type(a) is Node else a for a in arguments])
        return values


def _in_float64(node: Node) -> Call:
    """Its call, with no rounding: that would make every slope zero, or noise."""
    assert node.function
    if node.is_real and node.kind in ("round", "float32", "float16") and node.is_move:
        return _float64, node.arguments[:1]
    if not any(map(_is_short, node.arguments)):
        return node.function, node.arguments
    return node.function, tuple(np.float64 if _is_short(a) else a for a in node.arguments)


def _is_short(argument: Any) -> bool:
    named = isinstance(argument, type | str | np.dtype)
    return named and argument in (np.float32, np.float16, "float32", "float16")


def _float64(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.floating) and value.dtype.kind == "f":
        return value.astype(np.float64, copy=False)
    return value
