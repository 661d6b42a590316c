"""What training makes and files hold: a network with its labels, columns and scaling."""

from manual_bp.model.model import History, Model, Scaling, class_targets
from manual_bp.model.names import Columns, column_names, listing, loosely, positions

__all__ = [
    "Columns",
    "History",
    "Model",
    "Scaling",
    "class_targets",
    "column_names",
    "listing",
    "loosely",
    "positions",
]
