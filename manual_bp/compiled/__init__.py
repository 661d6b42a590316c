"""The equations, compiled by Numba and run on blocks of rows."""

from manual_bp.compiled.objective import Objective

__all__ = ["Objective"]
