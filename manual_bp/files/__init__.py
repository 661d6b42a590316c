"""Reading data and weights, and writing models. Every command's files pass through here."""

from manual_bp.files.data import Data, read_data
from manual_bp.files.models import load_model, save_model
from manual_bp.files.predictions import predictions_as_csv
from manual_bp.files.problems import NetworkAndData, read_problem
from manual_bp.files.reading import require_memory
from manual_bp.files.writing import require_writable, write_atomically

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
    "write_atomically",
]
