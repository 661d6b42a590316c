"""A layer that is a pair of functions."""

from collections.abc import Iterator, Mapping
from typing import Any

from manual_bp.gradcheck import tree
from manual_bp.gradcheck.arrays import bits, is_array, to_numbers
from manual_bp.gradcheck.layers.adapter import Adapter, Arguments, ForwardPass, Values, floats
from manual_bp.gradcheck.layers.signatures import CACHE, CallForm, gradient_keys, holds_floats
from manual_bp.gradcheck.layers.snapshot import Place

_OUTPUT = "output", "outputs", "out"  # where a method that returns nothing leaves its result


class FunctionPair(Adapter):
    """Creating one runs both passes, to see which inputs get a gradient."""

    def __init__(self, passes: tuple[Any, Any], arguments: Arguments, form: CallForm) -> None:
        super().__init__(arguments)
        self.passes, self.form = passes, form
        self.is_stateless = any(slot == CACHE or isinstance(slot, int) for slot in form.slots)
        self.places: dict[int, Place] = {}  # of the inputs' gradients
        self.roots: dict[str, Any] = {}  # where those places start
        self.unchecked: list[str] = []
        self._explore()
        self._choose_inputs()
        if not form.takes_upstream:
            self.notes.append("backward was checked as a loss's, with no upstream gradient.")
        if form.cached and CACHE not in form.slots:
            self.notes.append("The last thing that forward returns was given no upstream gradient.")
        if self.unchecked:
            names = ", ".join(self.unchecked)
            self.notes.append(f"Not checked, as backward gives no gradient for them: {names}.")

    def forward(self, values: Values) -> ForwardPass:
        inputs = self.arguments.with_values(values)
        outputs, cache = self.form.split(
            call_forward(self.passes[0], inputs, self.arguments.keywords)
        )

        def backward(upstream: list[Any]) -> Values:
            packed = _with_floats(outputs, iter(upstream))
            given = self.form.arguments(packed, cache, inputs)
            self.roots["returned"] = self.passes[1](*given, **self.form.keywords)
            gradients = self._gradients()
            if self.form.takes_upstream:
                return gradients
            factor = to_numbers(upstream[0], "upstream").item()  # a loss's is taken to be 1
            return {k: factor * to_numbers(g, k) for k, g in gradients.items() if g is not None}

        given = {name: value for name, value in values.items() if name not in self.parameters}
        return ForwardPass(floats(outputs), backward, given, lambda: self._cache(cache))

    def _explore(self) -> None:
        run = self.forward(self.arguments.copies())
        run.backward(run.ones())
        self._find_input_gradients(is_object=False)

    def _find_input_gradients(self, is_object: bool) -> None:
        keys = gradient_keys(self.roots["returned"], self.arguments, is_object)
        self.places = {i: Place(("returned", *way)) for i, way in keys.items()}

    def _choose_inputs(self) -> None:
        """Those that got a gradient, and arrays that got None in the place of one."""
        gradients, inputs = self._input_gradients(), {}
        for leaves in self.arguments.leaves:
            for key, leaf in leaves.items():
                is_setting = not is_array(leaf) and gradients.get(key) is None
                if not holds_floats(leaf) or is_setting:
                    continue
                if key in gradients:
                    inputs[key] = leaf
                elif all(map(holds_floats, leaves.values())):  # not among other settings
                    self.unchecked.append(key)
        omitted = [key for key in inputs if gradients[key] is None]
        if len(omitted) < len(inputs) or self.variables:  # a stub gets no benefit of the doubt
            doubt = "If it is meant to have no gradient, pass it by keyword."
            self.doubts |= dict.fromkeys(omitted, doubt)
        self.variables = inputs | self.variables

    def _input_gradients(self) -> Values:
        gradients: Values = {}
        for i, place in self.places.items():
            leaves = self.arguments.leaves[i]
            kept = {key: leaf for key, leaf in leaves.items() if holds_floats(leaf)}
            marks = (... if key in kept else None for key in leaves)
            form = tree.rebuild(self.arguments.inputs[i], marks)
            found = tree.counterparts(form, place.get(self.roots), self.arguments.names[i])
            gradients |= zip(kept, found, strict=True)
        return gradients

    def _gradients(self) -> Values:
        return self._input_gradients()

    def _cache(self, returned: Any) -> dict[str, Any]:
        return {"cache": returned}


def call_forward(forward: Any, inputs: list[Any], keywords: Values) -> Any:
    result = forward(*inputs, **keywords)
    if result is not None:
        return result
    stored = (getattr(getattr(forward, "__self__", None), name, None) for name in _OUTPUT)
    return next((value for value in stored if value is not None), None)


def _with_floats(outputs: Any, replacements: Iterator[Any]) -> Any:
    """Something in the form of the outputs, with None for those that hold no floats."""
    if isinstance(outputs, Mapping):
        return {key: _with_floats(output, replacements) for key, output in outputs.items()}
    if not isinstance(outputs, tuple | list):
        return next(replacements) if bits(outputs) else None
    parts = [_with_floats(output, replacements) for output in outputs]
    return type(outputs)(*parts) if hasattr(outputs, "_fields") else type(outputs)(parts)
