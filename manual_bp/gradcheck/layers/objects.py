"""A layer that is an object with `forward` and `backward`, and may hold its own parameters."""

import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from manual_bp.gradcheck.arrays import bits, is_array, to_numbers
from manual_bp.gradcheck.layers.adapter import (
    Arguments,
    ForwardPass,
    Values,
    duplicate,
    signature,
)
from manual_bp.gradcheck.layers.draws import Draws
from manual_bp.gradcheck.layers.pairs import FunctionPair
from manual_bp.gradcheck.layers.parameters import Parameter, Places, find_parameters, name, stems
from manual_bp.gradcheck.layers.signatures import CallForm
from manual_bp.gradcheck.layers.snapshot import Place, Snapshot, is_same

_RESET = re.compile(r"(zero|flush|clear|reset)(_?(grad|cache|state|hidden)\w*)?", re.IGNORECASE)
_TRAINABLE = re.compile(
    r"(?<![a-z])([wb]|weights?|bias(es)?|kernel|theta|gamma|beta|params)(?![a-z])", re.IGNORECASE
)
_NOT_FOUND = (
    "No gradient for it was found. If it is meant to have none, check the pair "
    "(layer.forward, layer.backward), which leaves parameters out."
)
_NUDGE = 1.0625, 0.03125  # a factor and a shift that show in 16 bits, and move a zero


class LayerObject(FunctionPair):
    """Its parameters are the floats that forward leaves alone, and that backward stores a
    gradient for or updates."""

    def __init__(self, owner: Any, arguments: Arguments, form: CallForm, draws: Draws) -> None:
        self.owner, self.draws = owner, draws
        self.own: dict[str, Parameter] = {}
        self.cached: list[Place] = []
        super().__init__((owner.forward, owner.backward), arguments, form)
        self.is_stateless = False

    def forward(self, values: Values) -> ForwardPass:
        self.loaded = {key: to_numbers(values[key], key).copy() for key in self.updated}
        for key, parameter in self.own.items():
            parameter.load(self.roots, values[key])
        return super().forward(values)

    def prepare(self) -> None:
        """Create any parameters that wait for a first input, and clear the stored gradients."""
        if not all(bits(parameter.places[0].get(self.roots)) for parameter in self.own.values()):
            super().forward(self.arguments.copies())
            for reset in self.resets().values():
                reset()
            for key, parameter in list(self.own.items()):
                if not bits(parameter.places[0].get(self.roots)):  # it was the state of one step
                    del self.own[key], self.variables[key]
                    self.updated.discard(key)
        for place in (parameter.gradient for parameter in self.own.values()):
            if place and place.keys[0] == "self" and bits(stored := place.get(self.roots)):
                Parameter((place,), None).load(self.roots, duplicate(stored, 0))

    def resets(self) -> dict[str, Callable[[], Any]]:
        methods = {
            f"{place}.{method}()": getattr(part, method)
            for place, part in Snapshot({"self": self.owner}).values.items()
            if not is_array(part) and (hasattr(part, "backward") or hasattr(part, "grad"))
            for method in filter(_RESET.fullmatch, dir(type(part)))
        }
        return {
            key: method
            for key, method in methods.items()
            if all(p.default is not p.empty for p in signature(method).parameters.values())
        }

    def _explore(self) -> None:
        self.roots["self"] = self.owner
        start = Snapshot(self.roots)
        given = set(map(id, start.values.values()))
        run = self.forward(self.arguments.copies())
        before = Snapshot(self.roots)
        run.backward(run.ones())
        after = Snapshot(self.roots)

        self._find_input_gradients(is_object=True)
        if self.roots["returned"] is None:  # then they may be stored, as self.dinputs for inputs
            stored = [place for place, value in after.values.items() if bits(value)]
            for i, label in enumerate(self.arguments.names):
                if named := [p for p in stored if name(Place((label,))) in stems(p)]:
                    self.places[i] = named[0]
        theirs = {id(place.get(self.roots)) for place in self.places.values()} - {id(None)}
        taken = {place for place, value in after.values.items() if id(value) in theirs}

        constants = self._constants(before)
        own = {
            parameter.places: parameter
            for parameter in find_parameters(constants, before, after, taken)
        }
        for places, is_read in constants.items():
            key = str(places[0])
            if places in own:
                self._add(key, own[places], before.contents(places[0]))
            elif is_read and is_array(value := before.values[places[0]]) and id(value) in given:
                if not _TRAINABLE.search(key):
                    self.unchecked.append(key)
                    continue
                self._add(key, Parameter(places, Place(("nowhere",))), before.contents(places[0]))
                self.doubts[key] = _NOT_FOUND

    def _add(self, key: str, parameter: Parameter, value: Any) -> None:
        self.own[key], self.variables[key] = parameter, value
        self.parameters.add(key)
        if parameter.gradient is None:
            self.updated.add(key)
        elif parameter.is_guess:
            self.doubts[key] = f"Only its shape says that {parameter.gradient} is its gradient."

    def _constants(self, before: Snapshot) -> dict[Places, bool]:
        """The floats that forward leaves as they are, and whether its outputs depend on each."""
        groups, constants = defaultdict(list), {}
        for place, value in before.values.items():
            if bits(value) and place.keys[0] == "self":
                groups[id(value) if is_array(value) else place].append(place)
        usual, again = self._outputs_from(before), self._outputs_from(before)
        repeats = all(map(is_same, usual, again))
        for places in map(tuple, groups.values()):
            nudged = duplicate(before.contents(places[0]), *_NUDGE)
            with suppress(Exception):  # a setting may have to keep its value
                outputs = self._outputs_from(before, Parameter(places, None), duplicate(nudged))
                if is_same(places[0].get(self.roots), nudged):
                    constants[places] = repeats and not all(map(is_same, outputs, usual))
                elif is_array(nudged):
                    self.cached.append(places[0])
        return constants

    def _outputs_from(
        self, state: Snapshot, changed: Parameter | None = None, value: Any = None
    ) -> list[Any]:
        state.restore()
        self.draws.rewind()
        if changed:
            changed.load(self.roots, value)
        return list(map(duplicate, self.outputs(self.arguments.copies())))

    def _gradients(self) -> Values:
        gradients = self._input_gradients()
        for key, parameter in self.own.items():
            if parameter.gradient:
                gradients[key] = parameter.gradient.get(self.roots)
            else:
                now = to_numbers(parameter.places[0].get(self.roots), key)
                gradients[key] = self.loaded[key] - now
        return gradients

    def _cache(self, returned: Any) -> dict[str, Any]:
        stored = {str(place): place.get(self.roots) for place in self.cached}
        return super()._cache(returned) | stored
