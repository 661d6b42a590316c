"""How a hand-written backward pass is called, and which inputs its results belong to."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from manual_bp.gradcheck import tree
from manual_bp.gradcheck.arrays import bits, is_array
from manual_bp.gradcheck.layers.adapter import Arguments, Values, floats, signature

UPSTREAM, EACH_UPSTREAM, CACHE = "upstream", "*upstream", "cache"
Slots = tuple[str | int, ...]  # backward's arguments: these three, or the number of an input

_CACHE = re.compile("cache|ctx|context|saved|memo|res(iduals?)?$")
_LEARNING_RATE = re.compile(r"lr|l(earn(ing)?)?_?rate|eta|alpha|step(_size)?", re.IGNORECASE)


@dataclass(frozen=True)
class CallForm:
    cached: bool  # whether the last thing that forward returns is no output
    slots: Slots
    keywords: Values = field(compare=False)

    def split(self, result: Any) -> tuple[Any, Any]:
        """The outputs and the cache in what forward returned."""
        if not self.cached:
            return result, None
        return result[0] if len(result) == 2 else result[:-1], result[-1]

    def arguments(self, upstream: Any, cache: Any, inputs: list[Any]) -> list[Any]:
        given: dict[Any, Any] = {UPSTREAM: [upstream], EACH_UPSTREAM: upstream, CACHE: [cache]}
        given |= {i: [value] for i, value in enumerate(inputs)}
        return [value for slot in self.slots for value in given[slot]]

    @property
    def takes_upstream(self) -> bool:
        return UPSTREAM in self.slots or EACH_UPSTREAM in self.slots


def call_forms(backward: Any, arguments: Arguments, result: Any) -> Iterator[CallForm]:
    """The ways to call backward that suit its signature, the likeliest first."""
    found = signature(backward)
    keywords = {name: v for name, v in arguments.keywords.items() if name in found.parameters}
    required = [
        p.name
        for p in found.parameters.values()
        if p.kind <= p.POSITIONAL_OR_KEYWORD and p.default is p.empty and p.name not in keywords
    ]
    last = required[-1] if required and required[-1] not in arguments.names else ""
    if hasattr(backward, "__self__") and _LEARNING_RATE.fullmatch(last):
        keywords[required.pop()] = 1.0
    every = tuple(range(len(arguments.inputs)))
    positions = dict(zip(arguments.names, every, strict=True))
    by_name: Slots = tuple(positions.get(name, UPSTREAM) for name in required)

    def suits(form: CallForm) -> bool:
        outputs, cache = form.split(result)
        if EACH_UPSTREAM in form.slots and not isinstance(outputs, tuple | list):
            return False
        is_loss = len(floats(outputs)) == 1 and not any(n > 1 for n in _shape(floats(outputs)[0]))
        try:
            found.bind(*form.arguments(outputs, cache, list(arguments.inputs)), **keywords)
        except TypeError:
            return False
        return form.slots.count(UPSTREAM) < 2 and (form.takes_upstream or is_loss)

    def first(cached: bool, *choices: Slots) -> list[CallForm]:
        return list(filter(suits, (CallForm(cached, slots, keywords) for slots in choices)))[:1]

    may_be_cached = isinstance(result, tuple) and len(result) > 1
    is_cached = may_be_cached and (
        not all(is_array(leaf) or bits(leaf) for _, leaf in tree.leaves(result[-1], ""))
        or any(map(_CACHE.search, required))
    )
    takes_any = any(p.kind == p.VAR_POSITIONAL for p in found.parameters.values())
    if not is_cached:
        usual: list[Slots] = (
            [(UPSTREAM, *every)] if takes_any else [(UPSTREAM,), (UPSTREAM, *every)]
        )
        named = [by_name] if by_name[:1] == (0,) else []
        yield from first(False, *named, *usual, by_name, every)
        yield from first(False, (EACH_UPSTREAM,), (EACH_UPSTREAM, *every))
        yield from first(False, ())  # a loss's backward(dout=1) need not use dout
    if may_be_cached:
        cache_first = bool(required and _CACHE.search(required[0]))
        leading: list[Slots] = [(CACHE, UPSTREAM), (CACHE,)] if cache_first else []
        yield from first(True, *leading, (UPSTREAM, CACHE), (EACH_UPSTREAM, CACHE), (UPSTREAM,))


def gradient_keys(
    returned: Any, arguments: Arguments, is_object: bool
) -> dict[int, tuple[Any, ...]]:
    """For each input that has a gradient in what backward returned, the keys that lead to it.

    An object may return fewer gradients than it has inputs, or its parameters' after them.
    """
    leaves = [list(found.values()) for found in arguments.leaves]
    numbers = [i for i, found in enumerate(leaves) if any(map(holds_floats, found))]
    arrays = [i for i in numbers if any(holds_floats(x) and _shape(x) != () for x in leaves[i])]
    arrays = arrays or numbers
    pure = [i for i in arrays if all(map(holds_floats, leaves[i]))]  # not a dict of settings
    keys: dict[int, tuple[Any, ...]]
    if returned is None:
        keys = {}
    elif isinstance(returned, Mapping):
        spellings = [(i, p + arguments.names[i]) for i in numbers for p in ("", "d", "grad_")]
        keys = {i: (key,) for i, key in spellings if key in returned}
        if not keys and arrays and isinstance(arguments.inputs[arrays[0]], Mapping):
            return {arrays[0]: ()}
    elif not isinstance(returned, tuple | list) or (
        len(arrays) == 1 and _is_one_gradient(returned, arguments.inputs[arrays[0]])
    ):
        keys = {i: () for i in (pure or arrays)[:1]}
    else:
        every = list(range(len(leaves)))
        aligned = all(returned[i] is None for i in every[: len(returned)] if i not in numbers)
        for chosen in every if aligned else [], numbers, arrays, pure:
            if len(chosen) == len(returned):
                return {i: (k,) for k, i in enumerate(chosen) if i in numbers}
        keys = {i: (k,) for k, i in enumerate(arrays[: len(returned)])}
    count = len(returned) if isinstance(returned, tuple) and () not in keys.values() else len(keys)
    if numbers and not is_object and (count != len(keys) or not set(pure) <= set(keys) or not keys):
        raise ValueError(
            f"backward must return a gradient for each floating-point input, in order "
            f"({', '.join(arguments.names[i] for i in pure or arrays)}), but it returned "
            f"{tree.brief(returned)}. Pass an input that has no gradient by keyword."
        )
    return keys


def holds_floats(leaf: Any) -> bool:
    """Whether a leaf is a float or an array of them. A list of floats counts as an array."""
    return bool(floats(leaf))


def _is_one_gradient(returned: tuple[Any, ...] | list[Any], given: Any) -> bool:
    """Whether a sequence is the gradient of one input that is itself a sequence."""
    if not isinstance(given, tuple | list) or len(returned) != len(given):
        return False
    return len(given) > 1 or not isinstance(returned[0], tuple | list)


def _shape(leaf: Any) -> tuple[int, ...]:
    return (len(leaf),) if isinstance(leaf, list | tuple) else tuple(getattr(leaf, "shape", ()))
