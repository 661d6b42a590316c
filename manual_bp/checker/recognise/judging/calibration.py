"""Finding the function to judge, and the networks that it can take."""

import re
from collections.abc import Iterator
from dataclasses import replace

from numpy.random import Generator

from manual_bp.checker.options import Options
from manual_bp.checker.recognise.exchange import ADAPTER, Candidate, Failure, Submission
from manual_bp.checker.recognise.judging.probing import Calibration, Probing, Unjudged, forms
from manual_bp.checker.recognise.judging.problems import Shape

_EXERCISE_4, _ITS_EXAMPLES = (400, 25, 10), 5000


def calibrate(submission: Submission, options: Options, rng: Generator) -> Calibration:
    """The most promising function that gives a gradient. Being right never promotes a function."""
    every = [c for c in submission.candidates() if options.style in (None, c.style)]
    wanted = [c for c in every if not c.helper]
    if named := ADAPTER if options.adapter else options.function:
        wanted = [
            replace(c, promising=True) for c in every if named in (c.name, *c.name.split("."))
        ]
    if options.arguments:
        penalised = "lam" in options.arguments.split(",")
        wanted = [replace(c, penalised=penalised) for c in wanted if "arguments" in c.conventions]
    wanted = [c for c in wanted if forms(c, options)]
    setbacks: list[Calibration | Unjudged] = []
    for name in dict.fromkeys(c.name for c in wanted):
        group = [c for c in wanted if c.name == name]
        group = [c for c in group if c.sure] or group
        promising = group[0].promising
        try:
            found = _at_best_shape(Probing(submission, group, every, options, rng))
        except Unjudged as setback:
            if (
                promising
                and setback.failure.where
                and (not setbacks or re.search("back|grad", name))
            ):
                raise  # judging an earlier draft in its place would mislead
            if promising:
                setbacks.append(setback)
            continue
        if found.subject.gradient.key and (found.recognised or promising):
            used = (name, found.subject.cost and found.subject.cost.candidate.name)
            others = (c.name for c in wanted if c.promising and c.name not in used)
            return replace(found, others=tuple(dict.fromkeys(others)))
        if found.recognised:  # a right cost, and no gradient
            setbacks.append(found)
    absent = Failure("The adapter defines no function adapter(thetas, X, Y, ...).")
    first = setbacks[0] if setbacks else Unjudged("error" if options.adapter else "", absent)
    if isinstance(first, Unjudged):
        raise first
    return first


def _at_best_shape(probing: Probing) -> Calibration:
    best, candidate = None, probing.group[0]
    for shapes in _shapes(candidate, probing.options):
        # Code may run on a network that it was not written for, if it fixes sizes or has no biases.
        unbiased = not shapes[0].biases and best and not best.recognised
        if best and not (unbiased or (shapes[0].fixed and candidate.fixes)):
            continue
        for found in filter(None, map(probing.at, shapes)):
            if found.exact:
                return found
            best = found if best is None or found.beats(best) else best
        failures = [answer.failure for answer in probing.fruitless if answer.failure]
        certain = [failure for failure in failures if failure.certain]
        if certain and not best and len(candidate.conventions.get("forward", ())) < 2:
            break  # every other shape would meet the same error
    if best:
        return best
    if not certain and (misfits := [a.misfit for a in probing.fruitless if a.misfit]):
        raise Unjudged("undecided", Failure(f"It ran, but {misfits[0]}."), candidate.name)
    # An adapter has one way to be called, and so has the exercise in its own language.
    theirs = failures and (certain or candidate.name == ADAPTER or candidate.language == "octave")
    raise Unjudged("error" if theirs else "", [*certain, *failures, Failure("")][0], candidate.name)


def _shapes(candidate: Candidate, options: Options) -> Iterator[list[Shape]]:
    """Sets of shapes, from the freest to the most particular, which only clear code is given."""
    first, clear = candidate.depths[0], candidate.sure or candidate.promising or options.sizes
    sizes = tuple(options.sizes or candidate.declared)
    if not options.sizes:
        for depth in candidate.depths if clear else [first]:
            yield [Shape(depth, 1)] * (candidate.binary == "likely") + [Shape(depth)]
        if clear:
            yield [Shape(first, K) for K in dict.fromkeys((_EXERCISE_4[-1], sizes[-1]))]
        if candidate.binary == "possible":
            yield [Shape(first, 1)]
        if clear and not options.strict:
            yield [Shape(first, K, biases=False) for K in (None, 1)]
    if clear:
        yield [Shape(len(sizes) - 1, fixed=sizes)]
    if clear and not options.sizes and sizes != _EXERCISE_4:
        yield [Shape(2, fixed=(sizes := _EXERCISE_4))]
    if "m" in candidate.fixes:
        yield [Shape(len(sizes) - 1, fixed=sizes, m=_ITS_EXAMPLES)]
    if clear and not options.sizes:
        yield [Shape(first, widths="equal")]
