"""Judging any function's or layer's claimed gradient, with no step size or tolerance to choose.

layers/ turns a layer into a scalar function, and scalar/ judges such a function. Both rest on
fitting.py, which estimates one slope, and comparing.py, which sets claims beside estimates.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from manual_bp.gradcheck.comparing import Pattern, agrees, common_factor, find_pattern
from manual_bp.gradcheck.fitting import Estimate, slope
from manual_bp.gradcheck.tape.graph import (
    ENTRY_BITS,
    PRODUCTS,
    Node,
    Site,
    Span,
    ancestors,
    descendants,
    in_order,
    joined,
    unmoved,
)
from manual_bp.gradcheck.tape.instrument import instrumented
from manual_bp.gradcheck.tape.locating import Divergence, Locator
from manual_bp.gradcheck.tape.memory import Tape
from manual_bp.gradcheck.tape.recorder import Recorder
from manual_bp.gradcheck.tape.replay import Call, Replay, Values
from manual_bp.gradcheck.tape.swapping import (
    is_library,
    own_functions,
    reachable,
    recording,
    source_of,
    swap,
)

if TYPE_CHECKING:
    from manual_bp.gradcheck.layers.check import assert_layer, check_layer
    from manual_bp.gradcheck.report import Block, Entry, GradientReport, LayerReport, SideEffect
    from manual_bp.gradcheck.scalar.check import assert_gradient, check_gradient

# These load on first use, so that a process which only wants slopes starts quickly.
_MODULES = {
    "check_gradient": "scalar.check",
    "assert_gradient": "scalar.check",
    "check_layer": "layers.check",
    "assert_layer": "layers.check",
    "LayerReport": "report",
    "SideEffect": "report",
    "Block": "report",
    "Entry": "report",
    "GradientReport": "report",
}

__all__ = [
    "ENTRY_BITS",
    "PRODUCTS",
    "Block",
    "Call",
    "Divergence",
    "Entry",
    "Estimate",
    "GradientReport",
    "LayerReport",
    "Locator",
    "Node",
    "Pattern",
    "Recorder",
    "Replay",
    "SideEffect",
    "Site",
    "Span",
    "Tape",
    "Values",
    "agrees",
    "ancestors",
    "assert_gradient",
    "assert_layer",
    "check_gradient",
    "check_layer",
    "common_factor",
    "descendants",
    "find_pattern",
    "in_order",
    "instrumented",
    "is_library",
    "joined",
    "own_functions",
    "reachable",
    "recording",
    "slope",
    "source_of",
    "swap",
    "unmoved",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
