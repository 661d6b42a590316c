"""Finding the mistakes that, made on purpose, give the same numbers as the code.

The cost and the gradient are explained apart, each in two stages: the data term where λ = 0, then
the penalty. Each stage tries mistakes of structure, fewest first, and fits the factor k m^p that
is left over. That is two numbers, and they must fit five problems.
"""

import re
from collections.abc import Callable, Iterator
from itertools import chain, combinations, product
from typing import Any, NamedTuple

import numpy as np

from manual_bp.checker.recognise.judging import faults
from manual_bp.checker.recognise.judging.comparison import Tolerance, blocks, factor, gap, size
from manual_bp.checker.recognise.judging.model import COST, Fault, Hypothesis, Parts, Sample
from manual_bp.primitives import Array

_LOOSE = 3e-4  # to name a gross mistake in code that also has an ε somewhere
_PAIRS_UP_TO = 3000  # parameters; past that, two mistakes of structure at once take too long
_TERMS = {"": (0, 0), "a": (0, 1), "z": (1, 0), "a²": (0, 2), "az": (1, 1), "z²": (2, 0)}

Layout = Callable[[Parts], Parts]


class Cause(NamedTuple):
    id: str
    detail: str = ""
    layers: tuple[int, ...] | None = None  # None is all, and COST is the cost
    block: str = ""  # "bias" or "weights" if only one, or "δ" if the layers are those of δ


class Factor(NamedTuple):
    """k m^power"""

    k: float = 1.0
    power: int = 0

    def __str__(self) -> str:
        k = f"{self.k:.4g}" if abs(self.k - 1) > 1e-3 else f"1 + {self.k - 1:.2g}"
        of_m = {0: "", 1: "m", 2: "m²", -1: "1/m", -2: "1/m²"}.get(self.power, f"m^{self.power}")
        return " × ".join([k.replace("+ -", "− ")] * (self.k != 1) + [of_m] * bool(of_m))


class Diagnosis(NamedTuple):
    causes: list[Cause]
    unexplained: list[str]  # "cost", "gradient"

    @property
    def ids(self) -> set[str]:
        return {cause.id for cause in self.causes}


def diagnose(model: Hypothesis, samples: list[Sample], tolerance: Tolerance) -> Diagnosis:
    """`samples` are all of one size."""
    causes, unexplained = [], []
    layers = list(range(1, samples[0].last + 1))
    for name, parts in (("gradient", layers), ("cost", [COST])):
        usable = [s for s in samples if parts[0] in s.parts]
        if not any(not s.problem.lam for s in usable):
            continue
        found, complete = _Search(model, usable, parts, tolerance.of(parts[0])).explain()
        if found is None and tolerance.of(parts[0]) < _LOOSE:
            found, complete = _Search(model, usable, parts, _LOOSE).explain()
            complete = complete and bool(found)
        causes += [c._replace(layers=(COST,)) if name == "cost" else c for c in found or ()]
        unexplained += [name] * (not complete)
    return Diagnosis(causes, unexplained[::-1])


class _Search:
    """For the mistakes in some `parts`: the cost, or every layer's gradient."""

    def __init__(
        self, model: Hypothesis, samples: list[Sample], parts: list[int], tolerance: float
    ) -> None:
        self.model, self.parts, self.tolerance = model, parts, tolerance
        self.plain = [s for s in samples if not s.problem.lam]
        self.penalised = [s for s in samples if s.problem.lam]
        self.first, self.depth = self.plain[0], samples[0].last

    def explain(self) -> tuple[list[Cause] | None, bool]:
        """The causes, or None if nothing explains the data term; and whether that is all."""
        layouts = [(None, self.first.parts), *((l, l(self.first.parts)) for l in self._layouts())]
        for structure in self._structures():
            model = self.model.plus(*structure)
            ours = model(self.first.problem)
            for layout, theirs in layouts[: 1 if len(structure) > 1 else None] if ours else ():
                if all(self._parallel(theirs[l], ours[l]) for l in reversed(self.parts)):
                    undone: Layout = layout or dict
                    if (factors := self._data_term(model, undone)) is not None:
                        causes = [*map(_cause, structure), *self._named(factors)]
                        causes += [Cause("transposed-gradient")] * bool(layout)
                        penalties = [self._penalty(model, undone, factors, l) for l in self.parts]
                        return causes + [
                            c for p in penalties for c in p or ()
                        ], None not in penalties
        return None, False

    def _structures(self) -> Iterator[tuple[Fault, ...]]:
        yield ()
        if self.parts == [COST]:
            yield (faults.unbracketed_penalty(self.depth),)
            return
        lost = [faults.LOST_BIASES] * ("mutates-input" in self.first.answer.flaws)
        singles, seen = [], {self._fingerprint(), ()}
        for fault in chain(lost, faults.backward_faults(self.model.variant, self.depth)):
            # Faults that are alike here are one, but for those at the output: they differ in pairs.
            if (mark := self._fingerprint(fault)) not in seen or fault.step == "delta":
                seen.add(mark)
                singles.append(fault)
                yield (fault,)
        yield from ((fault,) for fault in self._fitted_slopes())
        if sum(theta.size for theta in self.first.problem.thetas) <= _PAIRS_UP_TO:
            yield from ((a, b) for a, b in combinations(singles, 2) if a.id != b.id)

    def _fingerprint(self, *structure: Fault) -> tuple[str, ...]:
        return tuple(
            f"{np.sum(x**2):.9g}" for x in self.model.plus(*structure)(self.first.problem).values()
        )

    def _fitted_slopes(self) -> Iterator[Fault]:
        """Any g′ of degree two in z and a. The last hidden layer's gradient is linear in it."""

        def slope(weights: Array, words: str = "", layers: Any = None) -> Fault:
            terms = list(zip(weights, _TERMS.values(), strict=True))
            polynomial = lambda z, a: sum(w * z**i * a**j for w, (i, j) in terms)  # noqa: E731
            return faults.wrong_slope(polynomial, words, layers)

        l, hidden = self.depth - 1, tuple(range(2, self.depth + 1))
        theirs = self.first.parts.get(l, np.array(np.nan)).ravel()
        if l and np.isfinite(theirs).all() and theirs.any():
            models = (self.model.plus(slope(row, "", hidden)) for row in np.eye(len(_TERMS)))
            basis = np.array([model(self.first.problem)[l].ravel() for model in models]).T
            weights = np.linalg.lstsq(basis, theirs)[0]
            used = weights[abs(weights) > 1e-4 * abs(weights).max()]
            weights = (weights / abs(used).min() * np.sign(used[0])).round(3)
            words = " + ".join(f"{w:g}{x}" for w, x in zip(weights, _TERMS, strict=True) if w)
            words = re.sub(r"\b1(?=[az])", "", words).replace("+ -", "− ")
            yield from (slope(weights, words, layers) for layers in (hidden, None))

    def _layouts(self) -> Iterator[Layout]:
        """Ways to undo putting the right numbers in the wrong places."""
        if self.parts == [COST]:
            return
        for layers, start, orders in product(faults.scopes((*self.parts,)), (0, 1), ("CF", "FC")):
            yield lambda parts, how=(layers, start, *orders): _reshaped(parts, *how)  # type: ignore[misc]
        for order in "CF":
            yield lambda parts, order=order: _reversed(parts, order)  # type: ignore[misc]

    def _parallel(self, theirs: Array, ours: Array) -> bool:
        """A quick test of the weights alone."""
        a, b = theirs[:, 1:], ours[:, 1:]
        return (
            not a.size or gap(b * np.vdot(a, b) / np.vdot(b, b), a, size(theirs)) <= self.tolerance
        )

    def _fit(self, samples: list[Sample], rows: list[tuple[Array, Array, Array]]) -> Factor | None:
        """The plainest factor from ours to theirs. A row is theirs, ours, and their whole part."""
        theirs, ours, wholes = zip(*rows, strict=True)
        found = []
        for power in (0, 1, -1, 2, -2, 3, -3, -4):
            units = [x * float(s.problem.m) ** power for s, x in zip(samples, ours, strict=True)]
            k = factor(theirs, units, [self.tolerance * size(whole) for whole in wholes])
            if k in (0, 1):
                return Factor(k, power)
            found += [Factor(k, power)] if k else []
        return min(found, key=lambda f: abs(np.log(abs(f.k))), default=None)  # if m never varied

    def _data_term(self, model: Hypothesis, undone: Layout) -> dict[tuple[int, str], Factor] | None:
        pairs, factors = [(undone(s.parts), model(s.problem)) for s in self.plain], {}
        for l in self.parts:
            for block, at in blocks(l).items():
                found = self._fit(self.plain, [(a[l][at], b[l][at], a[l]) for a, b in pairs])
                if found is None or (block != "bias" and not found.k):
                    return None
                factors[l, block] = found
        return factors

    def _named(self, factors: dict[tuple[int, str], Factor]) -> Iterator[Cause]:
        widths = [n for size in self.first.problem.sizes for n in (size, size + 1) if n > 2]
        for (l, block), (k, power) in factors.items():
            width = next((n for n in widths if power == 1 and np.isclose(abs(k) * n, 1)), 0)
            named = {
                ("missing-bias-gradient", ""): k == 0,
                ("missing-mean", f"It is divided by {width}, not by m." * bool(width)): power > 0,
                ("mean-twice", ""): power < 0,
                ("wrong-scale", f"The factor is {Factor(abs(k))}."): abs(k) not in (0, 1)
                and not width,
                ("wrong-sign", ""): k < 0,
            }
            yield from (Cause(*name, (l,), block) for name, applies in named.items() if applies)

    def _penalty(
        self, model: Hypothesis, undone: Layout, factors: dict[tuple[int, str], Factor], l: int
    ) -> list[Cause] | None:
        """What is wrong with the penalty in one part; None if nothing known explains it."""
        if not self.penalised:
            return []
        rests = []
        for s in self.penalised:
            theirs, data = undone(s.parts)[l], model(s.problem, penalised=False)[l]
            for block, at in blocks(l).items():
                k, power = factors[l, block]
                data[at] *= k * float(s.problem.m) ** power
            rests.append((theirs - data, theirs))
        known = faults.gradient_penalty_faults() if l else faults.cost_penalty_faults(self.depth)
        for structure in [(), *((fault,) for fault in known)]:
            trial = model.plus(*structure)
            ours = [trial(s.problem)[l] - trial(s.problem, False)[l] for s in self.penalised]
            rows = [(rest, x, whole) for (rest, whole), x in zip(rests, ours, strict=True)]
            if found := self._fit(self.penalised, rows):
                # A factor that it shares with the data term is named already.
                k, power = factors[l, [*blocks(l)][-1]]
                alike = np.isclose(found.k, [k, abs(k)], rtol=1e-4, atol=0).any() and abs(k) != 1
                shared = found.power in (0, power) and (alike or found.k in (1, np.sign(k)))
                id = "regularisation-scale" if found.k else "missing-regularisation"
                scale = Cause(id, f"It is {found} times what it should be." * bool(found.k), (l,))
                return [Cause(f.id, "", (l,)) for f in structure] + [scale] * (not shared)
        return None


def _cause(fault: Fault) -> Cause:
    return Cause(
        fault.id, fault.detail, fault.layers, "δ" * (fault.step in ("slope", "hidden_delta"))
    )


def _reshaped(parts: Parts, layers: Any, start: int, read: Any, write: Any) -> Parts:
    """Each of these layers, or only its weights, read in one order and written in the other."""
    parts = {l: part.copy() for l, part in parts.items()}
    for block in (parts[l][:, start:] for l in layers or parts):
        block[:] = block.flatten(read).reshape(block.shape, order=write)
    return parts


def _reversed(parts: Parts, order: Any) -> Parts:
    layers = [l for l in parts if l != COST]
    flat = np.concatenate([parts[l].ravel(order) for l in layers])
    pieces = np.split(flat, np.cumsum([parts[l].size for l in layers[::-1]]))
    return {
        l: x.reshape(parts[l].shape, order=order)
        for l, x in zip(layers[::-1], pieces, strict=False)
    }
