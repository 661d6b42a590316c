"""Question sheets and answer keys: pages for paper, with no script."""

from collections.abc import Mapping
from functools import cache

from manual_bp.lesson.example import Example
from manual_bp.lesson.rendering import environment

_templates = cache(environment)  # compiled once for a whole class


def sheets(problems: Mapping[str, Example]) -> str:
    """One document, with each problem under its title and on a new page."""
    return _templates().get_template("handout.html").render(problems=problems, answers=False)


def keys(problems: Mapping[str, Example]) -> str:
    return _templates().get_template("handout.html").render(problems=problems, answers=True)
