"""Judging anyone's backprop by its numbers, and naming the mistake.

loading/ reads the functions out of a file, styles/ knows how each course calls them, running/
hosts them, and judging/ compares and explains. exchange.py is all that the two sides share.
"""

from manual_bp.checker.checking import check, check_file
from manual_bp.checker.loading.source import SUFFIXES, read_cells
from manual_bp.checker.options import Options
from manual_bp.checker.recognise.exchange import Failure
from manual_bp.checker.rendering import printable
from manual_bp.checker.report import Report

__all__ = [
    "SUFFIXES",
    "Failure",
    "Options",
    "Report",
    "check",
    "check_file",
    "printable",
    "read_cells",
]
