"""Backpropagation written by hand in NumPy, and shown to be right. Start at equations.py."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from manual_bp import gates
from manual_bp.backprop import cost, cost_and_gradient, forward, gradient_step, predict, trace
from manual_bp.labels import one_hot
from manual_bp.network import Network, unroll
from manual_bp.tracing import Trace

if TYPE_CHECKING:
    from manual_bp.compiled import Objective

# These load on first use, so that `import manual_bp` needs nothing but NumPy.
_FEATURES = {
    "Objective": "compiled",
}

__all__ = [
    "Network",
    "Objective",
    "Trace",
    "cost",
    "cost_and_gradient",
    "forward",
    "gates",
    "gradient_step",
    "one_hot",
    "predict",
    "trace",
    "unroll",
]


def __getattr__(name: str) -> Any:
    if name not in _FEATURES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_FEATURES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
