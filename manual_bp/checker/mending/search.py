"""Trying edits, the likeliest first, until the program passes.

An edit must leave the forward pass and the targets alone, keep every weight learning, and keep the
loss that the right blocks descend.
"""

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain

from manual_bp.checker.judging.comparing import Status
from manual_bp.checker.judging.step import Step
from manual_bp.checker.judging.structure import Finding
from manual_bp.checker.judging.verdict import Judgement
from manual_bp.checker.mending.context import Edit, File, Suspect
from manual_bp.checker.mending.expressions import expression_edits
from manual_bp.checker.mending.statements import statement_edits, untruncated
from manual_bp.checker.running.program import Deadline
from manual_bp.checker.running.source import Source

Edits = dict[str, Source]  # the edited files
# Judges the edited program. Given an earlier verdict, it soon gives up on an edit that is no help.
Trial = Callable[[Edits, Judgement | None], Judgement]

_MOST_FAULTS = 4
_MOST_SUSPECTS = 12  # statements
_RANK = 2.0  # what each place further down the list of suspects adds to an edit's cost


@dataclass
class Mending:
    """Each finding that an edit cured, with that edit and the files as they were before it."""

    cured: list[tuple[Finding, Edit, Edits]] = field(default_factory=list)
    edits: Edits = field(default_factory=dict)
    left: Judgement | None = None  # None if the edited program passes


def mend(judgement: Judgement, sources: Edits, trial: Trial, seconds: float) -> Mending:
    mending, deadline = Mending(left=judgement), Deadline(seconds)
    while mending.left and len(mending.cured) < _MOST_FAULTS:
        current = sources | mending.edits
        if not (found := _cure(mending.left, current, mending.edits, trial, deadline)):
            break
        edit, edits, after = found
        mending.cured.append((mending.left.findings[0], edit, mending.edits))
        mending.edits, mending.left = edits, None if after.verdict == "correct" else after
    # An edit that only lessens a single fault may have nothing to do with it.
    return mending if not mending.left or len(judgement.findings) > 1 else Mending(left=judgement)


def without_truncation(judgement: Judgement, sources: Edits, trial: Trial) -> Judgement | None:
    """The verdict on the program if it went all the way back in time, should that be a pass."""
    for name in {finding.sites[0].span.file for finding in judgement.findings} & sources.keys():
        if "max(" in sources[name].text:
            for changes in untruncated(File(name, sources[name], [])):
                if (
                    after := trial({name: sources[name].edited(changes)}, None)
                ).verdict == "correct":
                    return after
    return None


def _cure(
    judgement: Judgement, sources: Edits, edits: Edits, trial: Trial, deadline: Deadline
) -> tuple[Edit, Edits, Judgement] | None:
    """The first edit that passes or, failing that, that cures the first finding."""
    partly, tried = None, {source.text.replace(" ", "") for source in sources.values()}
    for edit in sorted(_candidates(judgement, sources), key=lambda edit: edit.cost):
        if deadline.has_passed:
            break
        edited = sources[edit.file].edited(edit.changes)
        if (text := edited.text.replace(" ", "")) in tried and edit.cost:
            continue
        tried.add(text)
        more = edits | {edit.file: edited}
        after = trial(more, judgement)
        if after.verdict == "correct" and _keeps_the_task(judgement, after):
            return edit, more, after
        if not partly and _is_better(judgement, after) and _keeps_the_task(judgement, after):
            partly = (edit, more, after) if after.findings else None
            if partly and len(judgement.findings) > 1:
                break
    return partly


def _candidates(judgement: Judgement, sources: Edits) -> Iterator[Edit]:
    step, finding = judgement.step, judgement.findings[0]
    assert step
    nodes = step.nodes[: step.updates[-1].new.index + 1]
    nodes = nodes[: min(step.start, 2000)] + nodes[step.start :]
    spans = [site.span for site in finding.sites if site.span.file in sources]
    files = {name: File(name, sources[name], nodes) for name in {span.file for span in spans}}
    for file in files.values():
        lines = {
            u.new.site.span.statement for u in step.updates if u.new.site.span.file == file.name
        }
        yield from statement_edits(
            file, finding, list(filter(None, map(file.statement, sorted(lines))))
        )
    yield from _expression_candidates(step, finding, files)


def _expression_candidates(step: Step, finding: Finding, files: dict[str, File]) -> Iterator[Edit]:
    """None is in a statement that makes the data, or that the forward pass computes in."""
    fixed = (n for n in step.forward - step.weights if not (n.is_move and n in step.moving))
    forward = {(node.site.span.file, node.site.span.statement) for node in fixed}
    spans = [site.span for site in finding.sites]
    callers = (site.caller.span for site in finding.sites if site.caller)
    nearest = chain(spans[:1], *zip(spans, callers, strict=False), spans)
    places = dict.fromkeys((span.file, span.statement) for span in nearest if span.file in files)
    ranks: dict[tuple[str, ast.stmt], float] = {}
    for rank, (name, line) in enumerate([p for p in places if p not in forward][:_MOST_SUSPECTS]):
        if statement := files[name].statement(line):
            is_helper = rank and isinstance(statement, ast.Return)  # it has a usual formula
            ranks.setdefault((name, statement), rank + 2 * is_helper)
            for earlier in files[name].serving(statement) if rank < 2 else ():
                ranks.setdefault((name, earlier), rank + 0.25)
    for name, file in files.items():
        ranks |= {(name, statement): 1.5 for statement in file.passing_on()}
    answers = {finding.mistake, "sign" * (finding.mistake == "update-climbs")} - {""}
    for (name, statement), place in ranks.items():
        if (name, statement.lineno) not in forward:
            weights = step.weights | step.applied
            suspect = Suspect(files[name], statement, step.forward, step.backward, weights)
            for edit in expression_edits(suspect):
                cost = edit.cost + _RANK * place
                yield edit._replace(cost=cost / 3 if edit.mistake in answers else cost)


def _is_better(before: Judgement, after: Judgement) -> bool:
    def faults(judgement: Judgement) -> tuple[int, int]:
        return len(judgement.structural), sum(not right for right in judgement.blocks.values())

    (a, b), (c, d) = faults(before), faults(after)
    return after.verdict == "wrong" and after.match is not None and (c < a or (c == a and d < b))


def _keeps_the_task(before: Judgement, after: Judgement) -> bool:
    assert before.step
    if not (after.step and after.match):
        return False
    if after.step.learning < before.step.learning or after.step.task != before.step.task:
        return False
    if after.step.repeats_itself > before.step.repeats_itself:
        return False
    if before.match and before.match.having(Status.RIGHT) and not before.match.loss.is_own:
        return after.match.loss.kind == before.match.loss.kind or after.descends_its_own
    return after.descends_its_own or not after.step.reported
