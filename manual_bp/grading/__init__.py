"""Checking a whole class: finding each student's work, and writing the marks."""

from manual_bp.grading.folders import submissions
from manual_bp.grading.results import as_csv, as_gradescope, as_json, check_all

__all__ = ["as_csv", "as_gradescope", "as_json", "check_all", "submissions"]
