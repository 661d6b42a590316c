"""Backpropagation written by hand in NumPy, and shown to be right. Start at equations.py."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from manual_bp import gates
from manual_bp.core.functions import cost, cost_and_gradient, forward, gradient_step, predict, trace
from manual_bp.core.labels import one_hot
from manual_bp.core.network import Network, unroll
from manual_bp.core.tracing import Trace

if TYPE_CHECKING:
    from manual_bp.checker import check
    from manual_bp.compiled import Objective
    from manual_bp.core.model import Model
    from manual_bp.files import load_model, save_model
    from manual_bp.gradcheck import assert_gradient, assert_layer, check_gradient, check_layer
    from manual_bp.training import train
    from manual_bp.training.classifier import BackpropClassifier

# These load on first use, so that `import manual_bp` needs nothing but NumPy.
_FEATURES = {
    "Objective": "compiled",
    "check": "checker",
    "check_gradient": "gradcheck",
    "assert_gradient": "gradcheck",
    "check_layer": "gradcheck",
    "assert_layer": "gradcheck",
    "train": "training",
    "Model": "core.model",
    "BackpropClassifier": "training.classifier",
    "load_model": "files",
    "save_model": "files",
}

__all__ = [
    "BackpropClassifier",
    "Model",
    "Network",
    "Objective",
    "Trace",
    "assert_gradient",
    "assert_layer",
    "check",
    "check_gradient",
    "check_layer",
    "cost",
    "cost_and_gradient",
    "forward",
    "gates",
    "gradient_step",
    "load_model",
    "one_hot",
    "predict",
    "save_model",
    "trace",
    "train",
    "unroll",
]


def __getattr__(name: str) -> Any:
    if name not in _FEATURES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_FEATURES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
