"""Judging anyone's backprop by its numbers: one pipeline, which checking.py starts.

running/     runs the program under a guard, and records a few steps
feeding/     starts the training itself, where the program does not
judging/     compares each step with the program's own forward pass, and finds the line
mending/     tries small edits there
recognise/   compares a course's network with the verified equations
"""

from manual_bp.checker.checking import check, check_file
from manual_bp.checker.mistakes import MISTAKES
from manual_bp.checker.options import Options
from manual_bp.checker.recognise.exchange import Failure
from manual_bp.checker.recognise.judging.faults import known_faults
from manual_bp.checker.recognise.judging.model import with_faults
from manual_bp.checker.rendering import printable
from manual_bp.checker.report import Report
from manual_bp.checker.running.forking import sharing_imports
from manual_bp.checker.running.source import SUFFIXES, read_source

__all__ = [
    "MISTAKES",
    "SUFFIXES",
    "Failure",
    "Options",
    "Report",
    "check",
    "check_file",
    "known_faults",
    "printable",
    "read_source",
    "sharing_imports",
    "with_faults",
]
