"""One way to call every kind of layer."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from manual_bp.gradcheck import tree
from manual_bp.gradcheck.arrays import bits, like, to_numbers

Values = dict[str, Any]  # numbers or arrays, by the names that the report shows


@dataclass(frozen=True)
class ForwardPass:
    outputs: list[Any]  # those that hold floats
    backward: Callable[[list[Any]], Values]  # from an upstream gradient for each of them
    # As the layer got them, if it must not change them.
    inputs: Values = field(default_factory=dict)
    cache: Callable[[], dict[str, Any]] | None = None  # what it left for backward, if that is seen

    def ones(self) -> list[Any]:
        return [duplicate(output, 0, 1) for output in self.outputs]


class Adapter(ABC):
    def __init__(self, arguments: "Arguments") -> None:
        self.arguments = arguments
        self.variables: Values = {}  # the inputs and parameters whose gradients are checked
        self.parameters: set[str] = set()  # those that are the layer's own,
        self.updated: set[str] = set()  # and of these, those whose "gradient" is backward's update
        self.doubts: dict[str, str] = {}  # why a variable's wrong gradient might be no mistake
        self.notes: list[str] = []
        self.conjugates = False  # whether complex gradients are JAX's, the conjugates of PyTorch's
        self.is_stateless = True  # whether backward should outlast another call of forward

    @abstractmethod
    def forward(self, values: Values) -> ForwardPass:
        """Run the layer with these values for its variables."""

    def outputs(self, values: Values) -> list[Any]:
        """The same, when no backward pass will follow."""
        return self.forward(values).outputs

    def prepare(self) -> None:  # noqa: B027
        """Bring the layer to the state from which every call is to start."""

    def resets(self) -> dict[str, Callable[[], Any]]:
        """The layer's own methods for forgetting a step, by name."""
        return {}


class Arguments:
    """The inputs of a layer, under the names of its parameters."""

    def __init__(self, function: Any, inputs: tuple[Any, ...], keywords: Values) -> None:
        self.inputs, self.keywords = inputs, keywords
        parameters = signature(function).parameters.values()
        names = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
        self.names = [names[i] if i < len(names) else f"inputs[{i}]" for i in range(len(inputs))]
        self.leaves = [dict(tree.leaves(*pair)) for pair in zip(inputs, self.names, strict=True)]

    def copies(self) -> Values:
        """Each input that holds only floats, in memory of its own."""
        pure = (leaves for leaves in self.leaves if all(map(floats, leaves.values())))
        return {
            name: leaf if isinstance(leaf, float) else duplicate(leaf)
            for leaves in pure
            for name, leaf in leaves.items()
        }

    def with_values(self, values: Values) -> list[Any]:
        """The inputs with some leaves replaced. An input with none of them is the user's own."""
        return [
            tree.rebuild(given, (values.get(name, leaf) for name, leaf in leaves.items()))
            if leaves.keys() & values.keys()
            else given
            for given, leaves in zip(self.inputs, self.leaves, strict=True)
        ]


def signature(function: Any) -> inspect.Signature:
    try:
        return inspect.signature(function)
    except (TypeError, ValueError):  # compiled functions may have none
        return inspect.signature(lambda *inputs: None)


def floats(outputs: Any) -> list[Any]:
    """Those of a layer's outputs that can have an upstream gradient."""
    if isinstance(outputs, tuple | list):  # of scalars too, which `leaves` takes for one array
        return [leaf for output in outputs for leaf in floats(output)]
    if tree.is_branch(outputs):
        return floats(list(outputs.values()))
    return [outputs] if bits(outputs) else []


def duplicate(value: Any, factor: float = 1, shift: float = 0) -> Any:
    """factor × value + shift, in the same type and new memory."""
    array = to_numbers(value, "An input")
    return like(value, np.asarray((factor * array if factor else np.zeros_like(array)) + shift))
