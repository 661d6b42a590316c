"""Finding the function to judge, the networks that it can take, and how it wants to be called."""

import re
from collections.abc import Iterator
from dataclasses import replace

from numpy.random import Generator

from manual_bp.checker.options import Options
from manual_bp.checker.recognise.exchange import CERTAIN, Candidate, Failure, Submission
from manual_bp.checker.recognise.judging.probing import Calibration, Probing, Unjudged, forms
from manual_bp.checker.recognise.judging.problems import Shape
from manual_bp.checker.recognise.styles.ng import ADAPTER

_EXERCISE = (400, 25, 10)
_COURSE = {400, 401, 25, 26, 5000}


def calibrate(submission: Submission, options: Options, rng: Generator) -> Calibration:
    """The most promising function that gives a gradient. Being right never promotes a function."""
    candidates = [c for c in submission.candidates() if options.style in (None, c.style)]
    function = ADAPTER if options.adapter else options.function
    if function:
        wanted = [c for c in candidates if function in (c.name, *c.name.split("."))]
    else:
        wanted = [c for c in candidates if not c.helper]
    if options.arguments:
        penalised = "lam" in options.arguments.split(",")
        wanted = [replace(c, penalised=penalised) for c in wanted if "arguments" in c.conventions]
    wanted = [c for c in wanted if forms(c, options)]
    setbacks: list[Unjudged] = []
    for name in dict.fromkeys(c.name for c in wanted):
        group = [c for c in wanted if c.name == name]
        group = [c for c in group if c.sure] or group
        try:
            found = _at_best_shape(submission, group, candidates, options, rng)
        except Unjudged as setback:
            serious = not setbacks or re.search("back|grad", name, re.IGNORECASE)
            if setback.failure.where and group[0].promising and serious:
                raise  # judging an earlier draft in its place would mislead
            setbacks.append(setback)
            continue
        cost = found.subject.cost.candidate.name if found.subject.cost else ""
        others = (c.name for c in wanted if c.promising and c.name not in (name, cost))
        return replace(found, others=tuple(dict.fromkeys(others)))
    if setbacks:
        raise setbacks[0]
    if not function and (imported := [c.name for c in candidates if c.helper and c.promising]):
        message = f"It only imports {imported[0]}: check that file, or pass --function."
        raise Unjudged("error", Failure(message))
    what = f"called {function} " if function else ""
    message = f"No function {what}takes parameters, X and y in a form that is known and allowed."
    raise Unjudged("error", Failure(f"{message} Use --function, --arguments or --adapter."))


def _at_best_shape(
    submission: Submission,
    group: list[Candidate],
    others: list[Candidate],
    options: Options,
    rng: Generator,
) -> Calibration:
    best, failures = None, [Failure("No such network exists.", progress=-1)]
    for shapes in _shapes(group[0], options):
        # Code that has the course's sizes in it may run on others, yet be right only on those.
        if best and not (shapes[0].fixed and _COURSE & set(group[0].numbers)):
            continue
        for shape in shapes:
            # Where dimensions coincide, code gets past the very line that it should be told about.
            telling = failures if shape.widths == "unequal" else []
            found = Probing(submission, group, others, options, shape, rng, telling).calibration()
            if found and found.exact:
                return found
            if found and (best is None or found.score > best.score + 0.15):
                best = found
        furthest = max(failures, key=lambda failure: failure.progress)
        if furthest.progress >= CERTAIN and len(group[0].conventions.get("forward", ())) < 2:
            break  # every other shape would meet the same error
    if best is None:
        raise Unjudged("error", furthest, group[0].name)
    return best


def _shapes(candidate: Candidate, options: Options) -> Iterator[list[Shape]]:
    """Sets of shapes, from the freest to the most particular."""
    first = Shape(candidate.depths[0])
    if not options.sizes:
        for depth in candidate.depths:
            yield [Shape(depth, 1)] * (candidate.binary == "likely") + [Shape(depth)]
        yield [replace(first, outputs=K) for K in dict.fromkeys((10, candidate.declared[-1]))]
        if candidate.binary == "possible":
            yield [replace(first, outputs=1)]
    sizes = tuple(options.sizes or candidate.declared)
    yield [Shape(len(sizes) - 1, fixed=sizes)]
    if not options.sizes and sizes != _EXERCISE:
        yield [Shape(2, fixed=(sizes := _EXERCISE))]
    if 5000 in candidate.numbers:
        yield [Shape(len(sizes) - 1, fixed=sizes, m=5000)]
    if not options.sizes:
        yield [replace(first, widths="equal")]
