"""Marking a class: who handed in what, which file to judge, and what it earns."""

from manual_bp.grading.jobs import mark_all
from manual_bp.grading.marks import Mark
from manual_bp.grading.results import as_csv, as_gradescope, as_json, gradescope_failure
from manual_bp.grading.roster import Roster

__all__ = [
    "Mark",
    "Roster",
    "as_csv",
    "as_gradescope",
    "as_json",
    "gradescope_failure",
    "mark_all",
]
