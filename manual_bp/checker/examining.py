"""The stages that need no known network: run the program, or feed it, and judge that."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile

from manual_bp.checker.feeding.feeds import feeds
from manual_bp.checker.judging.verdict import Judgement, judge, may_help
from manual_bp.checker.mending.search import Edits
from manual_bp.checker.running.program import Deadline, Feed, Program
from manual_bp.checker.running.watching import STEPS, Run

_CUT_TO = (13, 11, 7)  # odd sizes, which no layer is likely to have


@dataclass
class Examined:
    """A run, how it was started, and its verdict."""

    run: Run
    feed: Feed | None
    judgement: Judgement


def watch(program: Program) -> list[Run]:
    """Its own run, cut down to size if it is too large to record."""
    runs = program.watch()
    for size in _CUT_TO:
        long = next((run.too_long for run in runs if run.too_long), 0)
        if not long or long in program.recorder.sizes or any(run.trains for run in runs):
            break
        program.recorder.sizes[long] = size
        runs = program.watch()
    return runs


def examine(program: Program, runs: list[Run], only_updates: bool = False) -> Examined | None:
    """Training of its own comes first; then ours; then a single step or gradient of its own."""
    for chosen in ([run for run in runs if run.trains], [run for run in runs if run.finder.paths]):
        if found := _worst(program, chosen):
            return found
    fed = _fed(program, only_updates)
    if fed and fed.judgement.verdict != "undecided" and fed.run.finder.paths:
        return fed
    own = None if only_updates else _worst(program, runs)
    return own if own and (own.judgement.verdict != "undecided" or not fed) else fed


def trial(
    program: Program, examined: Examined, edits: Edits, before: Judgement | None
) -> Judgement:
    """The edited program, started in the same way, and judged at weights that are new to it."""

    def watched(steps: int) -> Run:
        return program.watch(examined.feed, edits, examined.run, steps)[0]

    with suppress(Exception):  # an edit can make nonsense
        if not before or may_help(watched(before.number + 1), before):
            run = watched(STEPS)
            if run.groups:
                return judge(run, program.seed + 1)
    return Judgement("undecided")


def _judged(run: Run, seed: int) -> Judgement:
    try:
        return judge(run, seed)
    except Exception as error:  # a replay calls their functions too, on values that are ours
        return Judgement("undecided", f"Its step could not be replayed ({error!r}).")


def _worst(program: Program, runs: list[Run]) -> Examined | None:
    found = [Examined(run, None, _judged(run, program.seed)) for run in runs if run.groups]
    order = ("wrong", "undecided", "correct")
    return min(found, key=lambda each: order.index(each.judgement.verdict), default=None)


def _fed(program: Program, only_updates: bool) -> Examined | None:
    """The first way of calling it that trains. Its layouts must agree before it is called wrong."""
    seconds, undecided = program.seconds / (20 if only_updates else 1), None
    for count, group in enumerate(feeds(program, only_updates)):
        if not count:
            program.watch()  # its functions are instrumented again
            deadline = Deadline(seconds)
        found = list(_trainings(program, group, Deadline(2 * program.seconds)))
        wrong = [each for each in found if each.judgement.verdict == "wrong"]
        right = [each for each in found if each.judgement.verdict == "correct"]
        if wrong and right:
            ways = [each[0].feed.words for each in (right, wrong) if each[0].feed]
            message = "It is right if run as {}, but not as {}.".format(*ways)
            message += " Train it in the file, to show which is meant."
            return replace(wrong[0], judgement=Judgement("undecided", message))
        if wrong or right:
            return (wrong or right)[0]
        undecided = undecided or next(iter(found), None)
        if deadline.has_passed:
            break
    return undecided


def _trainings(program: Program, group: list[Feed], deadline: Deadline) -> Iterator[Examined]:
    for feed in takewhile(lambda _: not deadline.has_passed, group):
        runs = [program.drive(feed)] if feed.calls else program.watch(feed)
        for run in [run for run in runs if run.trains or (run.groups and feed.calls)][:1]:
            run.statement = run.statement or 10**6
            judgement = _judged(run, program.seed)
            # A layout that it was not written for broadcasts. Labels that it was not written
            # for leave a softmax with no target, and then not even the last layer fits.
            misread = feed.files and judgement.match and not any(judgement.match.factors.values())
            is_unmeasured = judgement.verdict == "wrong" and not judgement.match
            if judgement.step and not (judgement.broadcasts or misread or is_unmeasured):
                yield Examined(run, feed, judgement)
                if judgement.verdict == "correct":
                    return
