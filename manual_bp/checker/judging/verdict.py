"""From a recorded run to a verdict."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from manual_bp.checker.judging.comparing import TOLERANCE, Comparison, Match, Status
from manual_bp.checker.judging.explaining import climbing, explain
from manual_bp.checker.judging.losses import COST, has_target
from manual_bp.checker.judging.step import Step
from manual_bp.checker.judging.structure import Finding, fixed_parameters, structural_faults
from manual_bp.checker.judging.updates import Update
from manual_bp.checker.running.watching import Run
from manual_bp.gradcheck import Node, ancestors, descendants

_BUDGET = 8_000  # operations in the steps judged; past it, two steps that cover every block do
_REWARD = re.compile(r"likel|reward|objective|score|fitness|\bll\b|log_?lik", re.I)


@dataclass
class Judgement:
    verdict: str  # "correct", "wrong" or "undecided"
    message: str = ""
    blocks: dict[str, bool] = field(default_factory=dict)  # True where right
    notes: list[str] = field(default_factory=list)
    step: Step | None = None  # the one that failed, or else the last judged
    structural: list[Finding] = field(default_factory=list)
    comparison: Comparison | None = None
    match: Match | None = None
    number: int = 0  # of the step, from 0

    @property
    def descends_its_own(self) -> bool:
        return bool(self.comparison and self.match and self.comparison.is_own_loss(self.match.loss))

    @property
    def broadcasts(self) -> bool:
        """Whether an output and its target, or a weight and its change, differ in shape."""
        errors = [error for error in self.step.seeds if has_target(error)] if self.step else []
        sizes = ({getattr(a, "size", 1) for a in e.arguments if a != 1} for e in errors)
        uneven = any(len(each) > 1 for each in sizes)
        return uneven or any(
            finding.mistake == "gradient-broadcasts" for finding in self.structural
        )

    @cached_property
    def findings(self) -> list[Finding]:
        """Locating takes longer than judging, so it waits until it is wanted."""
        if not (self.step and self.comparison and self.match) or self.verdict != "wrong":
            return self.structural
        with np.errstate(all="ignore"):
            found = explain(self.comparison, self.match) if not self.match.fits else []
        if self.match.fits and not all(self.blocks.values()) and not self.structural:
            found.append(climbing(self.step, self.match))
        return [*self.structural, *found]


def judge(run: Run, seed: int) -> Judgement:
    nodes, groups = run.tape.nodes, run.groups
    rng, seen, spent = np.random.default_rng(seed), set[str](), 0
    judged: list[Judgement] = []
    steps = _Steps(nodes, groups)
    with np.errstate(all="ignore"):
        for k in range(len(groups)):
            if k > 1 and spent > _BUDGET and seen >= judged[-1].blocks.keys():
                break
            if not steps.is_whole(k):
                continue
            if judged and steps[k].is_large and seen >= judged[-1].blocks.keys():
                return _without_numbers(steps[k]) or _overall(judged, seen)
            judgement = _judge_step(steps[k], steps[k + 1], rng, len(groups) > 1 and k == 0)
            if judgement.verdict == "wrong":
                return replace(judgement, number=k)
            judged.append(judgement)
            seen |= {name for name, measured in judgement.blocks.items() if measured}
            spent += len(steps[k].feeding)
    return _overall(judged, seen)


def may_help(run: Run, before: Judgement) -> bool:
    """A quick look at an edited run. Its forward pass is the same, so the old slopes still serve."""
    if not run.groups:
        return False
    if before.structural or not (before.step and before.comparison and before.match):
        return True
    step = _Steps(run.tape.nodes, run.groups)[before.number]
    if step is None or before.step.carries_state:
        return step is not None
    with np.errstate(all="ignore"):
        matches = before.comparison.matches_of(step)
    now = before.match
    return any(m.rank > now.rank or (m.fits and (m.factor or 0) * (now.factor or 0) < 0) for m in matches)


class _Steps:
    def __init__(self, nodes: list[Node], groups: list[list[Update]]) -> None:
        self.nodes, self.groups = nodes, groups
        self.ends = [0, *(group[-1].new.index + 1 for group in groups), len(nodes)]
        first = {nodes[index] for update in groups[0] for index in update.sources}
        self.trained = descendants(first, nodes) if groups[1:] else set()
        self._made: dict[int, Step] = {}

    def __getitem__(self, k: int) -> Step | None:
        if k < len(self.groups) and k not in self._made:
            start, end = self.ends[k], self.ends[k + 2]
            self._made[k] = Step(self.nodes, self.groups[k], start, end, self.trained)
        return self._made.get(k)

    def is_whole(self, k: int) -> bool:
        """Weights that start as one shared number cannot be told apart in the first step."""
        addresses = np.concatenate([update.addresses for update in self.groups[k]], axis=None)
        if len(self.groups) == 1 or k:
            return True
        return len(np.unique(addresses)) == len(addresses) and len(self.groups[0]) >= len(
            self.groups[1]
        )


def _judge_step(
    step: Step, following: Step | None, rng: np.random.Generator, first: bool
) -> Judgement:
    """`blocks` says, unless the verdict is wrong, which were measured."""
    if not step.seeds:
        return Judgement("undecided", "No output meets a target on the way to the update.")
    if not step.forward.isdisjoint(step.applied):
        return Judgement("undecided", "It runs the forward pass again between one step's updates.")
    structural = list(structural_faults(step, following))
    doubted: list[str] = []
    if not first:
        frozen, doubted = fixed_parameters(step)
        if step.applied:
            structural += frozen
        else:  # its gradient may be there, under a name that says nothing
            doubted += [finding.weights[0] for finding in frozen]
    comparison, match = _compare(step, rng)
    doubt = _doubt(step, comparison, match) if match else _NO_POINT
    spoiled = {name for finding in structural for name in finding.weights}
    if doubt or not match:
        if structural and match and not step.unfollowed:
            return Judgement("wrong", "", dict.fromkeys(spoiled, False), [], step, structural)
        return Judgement("undecided", doubt, step=step)
    penalty = _penalty_fault(step, comparison, match) if match.fits else None
    structural += [penalty] if penalty else []
    descends = _descends(step, match)
    if descends is None:
        return Judgement(
            "undecided", f"It climbs {match.loss.words}, which may be meant.", step=step
        )
    if structural or not (match.fits and descends):
        spoiled = {name for finding in structural for name in finding.weights}
        right = {
            b.name: s is Status.RIGHT and descends
            for b, s in match.statuses.items()
            if s is not Status.UNSEEN
        }
        blocks = right | dict.fromkeys(spoiled, False)
        return Judgement("wrong", "", blocks, [], step, structural, comparison, match)
    if doubted:
        message = f"No update of {doubted[0]} was found, which may be meant. The rest is right."
        return Judgement("undecided", message, step=step, match=match)
    blocks = {block.name: status is Status.RIGHT for block, status in match.statuses.items()}
    return Judgement(
        "correct", "", blocks, list(_notes(step, comparison, match)), step, [], comparison, match
    )


def _without_numbers(step: Step) -> Judgement | None:
    faults = [*structural_faults(step, None), *fixed_parameters(step)[0]]
    spoiled = dict.fromkeys((name for fault in faults for name in fault.weights), False)
    return Judgement("wrong", "", spoiled, [], step, faults) if faults else None


_NO_POINT = "Its step gave no finite numbers at any of the weights tried."


def _compare(step: Step, rng: np.random.Generator) -> tuple[Comparison, Match | None]:
    """A failure counts only where the step would have taken the branches that were recorded."""
    for near in (True,) if step.is_large and step.decisions else (False, True):
        comparison = Comparison(step, rng, near)
        match = _best(comparison) if comparison else None
        if match and (
            match.fits
            or (match.factors and not comparison.left_its_branches and _is_measured(match))
        ):
            break
    return comparison, match


def _is_measured(match: Match) -> bool:
    return len(match.having(Status.UNSEEN)) < len(match.statuses)


def _best(comparison: Comparison) -> Match:
    """A usual loss says which way is down. Of those that fit equally, the program's own is meant."""
    step = comparison.step
    matches = comparison.matches()
    usual = [match for match in matches if not match.loss.is_own]
    if step.own and not any(match.fits for match in matches):
        matches += [m for m in comparison.matches(with_decay=True) if m.loss.is_own and m.fits]
    own = [
        match
        for match in matches
        if match.loss.is_own and (match.fits or COST.search(match.loss.words))
    ]
    return max(
        [*usual, *own],
        key=lambda m: (
            m.rank,
            m.fits and not m.loss.is_own,
            _is_measured(m),
            comparison.is_own_loss(m.loss),
        ),
    )


def _doubt(step: Step, comparison: Comparison, match: Match) -> str:
    """Why a step that fits no loss may still be right."""
    if match.fits:
        return ""
    if lost := step.unfollowed:
        return f"A value on line {lost[0].site.span.line} comes from code that could not be followed."
    if not _is_measured(match):
        return "The loss has no slope that could be measured: its units may be steps, or saturated."
    if not match.having(Status.WRONG, Status.SCALED):
        names = ", ".join(block.name for block in match.having(Status.CLOSE)) or "it"
        return f"The gradient of {names} is off by less than 0.1%, as a rounded constant would make it."
    if comparison.is_level(match.having(Status.WRONG)):
        return "Some weights change though the loss is level in them, as behind a step function."
    if not any(match.factors.values()):
        if not any(map(has_target, step.seeds)) and not step.own:
            return "No loss that it may descend was found. Compute the loss, and it will be used."
        extra = (p for n in step.backward if n.kind == "mul" for p in n.parents)
        weights = [p for p in extra if p.size > 1 and p not in step.moving and p.is_real]
        known = step.forward | ancestors(step.seeds)
        if any(not (ancestors([p]) & known) and np.ptp(p.value) for p in weights):
            return "It weights its errors, so its loss is not a usual one. Compute the loss, and it will be used."
    return ""


def _descends(step: Step, match: Match) -> bool | None:
    """A gradient that is not applied may have either sign."""
    if not match.fits or not step.applied or (match.factor or 0) < 0:
        return True
    if not match.loss.is_own:
        return False
    return (
        True
        if _REWARD.search(match.loss.words)
        else False
        if COST.search(match.loss.words)
        else None
    )


def _penalty_fault(step: Step, comparison: Comparison, match: Match) -> Finding | None:
    """The decay must shrink the weights, and by as much as a penalty in the program's loss says."""
    sites = [node.site for node in step.penalties]
    if step.applied and (growing := comparison.not_shrinking()):
        wrong = "The penalty's term does not pull the weights towards zero."
        return Finding("regularisation-scale", sites, [block.name for block in growing], wrong)
    for own in comparison.matches(with_decay=True) if any(map(step.without_penalty, step.own)) else ():
        if (
            own.loss.is_own
            and step.without_penalty(own.loss)
            and own.having(Status.WRONG, Status.SCALED)
        ):
            blocks = own.having(Status.WRONG, Status.SCALED)
            if comparison.differs_by_penalty(own.loss, match.loss):
                wrong = f"The gradient fits the data term of {own.loss.words}, but not its penalty."
                mistake = "regularisation-scale" if sites else "missing-regularisation"
                sites += [update.new.site for block in blocks for update in block.updates]
                return Finding(mistake, sites, [block.name for block in blocks], wrong)
    return None


def _notes(step: Step, comparison: Comparison, match: Match) -> list[str]:
    notes = []
    printed = [loss.words for loss in step.reported]
    if (
        printed
        and not comparison.is_own_loss(match.loss)
        and not any(map(step.without_penalty, step.own))
    ):
        notes.append(f"It reports {printed[0]}, but what it descends is {match.loss.words}.")
    if step.clipped:
        notes.append("It clips gradients; they were judged before that.")
    if step.rescaled or step.state:
        notes.append(
            "The optimiser gets the right gradient and moves against it. Its own formula was not checked."
        )
    if not step.applied:
        notes.append("No update was seen, so only the gradient was judged.")
    return notes


def _overall(judged: list[Judgement], seen: set[str]) -> Judgement:
    """A step with nothing to measure, such as XOR's (0, 0), is made up for by the others."""
    passed = [judgement for judgement in judged if judgement.verdict == "correct"]
    doubts = [j for j in judged if j.verdict != "correct" and "could be measured" not in j.message]
    if doubts or not passed:
        return (doubts or judged or [Judgement("undecided", _NO_POINT)])[0]
    last = passed[-1]
    assert last.match
    if unseen := [name for name in last.blocks if name not in seen]:
        message = f"The gradient of {', '.join(unseen)} was zero wherever it was tried; the rest is right."
        return Judgement("undecided", message, step=last.step)
    steps = f"{len(passed)} step{'s' * (len(passed) > 1)}"
    message = (
        f"In {steps}, at random weights, each change is the same multiple of the gradient of "
        f"{last.match.loss.words}, to {TOLERANCE:.0e}."
    )
    notes = list(dict.fromkeys(note for judgement in passed for note in judgement.notes))
    return Judgement(
        "correct",
        message,
        dict.fromkeys(last.blocks, True),
        notes,
        last.step,
        [],
        last.comparison,
        last.match,
    )
