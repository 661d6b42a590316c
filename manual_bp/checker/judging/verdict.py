"""From a recorded run to a verdict."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from manual_bp.checker.judging.comparing import TOLERANCE, Comparison, Match, Status
from manual_bp.checker.judging.doubts import UNMEASURED, doubt
from manual_bp.checker.judging.explaining import explain
from manual_bp.checker.judging.losses import COST, UNUSUAL, has_target
from manual_bp.checker.judging.step import Step, Steps
from manual_bp.checker.judging.structure import Finding, fixed_parameters, structural_faults
from manual_bp.checker.running.watching import Run
from manual_bp.gradcheck import in_order

_BUDGET = 8_000  # operations in the steps judged; past it, two steps that cover every block do
_REWARD = re.compile(r"likel|reward|objective|score|fitness|\bll\b|log_?lik", re.I)
_NO_POINT = "Its step gave no finite numbers at any of the weights tried."


@dataclass
class Judgement:
    verdict: str  # "correct", "wrong" or "undecided"
    message: str = ""
    step: Step | None = None  # the one that failed, or else the last judged
    comparison: Comparison | None = None
    match: Match | None = None
    structural: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    number: int = 0  # of the step, from 0

    @cached_property
    def blocks(self) -> dict[str, bool]:
        """True where right. Those that could not be measured are left out."""
        statuses = self.match.statuses if self.match else {}
        climbs = self.verdict == "wrong" and self.match and self.match.fits and not self.structural
        seen = {
            b.name: s is Status.RIGHT and not climbs
            for b, s in statuses.items()
            if s is not Status.UNSEEN
        }
        return seen | {name: False for finding in self.structural for name in finding.weights}

    @cached_property
    def findings(self) -> list[Finding]:
        """Locating takes longer than judging, so it waits until it is wanted."""
        if self.verdict != "wrong" or not (self.comparison and self.match):
            return self.structural
        with np.errstate(all="ignore"):
            return [*self.structural, *explain(self.comparison, self.match)]

    @property
    def descends_its_own(self) -> bool:
        return bool(self.comparison and self.match and self.comparison.is_own_loss(self.match.loss))

    @property
    def broadcasts(self) -> bool:
        """Whether an output and its target, or a weight and its change, differ in shape."""
        errors = filter(has_target, self.step.seeds if self.step else ())
        sizes = ({getattr(a, "size", 1) for a in e.arguments if a != 1} for e in errors)
        uneven = any(len(each) > 1 for each in sizes)
        return uneven or any(fault.mistake == "gradient-broadcasts" for fault in self.structural)


@np.errstate(all="ignore")
def judge(run: Run, seed: int) -> Judgement:
    steps, rng = Steps(run.tape.nodes, run.groups), np.random.default_rng(seed)
    judged: list[Judgement] = []
    seen, spent = set[str](), 0
    for k in filter(steps.is_whole, range(len(steps))):
        covered = bool(judged) and seen >= {block.name for block in steps[k - 1].blocks}
        if covered and k > 1 and spent > _BUDGET:
            break
        step, following = steps[k], steps[k + 1] if k + 1 < len(steps) else None
        faults, doubted = fixed_parameters(step) if k or not following else ([], [])
        faults = [*structural_faults(step, following), *faults]
        if covered and step.is_large and not faults and not doubted:
            break
        judgement = _judge_step(step, faults, rng)
        if judgement.verdict == "wrong":
            return replace(judgement, number=k)
        if judgement.verdict == "correct" and doubted:
            judged.append(Judgement("undecided", f"{doubted[0]} The rest is right.", step))
            break
        judged.append(judgement)
        seen |= judgement.blocks.keys()
        spent += len(step.feeding)
    return _overall(judged, seen)


@np.errstate(all="ignore")
def may_help(run: Run, before: Judgement) -> bool:
    """A quick look at an edited run. It has the same forward pass, so the old slopes serve."""
    steps, now = Steps(run.tape.nodes, run.groups), before.match
    if before.structural or before.number >= len(steps):
        return bool(before.structural and len(steps))
    if not (before.comparison and now) or before.comparison.step.carries_state:
        return True
    matches = before.comparison.matches_of(steps[before.number])
    return any(
        m.rank > now.rank or (m.fits and (m.factor or 0) * (now.factor or 0) < 0) for m in matches
    )


def _judge_step(step: Step, faults: list[Finding], rng: np.random.Generator) -> Judgement:
    if not step.seeds:
        return Judgement("undecided", "No output meets a target on the way to the update.")
    if not step.forward.isdisjoint(step.applied):
        return Judgement("undecided", "It runs the forward pass again between one step's updates.")
    comparison, match = _compare(step, rng)
    if match is None:
        return Judgement("undecided", _NO_POINT, step)
    if reason := doubt(comparison, match):
        is_sure = faults and not step.unfollowed
        return (
            Judgement("wrong", "", step, structural=faults)
            if is_sure
            else Judgement("undecided", reason, step)
        )
    faults += _penalty_faults(comparison, match) if match.fits else []
    loss, climbs = match.loss, match.fits and step.applied and (match.factor or 0) > 0
    if climbs and loss.is_own and not COST.search(loss.words):
        if not _REWARD.search(loss.words):
            return Judgement("undecided", f"It climbs {loss.words}, which may be meant.", step)
        climbs = False
    if faults or climbs or not match.fits:
        return Judgement("wrong", "", step, comparison, match, faults)
    return Judgement("correct", "", step, comparison, match, notes=[*_notes(comparison, match)])


def _compare(step: Step, rng: np.random.Generator) -> tuple[Comparison, Match | None]:
    """A failure counts only where the step would have taken the branches that were recorded."""
    for near in (True,) if step.is_large and step.decisions else (False, True):
        comparison = Comparison(step, rng, near)
        match = _best(comparison) if comparison else None
        if match and (match.fits or (match.is_measured and not comparison.left_its_branches)):
            break
    return comparison, match


def _best(comparison: Comparison) -> Match:
    """A usual loss says which way is down. Failing a fit, the program's own loss is meant."""
    matches = comparison.matches()
    if comparison.step.own and not any(match.fits for match in matches):
        matches += [m for m in comparison.matches(with_decay=True) if m.loss.is_own and m.fits]
    usual = [match for match in matches if not match.loss.is_own]
    if comparison.step.reported:  # then that says what is meant
        usual = [match for match in usual if match.loss.kind not in UNUSUAL]
    own = [m for m in matches if m.loss.is_own and (m.fits or COST.search(m.loss.words))]

    def merit(match: Match) -> tuple[object, ...]:
        is_usual = match.fits and not match.loss.is_own
        return match.rank, is_usual, match.is_measured, comparison.is_own_loss(match.loss)

    return max([*usual, *own], key=merit)


def _penalty_faults(comparison: Comparison, match: Match) -> Iterator[Finding]:
    """The decay must shrink the weights, and by as much as a penalty in the loss says."""
    step = comparison.step
    sites = [node.site for node in in_order(step.penalties)]
    if step.applied and (growing := comparison.not_shrinking()):
        wrong = "The penalty's term does not pull the weights towards zero."
        yield Finding("regularisation-scale", sites, [block.name for block in growing], wrong)
    elif any(map(step.without_penalty, step.own)):
        for own in comparison.matches(with_decay=True):
            blocks = own.having(Status.WRONG, Status.SCALED)
            if (
                blocks
                and step.without_penalty(own.loss)
                and comparison.differs_by_penalty(own.loss, match.loss)
            ):
                yield Finding(
                    "regularisation-scale" if sites else "missing-regularisation",
                    sites + [block.updates[0].new.site for block in blocks],
                    [block.name for block in blocks],
                    f"The gradient fits the data term of {own.loss.words}, but not its penalty.",
                )
                return


def _notes(comparison: Comparison, match: Match) -> Iterator[str]:
    step = comparison.step
    if step.reported and not (
        comparison.is_own_loss(match.loss) or any(map(step.without_penalty, step.own))
    ):
        yield f"It reports {step.reported[0].words}, but what it descends is {match.loss.words}."
    if step.optimiser.clipped & step.plain_calls.keys():
        yield "It clips gradients; they were judged before that."
    if step.optimiser.rescaled & step.plain_calls.keys() or step.state:
        yield "The optimiser moves against the right gradient. Its own formula was not checked."
    if not step.applied:
        yield "No update was seen, so only the gradient was judged."


def _overall(judged: list[Judgement], seen: set[str]) -> Judgement:
    """A step with nothing to measure, such as XOR's (0, 0), is made up for by the others."""
    passed = [judgement for judgement in judged if judgement.verdict == "correct"]
    doubts = [j for j in judged if j.verdict != "correct" and j.message != UNMEASURED]
    if doubts or not passed:
        return (doubts or judged or [Judgement("undecided", _NO_POINT)])[0]
    last = passed[-1]
    assert last.step
    assert last.match
    names = [block.name for block in last.step.blocks]
    if unseen := ", ".join(name for name in names if name not in seen):
        message = f"The gradient of {unseen} was zero wherever it was tried. The rest is right."
        return Judgement("undecided", message, last.step)
    message = (
        f"In {len(passed)} step{'s' * (len(passed) > 1)}, at random weights, each change is the "
        f"same multiple of the gradient of {last.match.loss.words}, to {TOLERANCE:.0e}."
    )
    notes = list(dict.fromkeys(note for judgement in passed for note in judgement.notes))
    overall = replace(last, message=message, notes=notes)
    overall.blocks = dict.fromkeys(names, True)
    return overall
