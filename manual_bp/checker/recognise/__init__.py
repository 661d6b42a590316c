"""The checker's last stage: code in a course's style, compared with the verified equations.

styles/ knows how each course's code is called, harness.py calls it, and judging/ compares and
explains. exchange.py is all that the two sides share, so a child process never loads the judge.
"""

from typing import TYPE_CHECKING

from manual_bp.checker.recognise.exchange import Submission
from manual_bp.checker.recognise.harness import Harness
from manual_bp.checker.recognise.program import from_namespace, from_object

if TYPE_CHECKING:
    from manual_bp.checker.options import Options
    from manual_bp.checker.report import Report

__all__ = ["Harness", "Submission", "from_namespace", "from_object", "judge"]


def judge(submission: Submission, file: str, options: "Options") -> "Report | None":
    """None if nothing is in a course's style, or if every guess at how to call it failed."""
    from manual_bp.checker.recognise.judging.judge import judge

    return judge(submission, file, options)
