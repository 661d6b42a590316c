"""Judging any function's claimed gradient, with no step size or tolerance to choose.

From the top down: check.py runs it, blocks.py judges one array, trial.py one line through it,
and fitting.py measures one slope. diagnosis.py and patterns.py explain a wrong block.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from manual_bp.gradcheck.comparing import Pattern, agrees, common_factor, find_pattern
from manual_bp.gradcheck.fitting import Estimate, slope

if TYPE_CHECKING:
    from manual_bp.gradcheck.check import assert_gradient, check_gradient
    from manual_bp.gradcheck.report import Block, Entry, GradientReport

# These load on first use, so that a process which only wants slopes starts quickly.
_MODULES = {
    "check_gradient": "check",
    "assert_gradient": "check",
    "Block": "report",
    "Entry": "report",
    "GradientReport": "report",
}

__all__ = [
    "Block",
    "Entry",
    "Estimate",
    "GradientReport",
    "Pattern",
    "agrees",
    "assert_gradient",
    "check_gradient",
    "common_factor",
    "find_pattern",
    "slope",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
