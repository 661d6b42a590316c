"""Reading data and weights, and writing models. Every command's files pass through here."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from manual_bp.files.reading import require_memory
from manual_bp.files.writing import require_writable, spreadsheet_text, write_atomically

if TYPE_CHECKING:
    from manual_bp.files.data import Data, read_data
    from manual_bp.files.models import load_model, save_model
    from manual_bp.files.predictions import predictions_as_csv
    from manual_bp.files.problems import NetworkAndData, read_problem

# These load on first use, so that a command that only writes does not pay for the readers.
_MODULES = {
    "Data": "data",
    "read_data": "data",
    "load_model": "models",
    "save_model": "models",
    "predictions_as_csv": "predictions",
    "NetworkAndData": "problems",
    "read_problem": "problems",
}

__all__ = [
    "Data",
    "NetworkAndData",
    "load_model",
    "predictions_as_csv",
    "read_data",
    "read_problem",
    "require_memory",
    "require_writable",
    "save_model",
    "spreadsheet_text",
    "write_atomically",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
