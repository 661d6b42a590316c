"""Ways to make a network from a program's classes, as Python that assigns to `net`."""

import inspect
import re
from collections.abc import Iterator
from itertools import islice, product
from typing import Any

from manual_bp.checker.feeding.calls import parameters
from manual_bp.checker.feeding.data import HIDDEN, setting
from manual_bp.checker.feeding.roles import role, stage

_WIDTHS = ("n_in", "n_hidden", "n_out")
_MOST = 6


def constructions(
    name: str, namespace: dict[str, Any], n: int, K: int, layers: str
) -> Iterator[str]:
    """An instance that the program made itself, then ours. `layers` is a list of layer objects."""
    kind = namespace[name]
    made = [key for key, value in namespace.items() if type(value) is kind]
    yield from (f"net = __import__('copy').deepcopy({key})" for key in made[:1])
    if inspect.getfullargspec(kind.__init__).varargs and inspect.isfunction(kind.__init__):
        yield f"net = {name}(*{[n, *HIDDEN, K]})"
    adders = [method for method in vars(kind) if stage(method) == "add" and layers]
    added = "".join(_added_by_width(kind, n, K))
    sigmoid = [key for key in namespace if re.fullmatch("sigmoide?", key, re.I)][:1]
    for arguments in islice(_arguments(kind, n, K, layers, ["'sigmoid'", *sigmoid]), _MOST):
        made_so = f"net = {name}({arguments})"
        yield from [made_so + added] * bool(added)
        yield from (f"{made_so}; [net.{add}(layer) for layer in {layers}]" for add in adders[:1])
        yield made_so


def layer_list(classes: dict[str, type], n: int, K: int) -> str:
    """Two dense layers, with an activation after each if the program has one. Else nothing."""
    layers = {k: c for k, c in classes.items() if "backward" in map(stage, dir(c))}
    dense = [k for k in layers if re.search(r"dense|linear|fc|connected|affine|layer$", k, re.I)]
    dense = [k for k in dense if len(parameters(layers[k])) > 1]
    units = [
        k
        for k in layers
        if re.search(r"sigm|tanh|relu", k, re.I) and not parameters(layers[k], True)
    ]
    if not dense:
        return ""
    units.sort(key=lambda k: "sigm" not in k.lower())
    after = "".join(f", {k}()" for k in units[:1])
    return f"[{dense[-1]}({n}, {HIDDEN[0]}){after}, {dense[-1]}({HIDDEN[0]}, {K}){after}]"


def _added_by_width(kind: type, n: int, K: int) -> Iterator[str]:
    """Calls such as `net.add_hidden_layer(4)`, or `net.add(3, 4)` with both widths."""
    adders = [name for name in vars(kind) if stage(name) == "add"]
    general = [name for name in adders if not re.search("input|output", name, re.I)]
    for width, before, word in (n, 0, "input"), (HIDDEN[0], n, "hidden"), (K, HIDDEN[0], "output"):
        for name in ([a for a in adders if word in a.lower()] or general * bool(before))[:1]:
            count = len(parameters(getattr(kind, name), True))
            yield f"; net.{name}({before}, {width})" if count == 2 else f"; net.{name}({width})"


def _arguments(kind: type, n: int, K: int, layers: str, activations: list[str]) -> Iterator[str]:
    wanted = [
        p for p in parameters(kind) if p.default is p.empty or role(p.name) in ("n_in", "n_out")
    ]
    roles = [role(p.name) for p in wanted]
    sizes = [n, *HIDDEN, K]
    # Arguments whose names say nothing are taken to be the widths that no other gives.
    unknown = sum(setting(r, n, K) is None or r == "count" for r in roles if r != "activation")
    missing = [setting(width, n, K) for width in _WIDTHS if width not in roles]
    widths = iter({2: [n, K], 4: sizes}.get(unknown, missing) if len(missing) == 3 else missing)
    choices: list[list[object]] = []
    for r in roles:
        if r == "n_hidden" or (r == "sizes" and "n_in" in roles):
            choices.append([HIDDEN[0], list(HIDDEN)])
        elif r == "activation":
            choices.append([*activations])
        elif r == "sizes":
            choices.append([sizes, *[layers] * bool(layers), HIDDEN[0]])
        elif r != "count" and (value := setting(r, n, K)):
            choices.append([value])
        else:
            choices.append([*[r] * (r in ("X", "y")), next(widths, 0.1), *[sizes] * (not choices)])
    for values in product(*choices):
        pairs = zip(wanted, values, strict=True)
        yield ", ".join(f"{v}" if p.default is p.empty else f"{p.name}={v}" for p, v in pairs)
