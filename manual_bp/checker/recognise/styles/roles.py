"""What an argument is for, guessed from its name. The numbers that come back have the last word."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from typing import Any

from manual_bp.checker.recognise.program import Definition

_COUNT = r"((n|num|no|nb|number)(of)?)"
_SIZE = r"((layers?)?(size|dim|len|length|num|count|unit|node|neuron|n)s?)"

# Matched against the whole name, in lower case and without underscores.
_PATTERNS = {
    "theta1": r"(initial|my)?(theta|t|w)1",
    "theta2": r"(initial|my)?(theta|t|w)2",
    "theta3": r"(initial|my)?(theta|t|w)3",
    "lam": r".*(lam[bd]|lmb|lmd|lbd|ldb|λ).*|(my)?lam|l2?|reg(?!ress|.*(type|mode|fn|flag)).*|.*reg"
    r"|.*decay|penalty|learn(ing)?rate|alpha",
    "flag": r"(with|use|is|do|return|compute|calc|get)?"  # a switch for a part that is wanted
    r"(reg|regulari[sz](ed?|ation)|grad(ient)?s?|backprop)(flag)?",
    "alpha": r"alpha|α|eta|lr|(learn(ing)?)?rate|step(size)?",
    "depth": rf"{_COUNT}layers?",
    "widths": r"hidden(layer)?(dims|sizes)|hiddenlayers",
    "inputs": rf"{_COUNT}?(in|input|feature)s?{_SIZE}|{_COUNT}(in|inputs?|features?|x)"
    r"|in(put)?layers?|(size|dim)in(put)?|n|d|s1|ils",
    "hidden": rf"{_COUNT}?(hidden|hid|hl)1?({_SIZE}|layer)?1?|(size|dim|n)h(idden)?|h|s2|hls",
    "outputs": rf"{_COUNT}?(out|output|label|class|classe)s?{_SIZE}|out(put)?layers?"
    rf"|{_COUNT}(out|outputs?|labels?|class|classes|y)|(size|dim)out(put)?|k|s3|labels|classes",
    "sizes": r"(nn|net|network)?(layers?(sizes?|dims?|list)|layers|sizes?|dims|shape|structure"
    r"|arch(itecture)?|topology|layout)",
    "m": rf"m|{_COUNT}(training)?(samples|examples)|(sample|data|train(ing)?)(size|num)",
    "params": r".*(param|theta|weight(?!scale|decay)|θ).*|w|ws|p|net|network|model|nn",
    "X": r"(my|train|training|input|data|batch)?xs?(train|data|batch|flat.*|mat.*|vec.*|bias|in|1)?"
    r"|features|inputs?|data|images|examples",
    "y": r"(my|train|training|data|batch)?ys?(train|data|batch|true|labels?|onehot|hot|mat.*|vec.*"
    r"|encoded)?|labels?|targets?|classes|onehot|t",
}
_USUAL = (
    *("params", "theta1", "theta2", "theta3", "sizes", "inputs", "hidden", "widths", "outputs"),
    *("depth", "X", "y", "m", "lam", "alpha", "flag"),
)
ROLES = tuple(_PATTERNS)
SIZE_ROLES = ("inputs", "hidden", "widths", "outputs", "sizes", "depth", "m")
_SIZES = {"inputs", "hidden", "outputs"}


@cache
def roles_of(name: str) -> list[str]:
    plain = name.lower().replace("_", "")
    return [role for role, pattern in _PATTERNS.items() if re.fullmatch(pattern, plain)]


def size_values(sizes: Sequence[int], m: int) -> dict[str, Any]:
    """The value of each role that has only one way to be written."""
    s = list(sizes)
    return dict(zip(SIZE_ROLES, (s[0], s[1], s[1:-1], s[-1], s, len(s), m), strict=True))


def by_name(definition: Definition, known: Sequence[str]) -> dict[str, str] | None:
    """The role of each argument that has one of `known`; None if a required one has not."""
    found: dict[str, str] = {}
    for position, name in enumerate(definition.parameters):
        roles = ["alpha"] if "alpha" in roles_of(name) else roles_of(name)
        roles = [role for role in roles if role in known and role not in found.values()]
        if roles:
            found[name] = roles[0]
        elif position < definition.required:
            return None
    return found


def assignments(definition: Definition, step: bool) -> list[dict[str, str]]:
    """The few likeliest ways to give a function the parameters, X, y and what else it asks for."""
    choices = {}
    unknown = [name for name in definition.parameters[: definition.required] if not roles_of(name)]
    anything = ["params", *sorted(_SIZES), "X", "y", "lam", *["sizes"] * (len(unknown) < 6)]
    for position, name in enumerate(definition.parameters):
        roles = [role for role in roles_of(name) if step or role != "alpha"]
        if position < definition.required:
            roles = [role for role in roles if role != "flag" or "reg" in name.lower()]
            choices[name] = roles or anything
        elif roles:
            choices[name] = [*roles, ""]  # or leave it at its default
    ways = sorted(filter(_complete, _distinct(list(choices.values()))), key=_oddness)
    return [
        {name: role for name, role in zip(choices, way, strict=True) if role}
        for way in ways[:3]
        if _oddness(way) < _oddness(ways[0]) + 3
    ]


def _distinct(choices: list[list[str]], taken: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    if not choices:
        yield taken
        return
    for role in choices[0]:
        if not role or role not in taken:
            yield from _distinct(choices[1:], (*taken, role))


def _complete(way: tuple[str, ...]) -> bool:
    return {"X", "y"} <= set(way) and ("params" in way) != ({"theta1", "theta2"} <= set(way))


def _oddness(way: tuple[str, ...]) -> int:
    places = [_USUAL.index(role) for role in way if role]
    swaps = sum(first > second for first, second in combinations(places, 2))
    some_sizes = 0 < len(_SIZES & set(way)) < 3
    return swaps + 3 * ("lam" not in way) + 3 * some_sizes + 20 * way.count("")
