"""The checker's last stage: code in a course's style, compared with the verified equations.

styles/ knows how each course's code is called, harness.py calls it, and judging/ compares and
explains. exchange.py is all that the two sides share, so a child process need not load the judge.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from manual_bp.checker.recognise.exchange import Submission
from manual_bp.checker.recognise.harness import Harness
from manual_bp.checker.recognise.program import from_namespace, from_object

if TYPE_CHECKING:
    from manual_bp.checker.options import Options
    from manual_bp.checker.recognise.judging.faults import known_faults as known_faults
    from manual_bp.checker.recognise.judging.model import with_faults as with_faults
    from manual_bp.checker.report import Report

__all__ = ["Harness", "Submission", "from_namespace", "from_object", "judge"]
_LAZY = {"known_faults": "faults", "with_faults": "model"}


def judge(submission: Submission, file: str, options: "Options") -> "Report | None":
    """None if nothing is in a course's style, or if every guess at how to call it failed."""
    from manual_bp.checker.recognise.judging.judge import judge

    return judge(submission, file, options)


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.judging.{_LAZY[name]}"), name)
