"""Finding the mistakes that, made on purpose, give the same numbers as the code.

The cost and the gradient are explained apart, each in two stages: the data term from problems with
λ = 0, then the penalty from the same problems with λ > 0. Each stage tries mistakes of structure,
fewest first, and fits whatever factor is left over.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations, product
from typing import Any, NamedTuple

import numpy as np

from manual_bp.checker.recognise.exchange import Problem
from manual_bp.checker.recognise.judging import allowances, faults
from manual_bp.checker.recognise.judging.comparison import BLOCKS, Tolerance, gap, size
from manual_bp.checker.recognise.judging.factors import (
    Factor,
    Observation,
    data_faults,
    fit,
    penalty_fault,
)
from manual_bp.checker.recognise.judging.model import Fault, Hypothesis, Result
from manual_bp.primitives import Array

_LOOSE = 3e-4  # to name a gross mistake in code that also has an ε somewhere
_PAIRS_UP_TO = 3000  # parameters; past that, two mistakes of structure at once take too long


class Sample(NamedTuple):
    problem: Problem
    result: Result


@dataclass(frozen=True)
class Explanation:
    """A model of the code's cost, or of its gradient."""

    model: Hypothesis
    complete: bool
    tolerance: float

    @property
    def mistakes(self) -> list[Fault]:
        return [fault for fault in self.model.faults if fault.id]


class Diagnosis(NamedTuple):
    cost: Explanation
    gradient: Explanation

    @property
    def complete(self) -> bool:
        return self.cost.complete and self.gradient.complete

    @property
    def ids(self) -> set[str]:
        return {fault.id for side in self for fault in side.mistakes}

    @property
    def tolerance(self) -> Tolerance:
        return Tolerance(self.cost.tolerance, self.gradient.tolerance)

    def predict(self, problem: Problem) -> Result:
        return Result(self.cost.model(problem).cost, self.gradient.model(problem).grads)


def diagnose(
    model: Hypothesis, samples: Sequence[Sample], fresh: Sequence[Sample], tolerance: Tolerance
) -> Diagnosis:
    """Fit on `samples`, and keep only what then predicts `fresh`. All are of one size."""
    return Diagnosis(
        _Cost(model, samples, fresh, tolerance.cost).explain(),
        _Gradient(model, samples, fresh, tolerance.gradient).explain(),
    )


class _Side:
    step: str  # where an ε would be

    def __init__(
        self,
        model: Hypothesis,
        samples: Sequence[Sample],
        fresh: Sequence[Sample],
        tolerance: float,
    ) -> None:
        self.model, self.tolerance = model, tolerance
        usable = [s for s in samples if self.parts(s.result)]
        self.fresh = [s for s in fresh if self.parts(s.result)]
        self.plain = [s for s in usable if not s.problem.lam]
        self.penalised = [s for s in usable if s.problem.lam]
        self.sizes = samples[0].problem.sizes
        self.depth = len(self.sizes) - 1

    def parts(self, result: Result) -> list[Any]:
        raise NotImplementedError

    def data_term(self) -> Iterator[tuple[Hypothesis, list[Factor]]]:
        """Models that fit where λ = 0, each with the factor on each of its parts."""
        raise NotImplementedError

    def penalty(self, model: Hypothesis, factors: list[Factor]) -> Hypothesis | None:
        raise NotImplementedError

    def explain(self) -> Explanation:
        if not self.plain:
            return Explanation(self.model, True, self.tolerance)
        found = self._search()
        if not found.complete and self.tolerance < _LOOSE:
            self.tolerance = _LOOSE
            loose = self._search()
            if len(loose.mistakes) > len(found.mistakes):
                return loose
        return found

    def _search(self) -> Explanation:
        harmless = ((model, [Factor()] * self.depth) for model in self._harmless())
        for model, factors in chain(harmless, self.data_term()):
            if self.predicts(model, [s for s in self.fresh if not s.problem.lam]):
                whole = self.penalty(model, factors) if self.penalised else model
                if whole and self.predicts(whole, self.fresh):
                    return Explanation(whole, True, self.tolerance)
                return Explanation(model, False, self.tolerance)
        return Explanation(self.model, False, self.tolerance)

    def _harmless(self) -> Iterator[Hypothesis]:
        guarded = map(self._with_epsilon, allowances.epsilons(self.model.variant, self.step))
        return (m for m in chain([self.model], guarded) if m and self.predicts(m, self.plain))

    def _with_epsilon(self, fault: Callable[[float], Fault]) -> Hypothesis | None:
        """Newton's method for the ε that gives the first sample."""
        problem, result = self.plain[0]

        def flat(result: Result) -> Array:
            return np.concatenate([np.ravel(part) for part in self.parts(result)])

        epsilon = 0.0
        for _ in range(4):
            here, there = (flat(self.model.plus([fault(epsilon + e)])(problem)) for e in (0, 1e-8))
            slope = (there - here) / 1e-8
            with np.errstate(all="ignore"):
                epsilon += float(slope @ (flat(result) - here) / (slope @ slope))
            if not 0 < epsilon < allowances.MAX_EPSILON:
                return None
        return self.model.plus([fault(epsilon)])

    def predicts(self, model: Hypothesis, samples: Sequence[Sample]) -> bool:
        for problem, result in samples:
            ours = self.parts(model(problem))
            if not ours or max(map(gap, self.parts(result), ours)) > self.tolerance:
                return False
        return True

    def observe(self, actual: Any, unit: Any, problem: Problem, whole: Any) -> Observation:
        return Observation(actual, unit, problem.m, self.tolerance * size(whole))


class _Cost(_Side):
    step = "loss"

    def parts(self, result: Result) -> list[Any]:
        return [] if result.cost is None else [result.cost]

    def data_term(self) -> Iterator[tuple[Hypothesis, list[Factor]]]:
        factor = fit([self.observe(r.cost, self.model(p).cost, p, r.cost) for p, r in self.plain])
        if factor and factor.k:
            yield self.model.plus(data_faults(factor, self.sizes)), [factor]
        unbracketed = self.model.plus([faults.unbracketed_penalty(self.depth)])
        if self.predicts(unbracketed, self.plain):
            yield unbracketed, [Factor()]

    def penalty(self, model: Hypothesis, factors: list[Factor]) -> Hypothesis | None:
        for structure in [[], *([fault] for fault in faults.cost_penalty_faults(self.depth))]:
            trial, observations = model.plus(structure), []
            for problem, result in self.penalised:
                base, full = trial(replace(problem, lam=0.0)).cost, trial(problem).cost
                theirs, ours = np.array([result.cost, full], dtype=np.float64) - (base or 0)
                observations.append(self.observe(theirs, ours, problem, result.cost))
            if factor := fit(observations):
                return trial.plus([penalty_fault(factor, factors[0])])
        return None


class _Gradient(_Side):
    step = "delta"

    def parts(self, result: Result) -> list[Any]:
        return result.grads or []

    def data_term(self) -> Iterator[tuple[Hypothesis, list[Factor]]]:
        problem, result = self.plain[0]
        singles = self._distinct(faults.backward_faults(self.model.variant, self.depth))
        if result.answer.mutated:
            singles.insert(0, [faults.LOST_BIASES])
        layouts = [[], *([fault] for fault in faults.layout_faults(self.depth))]
        searches = [product([[]], layouts), product(singles, layouts)]
        if sum(theta.size for theta in problem.thetas) <= _PAIRS_UP_TO:
            pairs = (a + b for a, b in combinations(singles, 2) if a[0].id != b[0].id)
            searches.append(product(pairs, [[]]))
        unscrambled = {id(layout): _unscrambled(result, layout) for layout in layouts[1:]}
        last, ours = None, None
        for structure, layout in chain(*searches):
            if structure is not last:
                last, ours = structure, self.model.plus(structure)(problem).grads
            theirs = unscrambled.get(id(layout), self.parts(result))
            if ours and all(map(self._parallel, reversed(theirs), reversed(ours))):
                yield from self._scaled(self.model.plus(structure), layout)

    def _distinct(self, candidates: Iterator[Fault]) -> list[list[Fault]]:
        """Without the faults that change nothing here, or the same as an earlier one."""
        problem = self.plain[0].problem
        seen, kept = {self._fingerprint(self.model, problem), None}, []
        for fault in candidates:
            fingerprint = self._fingerprint(self.model.plus([fault]), problem)
            if fingerprint not in seen or fault.step == "delta":  # those differ in company
                seen.add(fingerprint)
                kept.append([fault])
        return kept

    def _fingerprint(self, model: Hypothesis, problem: Problem) -> tuple[str, ...] | None:
        return tuple(f"{np.sum(g**2):.9g}" for g in self.parts(model(problem))) or None

    def _parallel(self, theirs: Array, ours: Array) -> bool:
        a, b = theirs[:, 1:], ours[:, 1:]
        with np.errstate(all="ignore"):
            return gap(b * (np.vdot(a, b) / np.vdot(b, b)), a, size(theirs)) <= self.tolerance

    def _scaled(
        self, model: Hypothesis, layout: list[Fault]
    ) -> Iterator[tuple[Hypothesis, list[Factor]]]:
        views = [(p, _unscrambled(r, layout), self.parts(model(p))) for p, r in self.plain]
        scales: list[Fault] = []
        factors: list[Factor] = []
        for l, (block, at) in product(range(self.depth), BLOCKS.items()):
            factor = fit([self.observe(a[l][at], b[l][at], p, a[l]) for p, a, b in views])
            if factor is None or (block == "weights" and not factor.k):
                return
            scales += data_faults(factor, self.sizes, l + 1, block)
            factors += [factor] * (block == "weights")
        yield model.plus([*scales, *layout]), factors

    def penalty(self, model: Hypothesis, factors: list[Factor]) -> Hypothesis | None:
        layout = [fault for fault in model.faults if fault.step == "cost_and_gradient"]
        for l in range(self.depth):
            for structure in [[], *([fault] for fault in faults.gradient_penalty_faults(l + 1))]:
                trial, observations = model.plus(structure), []
                without = trial.plus([penalty_fault(Factor(0.0), Factor(), l + 1)])
                for problem, result in self.penalised:
                    theirs, full, base = (
                        _unscrambled(r, layout)[l]
                        for r in (result, trial(problem), without(problem))
                    )
                    observations.append(self.observe(theirs - base, full - base, problem, theirs))
                if factor := fit(observations):
                    model = trial.plus([penalty_fault(factor, factors[l], l + 1)])
                    break
            else:
                return None
        return model


def _unscrambled(result: Result, layout: list[Fault]) -> list[Array]:
    """Undo a fault of layout, by seeing where it sends each position."""
    grads = result.grads or []
    if not layout:
        return grads
    flat = np.concatenate([grad.ravel() for grad in grads])
    cuts = np.cumsum([grad.size for grad in grads])[:-1]

    def layers(vector: Array) -> list[Array]:
        return [p.reshape(g.shape) for p, g in zip(np.split(vector, cuts), grads, strict=True)]

    positions = dict(enumerate(layers(np.arange(flat.size)), start=1))
    _, sent = layout[0].replacement(lambda: (None, positions), None)
    return layers(flat[np.concatenate([layer.ravel() for layer in sent.values()]).argsort()])
