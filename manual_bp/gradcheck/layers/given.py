"""What `check_layer` was given: which kind of layer it is, and the state to put back."""

import sys
from collections.abc import Iterator
from typing import Any

from manual_bp.gradcheck import tree
from manual_bp.gradcheck.arrays import is_complex, is_instance, is_tensor
from manual_bp.gradcheck.layers.adapter import Adapter, Arguments, Values, floats, signature
from manual_bp.gradcheck.layers.draws import Draws
from manual_bp.gradcheck.layers.frameworks import JaxLayer, TorchLayer
from manual_bp.gradcheck.layers.objects import LayerObject
from manual_bp.gradcheck.layers.pairs import FunctionPair, call_forward
from manual_bp.gradcheck.layers.signatures import call_forms
from manual_bp.gradcheck.layers.snapshot import Snapshot


class GivenLayer:
    def __init__(self, layer: Any, inputs: tuple[Any, ...], keywords: Values) -> None:
        self.layer, self.inputs, self.keywords = layer, inputs, keywords
        self.start = self.snapshot([f"inputs[{i}]" for i in range(len(inputs))])
        self.draws = Draws(self.start.objects.values())

    def snapshot(self, names: list[str]) -> Snapshot:
        """All that the layer can reach, with these names for its inputs."""
        inputs = dict(zip(names, self.inputs, strict=True))
        return Snapshot({**inputs, **self.keywords, "self": self.layer}, through_code=True)

    def restore(self) -> None:
        self.start.restore()
        self.draws.rewind()

    def readings(self) -> Iterator[Adapter]:
        """Each way to read the layer. Where there are several, one that is right will do."""
        layer, torch = self.layer, sys.modules.get("torch")
        if torch and isinstance(layer, type) and issubclass(layer, torch.autograd.Function):
            yield TorchLayer(layer, self.inputs, self.keywords)
        elif isinstance(layer, tuple | list) and len(layer) == 2 and all(map(callable, layer)):
            yield from self._handwritten(*layer)
        elif hasattr(layer, "forward") and hasattr(layer, "backward"):
            yield from self._handwritten(layer.forward, layer.backward)
        elif callable(layer) and self._is_for_torch():
            yield TorchLayer(layer, self.inputs, self.keywords)
        elif callable(layer) and self._is_for_jax():
            yield JaxLayer(layer, self.inputs, self.keywords)
        else:
            raise ValueError(
                "layer must be a pair (forward, backward), an object with those two methods, or a "
                f"PyTorch or JAX function given its own arrays, but it is {tree.brief(layer)}."
            )

    def _is_for_torch(self) -> bool:
        leaves = (leaf for _, leaf in tree.leaves(self.inputs, ""))
        return is_instance(self.layer, "torch.nn", "Module") or any(map(is_tensor, leaves))

    def _is_for_jax(self) -> bool:
        jax = sys.modules.get("jax")
        return jax is not None and (
            isinstance(self.layer, jax.custom_vjp | jax.custom_jvp | jax.stages.Wrapped)
            or any(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(self.inputs))
        )

    def _handwritten(self, forward: Any, backward: Any) -> Iterator[Adapter]:
        arguments = Arguments(forward, self.inputs, self.keywords)
        result = self._first_result(forward, arguments)
        forms, errors = list(dict.fromkeys(call_forms(backward, arguments, result))), []
        if not forms:
            raise ValueError(
                f"backward{signature(backward)} must take (upstream, cache) if forward returns "
                f"(out, cache), and otherwise (upstream, {', '.join(arguments.names)}). "
                f"forward returned {tree.brief(result)}."
            )
        for form in forms:
            self.restore()
            try:
                if isinstance(self.layer, tuple | list):
                    adapter = FunctionPair((forward, backward), arguments, form)
                else:
                    adapter = LayerObject(self.layer, arguments, form, self.draws)
            except Exception as error:  # a misreading, unless every form fails
                errors.append(error)
                continue
            yield adapter
            if any(map(is_complex, [*adapter.variables.values(), *floats(form.split(result)[0])])):
                adapter.conjugates = True
                adapter.notes.append("Complex gradients were read as JAX's, not as PyTorch's.")
                yield adapter
        if len(errors) == len(forms):
            raise errors[-1]

    def _first_result(self, forward: Any, arguments: Arguments) -> Any:
        try:
            signature(forward).bind(*self.inputs, **self.keywords)
        except TypeError as error:
            cure = " Pass an instance, not its class." if isinstance(self.layer, type) else ""
            problem = f"forward{signature(forward)} cannot take these inputs: {error}."
            raise ValueError(problem + cure) from None
        result = call_forward(forward, arguments.with_values(arguments.copies()), self.keywords)
        if result is None:
            raise ValueError("forward returned None; it must return its outputs.")
        return result
