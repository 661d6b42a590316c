"""Finding an object's parameters, and where its backward pass leaves their gradients."""

import re
from typing import Any, NamedTuple

import numpy as np

from manual_bp.gradcheck.arrays import bits, is_array, is_tensor, to_numbers
from manual_bp.gradcheck.layers.snapshot import Place, Snapshot

_FILLERS = {"self", "returned", "param", "params", "parameters", "value", "val", "data"}
_GRADIENT_WORDS = {
    "d",
    "dl",
    "g",
    "grad",
    "grads",
    "gradient",
    "gradients",
    "nabla",
    "delta",
    "diff",
}
_GRADIENT_AFFIX = re.compile(r"^(d[lje]d|grad|nabla|d|g)(?=.)|(?<=.)grad$")

Places = tuple[Place, ...]  # one array may stand in several


class Parameter(NamedTuple):
    places: Places
    gradient: Place | None  # None if backward updates it and keeps no gradient
    is_guess: bool = False  # whether only its shape says that the gradient is this parameter's

    def load(self, roots: dict[str, Any], value: Any) -> None:
        """Write it in place, for views and closures, and rebind it if that cannot hold `value`."""
        current = self.places[0].get(roots)
        writeable = isinstance(current, np.ndarray) and current.flags.writeable
        if is_tensor(current):
            current.data[...] = value.detach()
        elif writeable:
            current[...] = value
        if not (is_tensor(current) or writeable) or current.dtype != value.dtype:
            for place in self.places:
                place.set(roots, value)


def find_parameters(
    constants: dict[Places, bool], before: Snapshot, after: Snapshot, taken: set[Place]
) -> list[Parameter]:
    """Pair gradients with what forward leaves alone, given whether it reads each of those, and
    snapshots from around backward.

    Names decide first (W and dW, params['W'] and grads['W'], W.value and W.grad), then initials
    and shapes (weights and dW), then shapes alone. Gradients at `taken` are the inputs'.
    """
    changed = set(before.changes(after))
    written = {
        place
        for place, value in after.values.items()
        if bits(value) and (place in changed or value is not before.values.get(place))
    }
    blank = {place for place, value in after.values.items() if _is_blank(value)}
    read = {place for places, is_read in constants.items() if is_read for place in places}
    possible = (written | blank) - taken - read
    gradients = [place for place in after.values if place in possible and stems(place)]
    gradients.sort(key=lambda place: (place not in written, place.keys[0] != "returned"))

    def shape(snapshot: Snapshot, place: Place) -> tuple[int, ...]:
        return tuple(n for n in getattr(snapshot.values[place], "shape", ()) if n != 1)

    def by_name(place: Place, gradient: Place) -> bool:
        is_setting = isinstance(before.values[place], float) and gradient not in written
        return name(place) in stems(gradient) and place != gradient and not is_setting

    def by_shape(place: Place, gradient: Place) -> bool:
        alike = is_array(before.values[place]) and shape(before, place) == shape(after, gradient)
        return alike and place in read and gradient in written

    def by_initial(place: Place, gradient: Place) -> bool:
        initials = {_initials(stem) for stem in stems(gradient)}
        return by_shape(place, gradient) and _initials(name(place)) in initials

    found, unpaired = [], list(constants)
    for matches in by_name, by_initial, by_shape:
        pending, unpaired = unpaired, []
        for places in pending:
            gradient = next((g for g in gradients for p in places if matches(p, g)), None)
            is_guess = matches is by_shape
            if gradient is None or (is_guess and places[0] in changed):
                unpaired.append(places)
                continue
            found.append(Parameter(places, gradient, is_guess))
            value = after.values[gradient]
            aliases = [g for g in gradients if value is not None and after.values[g] is value]
            gradients = [g for g in gradients if g != gradient and g not in aliases]
    found += [Parameter(places, None) for places in unpaired if places[0] in changed & read]
    return sorted(found, key=lambda parameter: list(constants).index(parameter.places))


def name(place: Place) -> tuple[str, ...]:
    """The words of a place that tell one parameter from another."""
    words = (word for key in place.keys for word in re.findall(r"[^\W_]+", str(key).lower()))
    return tuple(word for word in words if word not in _FILLERS)


def stems(place: Place) -> set[tuple[str, ...]]:
    """The names that this place could hold the gradient of; none, if it is not named like one."""
    words = name(place)
    kept = tuple(word for word in words if word not in _GRADIENT_WORDS)
    found = {kept} if kept != words or place.keys[0] == "returned" else set()
    for base in words, kept:
        for i, word in enumerate(base):
            if (stem := _GRADIENT_AFFIX.sub("", word, count=1)) != word:
                found.add((*base[:i], *{stem} - _FILLERS, *base[i + 1 :]))
            if word in _GRADIENT_WORDS:  # a parameter may be called g or d itself
                found.add((*base[:i], *base[i + 1 :]))
    return found


def _initials(words: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(word[0] + "".join(filter(str.isdigit, word[1:])) for word in words)


def _is_blank(value: Any) -> bool:
    """Whether this may be a place for a gradient that backward never fills."""
    return value is None or bool(bits(value) and not to_numbers(value, "").any())
