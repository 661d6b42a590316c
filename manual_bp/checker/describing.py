"""From a judged run to a report: each fault's line and name, and a fix if one can be found."""

import difflib
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from manual_bp.checker.examining import Examined, trial
from manual_bp.checker.judging.structure import Finding
from manual_bp.checker.judging.verdict import Judgement
from manual_bp.checker.mending.context import Edit
from manual_bp.checker.mending.search import Edits, Mending, mend, without_truncation
from manual_bp.checker.mistakes import MISTAKES
from manual_bp.checker.report import FaultyLine, Mistake, Report
from manual_bp.checker.running.program import Program
from manual_bp.checker.running.source import Source

_MOST_LINES = 5
_SLOW = 80_000  # operations; a single edit would then take all the time that there is to try it
_TRUNCATED = "It goes back only so far in time. It was judged as if it went all the way."


def describe(
    program: Program, examined: Examined, accepts: Callable[[Edits], bool] = lambda edits: True
) -> Report:
    """A fix must pass the trial on fresh weights, and be one that the caller `accepts`."""
    judgement, sources = examined.judgement, program.sources
    retry = partial(trial, program, examined)
    if judgement.verdict == "wrong" and (whole := without_truncation(judgement, sources, retry)):
        judgement = replace(whole, notes=[_TRUNCATED, *whole.notes])
    notes = list(judgement.notes)
    notes += [
        f"To keep the run short, {n:,} was cut to {k}." for n, k in program.recorder.sizes.items()
    ]
    if program.answers:
        notes.append("Its questions were answered with small numbers.")
    if examined.feed and examined.feed.words:
        notes.append(f"Its own run does not train it, so it was run as {examined.feed.words}.")
    blocks = {name: {"gradient": right} for name, right in judgement.blocks.items()}
    message = _by_cell(judgement.message, next(iter(sources.values()), None))
    report = Report("", judgement.verdict, message=message, notes=notes)
    if judgement.verdict != "wrong":
        return replace(report, blocks=blocks) if judgement.verdict == "correct" else report
    is_slow = len(examined.run.tape.nodes) > _SLOW
    mending = (
        Mending(left=judgement) if is_slow else mend(judgement, sources, retry, program.seconds)
    )
    located = list(_located(judgement, mending, sources))
    ids = dict.fromkeys(fault.mistake for _, _, fault in located if fault.mistake)
    mistakes = [Mistake(id, "", "", "", MISTAKES[id].what, MISTAKES[id].cure) for id in ids]
    report = replace(
        report, blocks=blocks, mistakes=mistakes, faults=[fault for *_, fault in located]
    )
    if not located:
        return report
    file = located[0][0]
    lines = [line for name, line, _ in located if name == file]
    if mending.left:
        lines += [s.span.line for s in judgement.findings[0].sites if s.span.file == file]
    report = replace(
        report,
        where=report.faults[0].where,
        source=file,
        lines=list(dict.fromkeys(lines))[:_MOST_LINES],
    )
    if mending.left or not accepts(mending.edits):
        return report
    fix = "".join(line for name, new in mending.edits.items() for line in _diff(sources[name], new))
    [only, *others] = mending.edits.values()
    return replace(report, fix=fix, mended=None if others else only.to_bytes())


def _located(
    judgement: Judgement, mending: Mending, sources: Edits
) -> Iterator[tuple[str, int, FaultyLine]]:
    """The faults that edits cured, then those that are left."""
    found: list[tuple[Finding, Edit | None, Edits]] = [*mending.cured]
    found += [
        (finding, None, mending.edits)
        for finding in (mending.left.findings if mending.left else [])
    ]
    seen = set()
    for finding, edit, earlier in found:
        span = next((site.span for site in finding.sites if site.span.file in sources), None)
        if span is None:
            continue
        file, line = (edit.file, edit.line) if edit else (span.file, span.line)
        source = sources[file]
        line = _before_edits(source.text, earlier.get(file, source).text, line)
        if (file, line) not in seen:
            seen.add((file, line))
            text = source.text.split("\n")[line - 1].strip()
            right, wrong = (_by_cell(said, source) for said in (finding.right, finding.wrong))
            words = (right, wrong, finding.numbers, _name(finding, edit))
            yield file, line, FaultyLine(source.where(line), text, finding.weights, *words)


def _by_cell(text: str, source: Source | None) -> str:
    """In a notebook, "line 43" becomes "line 7 of cell 3"."""

    def place(line: re.Match[str]) -> str:
        cell, within = source.in_cell(int(line[1])) if source else (0, 0)
        return f"ine {within} of cell {cell}" if cell else line[0]

    return re.sub(r"(?<=\b[Ll])ine (\d+)", place, text)


def _name(finding: Finding, edit: Edit | None) -> str:
    """The kind of edit that cures a fault, with the place of that fault, names the mistake."""
    kind = edit.mistake if edit else ""
    if kind == "delta":
        kind = finding.if_wrong_delta
    elif kind == "missing-derivative" and finding.is_at_output:
        kind = "missing-output-derivative"
    elif kind == "factor":
        kind = "extra-output-derivative" * finding.is_at_output
    if kind == "update-inside-accumulation" or kind == "update-outside-loop" or not finding.mistake:
        return kind if kind in MISTAKES else ""
    return finding.mistake


def _before_edits(original: str, edited: str, line: int) -> int:
    matcher = difflib.SequenceMatcher(None, original.split("\n"), edited.split("\n"), False)
    for _, start, stop, new_start, new_stop in matcher.get_opcodes():
        if new_start < line <= new_stop:
            return max(1, min(start + line - new_start, stop))
    return line


def _diff(old: Source, new: Source) -> Iterator[str]:
    before, after = (
        [f"{line}\n" for line in s.text.removesuffix("\n").split("\n")] for s in (old, new)
    )
    return difflib.unified_diff(before, after, old.path.name, old.path.name, n=1)
