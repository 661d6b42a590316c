"""Submissions to vary: the benchmark's templates, with some slots filled."""

from benchmarks.checker.cases import filled
from benchmarks.checker.templates import TEMPLATES


def source(style="ng", **slots):
    return filled(TEMPLATES[style], slots)


def ids(report):
    return sorted(mistake.id for mistake in report.mistakes)
