"""Judging any function's claimed gradient, with no step size or tolerance to choose.

From the top down: check.py runs it, blocks.py judges one array, trial.py one line through it,
and fitting.py measures one slope. diagnosis.py and patterns.py explain a wrong block.
"""

from manual_bp.gradcheck.check import assert_gradient, check_gradient
from manual_bp.gradcheck.report import Block, Entry, GradientReport

__all__ = ["Block", "Entry", "GradientReport", "assert_gradient", "check_gradient"]
