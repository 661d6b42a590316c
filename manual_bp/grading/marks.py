"""A student's mark: which file counts, what it earns, and whether a person should look."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from manual_bp.checker import Failure, Report
from manual_bp.grading.contents import Contents
from manual_bp.grading.roster import Student

# The gradient is the exercise, so it weighs as much as the rest together.
WEIGHTS = {"gradient": 4, "cost": 2, "penalty in the gradient": 1, "penalty in the cost": 1}
MOST_IF_WRONG = 0.9  # every part can be right in code that is wrong, as when its update climbs
_DECIDED = ("correct", "wrong")
_CLOSEST_FIRST = (*_DECIDED, "undecided", "error", "unfinished")  # a starter file comes last


def parts(report: Report) -> dict[str, float]:
    """For each part that counts, the fraction of it that is right."""
    checks = defaultdict(list)
    for block, results in report.blocks.items():
        part = "cost" if block == "cost" else "gradient"
        for name, right in results.items():
            checks[f"penalty in the {part}" if name == "penalty" else part].append(right)
    if "gradient" not in checks:  # leaving it out must not pay
        checks["gradient"] = [False]
        if "penalty in the cost" in checks:
            checks["penalty in the gradient"] = [False]
    return {part: fmean(checks[part]) for part in WEIGHTS if part in checks}


def credit(report: Report) -> float | None:
    """From 0 to 1; None if only a person can say."""
    if report.verdict not in ("wrong", "unfinished"):
        return {"correct": 1.0, "error": 0.0}.get(report.verdict)
    right = parts(report)
    return min(fmean(right.values(), [WEIGHTS[part] for part in right]), MOST_IF_WRONG)


class Judged(NamedTuple):
    report: Report
    code: Contents
    module: str  # the name by which the student's other files use it

    @property
    def decided(self) -> bool:
        return self.report.verdict in _DECIDED

    @property
    def may_hold_backprop(self) -> bool:
        """False if the checker found nothing in it to run."""
        return self.report.verdict != "error" or bool(self.report.function or self.report.where)


@dataclass
class Mark:
    student: Student
    judged: list[Judged]
    unjudged: dict[str, str] = field(default_factory=dict)  # each other file, and why
    doubts: list[str] = field(default_factory=list)

    @property
    def report(self) -> Report:
        """That of the best version. A file gives way to a program that imports it."""
        if not self.judged:
            why = " ".join(self.doubts) or "It holds no .py, .ipynb or .m file."
            return Report.stopped(str(self.student.items[0].shown), Failure(why))
        imported = {name for one in self.judged if one.decided for name in one.code.uses}
        programs = [one for one in self.judged if one.module not in imported]
        if not any(one.decided for one in programs):
            programs = self.judged
        return max(programs, key=_merit).report

    def score(self, points: float) -> float | None:
        earned = credit(self.report)
        return None if earned is None else min(round(points * earned, 4), points)

    @property
    def review(self) -> str:
        """Why a person should look; empty if there is no need."""
        report = self.report
        reasons = list(self.doubts) if self.judged else []
        if report.verdict == "undecided":
            reasons.append("Undecided, so it needs a person.")
        elif report.verdict == "error":
            reasons.append("It could not be run.")
        if rivals := [_named(one.report) for one in self.judged if self._disagrees(one, report)]:
            reasons.append(f"Versions disagree: {', '.join([_named(report), *rivals])}.")
        return " ".join(reasons)

    @property
    def skipped(self) -> list[str]:
        counted = self.report
        others = {x.report.file: x.report.verdict for x in self.judged if x.report is not counted}
        return [f"{self.short(file)} ({why})" for file, why in (others | self.unjudged).items()]

    def depends_on(self, file: Path) -> bool:
        """Whether the code that was judged imports a file of this name, or has its fault there."""
        imported = any(file.stem in one.code.uses for one in self.judged)
        return imported or file.resolve() == Path(self.report.source).resolve()

    def short(self, file: str) -> str:
        """A file's path from the folder that holds the student's work."""
        path, folder = Path(file), self.student.items[0].shown
        folder = folder if path != folder and path.is_relative_to(folder) else folder.parent
        return str(path.relative_to(folder)) if path.is_relative_to(folder) else file

    @classmethod
    def merged(cls, marks: Sequence["Mark"]) -> "Mark":
        """As if it were all one student's work."""
        judged = [one for mark in marks for one in mark.judged]
        unjudged = {file: why for mark in marks for file, why in mark.unjudged.items()}
        return cls(marks[0].student, judged, unjudged, [d for mark in marks for d in mark.doubts])

    def _disagrees(self, other: Judged, counted: Report) -> bool:
        report = other.report
        if other.decided:
            return credit(report) != credit(counted)
        if report.verdict in (counted.verdict, "unfinished") or not other.may_hold_backprop:
            return False
        is_helper = any(other.module in one.code.uses for one in self.judged)
        is_caller = any(one.module in other.code.uses for one in self.judged if one.decided)
        return not (is_helper or is_caller) and (
            other.code.likely or counted.verdict == "unfinished"
        )


def _merit(one: Judged) -> tuple[bool, float, bool, bool, int]:
    report = one.report
    closeness = -_CLOSEST_FIRST.index(report.verdict)
    return one.decided, credit(report) or 0, one.code.likely, one.may_hold_backprop, closeness


def _named(report: Report) -> str:
    return f"{Path(report.file).name} is {report.verdict}"
