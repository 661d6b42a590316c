"""Marks in the forms that teachers use."""

import csv
import io
import json
from collections.abc import Sequence
from typing import Any

from manual_bp.checker import printable
from manual_bp.files import spreadsheet_text
from manual_bp.grading.marks import WEIGHTS, Mark, parts


def as_json(mark: Mark, points: float) -> str:
    who = {"student": mark.student.name, "id": mark.student.id, "late": mark.student.late}
    standing = {"score": mark.score(points), "review": mark.review, "skipped": mark.skipped}
    return json.dumps(mark.report.to_dict() | who | standing)


def as_csv(marks: Sequence[Mark], points: float) -> str:
    rows = [_row(mark, points) for mark in marks]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(rows[0])
    writer.writerows([spreadsheet_text(printable(cell)) for cell in row.values()] for row in rows)
    return "\ufeff" + text.getvalue()  # the mark tells Excel that this is UTF-8


def _row(mark: Mark, points: float) -> dict[str, str]:
    student, report, score = mark.student, mark.report, mark.score(points)
    return {
        "student": student.name,
        "id": student.id,
        "score": "" if score is None else f"{score:g}",
        "verdict": report.verdict,
        "review": mark.review,
        "late": "late" * student.late,
        "file": report.file,
        "skipped": "; ".join(mark.skipped),
        "mistakes": " ".join(mistake.id for mistake in report.mistakes),
        "equations": " ".join(mistake.equation for mistake in report.mistakes),
        "function": report.function,
        "where": report.where,
        "message": report.message,
    }


def as_gradescope(marks: Sequence[Mark], points: float) -> str:
    """Gradescope runs one student a job, so there is one test, whatever the files."""
    mark = Mark.merged(marks)
    report, score = mark.report, mark.score(points)
    lines = [f"Judged: {mark.short(report.file)}"]
    if report.verdict in ("wrong", "unfinished"):
        shares = [f"{p} {x:.0%} (weight {WEIGHTS[p]})" for p, x in parts(report).items()]
        lines.append(f"Right: {', '.join(shares)}")
    if mark.skipped:
        lines.append(f"Skipped: {'; '.join(mark.skipped)}")
    if mark.review:
        lines.append(f"For the teacher: {mark.review}")
    test = {
        "name": f"Backpropagation: {report.verdict}",
        "score": score or 0,
        "max_score": points,
        "output": str(report),
        "tags": ["review"] * bool(mark.review),
    }
    return _results(score or 0, "\n".join(lines), [test])


def gradescope_failure(cause: str) -> str:
    return _results(0, f"This could not be marked, so it needs a person: {cause}", [])


def _results(score: float, output: str, tests: list[Any]) -> str:
    formats = dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text")
    results = {"score": score, "output": printable(output), **formats, "tests": tests}
    return json.dumps(results, indent=2) + "\n"
