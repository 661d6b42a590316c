"""Finding the mistakes that, made on purpose, give the same numbers as the code.

The cost and the gradient are explained apart, each in two stages: the data term where λ = 0, then
the penalty. Each stage tries mistakes of structure, fewest first, and fits the factor k m^p that
is left over. That is two numbers, and they must fit five problems.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, combinations, product
from typing import Any, NamedTuple

import numpy as np

from manual_bp.checker.recognise.judging import faults
from manual_bp.checker.recognise.judging.comparison import Tolerance, blocks, factor, parallel, size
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
        return of_m if self.k == 1 else f"{k} × {of_m}".replace("+ -", "− ").rstrip(" ×")


class Diagnosis(NamedTuple):
    causes: list[Cause]
    unexplained: list[str]  # "cost", "gradient"

    @property
    def ids(self) -> set[str]:
        return {cause.id for cause in self.causes}


def diagnose(model: Hypothesis, samples: list[Sample], tolerance: Tolerance) -> Diagnosis:
    """`samples` are all of one size."""
    causes, unexplained = list[Cause](), list[str]()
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
        if not complete:
            unexplained.insert(0, name)
    return Diagnosis(causes, unexplained)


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
        layouts = [(undo, undo(self.first.parts)) for undo in self._layouts()]
        for structure in self._structures():
            model = self.model.plus(*structure)
            if not (ours := model(self.first.problem)):
                continue
            for undo, theirs in layouts if len(structure) < 2 else layouts[:1]:
                fits = all(parallel(theirs[l], ours[l], self.tolerance) for l in self.parts[::-1])
                if fits and (factors := self._data_term(model, undo)):
                    causes = [*map(_cause, structure), *self._named(factors)]
                    causes += [] if undo is dict else [Cause("transposed-gradient")]
                    penalties = [self._penalty(model, undo, factors, l) for l in self.parts]
                    return [*causes, *chain(*filter(None, penalties))], None not in penalties
        return None, False

    def _structures(self) -> Iterator[tuple[Fault, ...]]:
        yield ()
        if self.parts == [COST]:
            yield (faults.unbracketed_penalty(self.depth),)
            return
        lost = [faults.LOST_BIASES] if "mutates-input" in self.first.answer.flaws else []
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
        parts = self.model.plus(*structure)(self.first.problem)
        return tuple(f"{np.sum(part**2):.9g}" for part in parts.values())

    def _fitted_slopes(self) -> Iterator[Fault]:
        """Any g′ of degree two in z and a. The last hidden layer's gradient is linear in it."""
        l, hidden = self.depth - 1, tuple(range(2, self.depth + 1))
        theirs = self.first.parts.get(l, np.array(np.nan)).ravel()
        if l and np.isfinite(theirs).all() and theirs.any():
            models = (self.model.plus(_polynomial(row, hidden)) for row in np.eye(len(_TERMS)))
            basis = np.array([model(self.first.problem)[l].ravel() for model in models]).T
            weights = np.linalg.lstsq(basis, theirs)[0]
            least = abs(weights)[abs(weights) > 1e-4 * abs(weights).max()].min()
            yield from (_polynomial((weights / least).round(3), at) for at in (hidden, None))

    def _layouts(self) -> Iterator[Layout]:
        """No change, and then ways to undo putting the right numbers in the wrong places."""
        yield dict
        if self.parts != [COST]:
            ways = product(faults.scopes(tuple(self.parts)), (0, 1), ("CF", "FC"))
            yield from (partial(_reshaped, *way) for way in ways)
            yield from (partial(_reversed, order) for order in "CF")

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

    def _data_term(self, model: Hypothesis, undo: Layout) -> dict[tuple[int, str], Factor] | None:
        pairs, factors = [(undo(s.parts), model(s.problem)) for s in self.plain], {}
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
            if k == 0:
                yield Cause("missing-bias-gradient", "", (l,), block)
            elif width:
                yield Cause("missing-mean", f"It is divided by {width}, not by m.", (l,), block)
            elif power:
                yield Cause("missing-mean" if power > 0 else "mean-twice", "", (l,), block)
            if abs(k) not in (0, 1) and not width:
                yield Cause("wrong-scale", f"The factor is {Factor(abs(k))}.", (l,), block)
            if k < 0:
                yield Cause("wrong-sign", "", (l,), block)

    def _penalty(
        self, model: Hypothesis, undo: Layout, factors: dict[tuple[int, str], Factor], l: int
    ) -> list[Cause] | None:
        """What is wrong with the penalty in one part; None if nothing known explains it."""
        if not self.penalised:
            return []
        rests = []
        for s in self.penalised:
            theirs, data = undo(s.parts)[l], model(s.problem, penalised=False)[l]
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
                causes = [Cause(fault.id, "", (l,)) for fault in structure]
                if not found.k:
                    causes.append(Cause("missing-regularisation", "", (l,)))
                elif not shared:
                    detail = f"It is {found} times what it should be."
                    causes.append(Cause("regularisation-scale", detail, (l,)))
                return causes
        return None


def _cause(fault: Fault) -> Cause:
    block = "δ" if fault.step in ("slope", "hidden_delta") else ""
    return Cause(fault.id, fault.detail, fault.layers, block)


def _polynomial(weights: Array, layers: tuple[int, ...] | None) -> Fault:
    terms = [(w, name, *_TERMS[name]) for w, name in zip(weights, _TERMS, strict=True) if w]
    words = re.sub(r"\b1(?=[az])", "", " + ".join(f"{w:g}{name}" for w, name, *_ in terms))
    return faults.wrong_slope(
        lambda z, a: sum(w * z**i * a**j for w, _, i, j in terms),
        words.replace("+ -", "− "),
        layers,
    )


def _reshaped(layers: tuple[int, ...] | None, start: int, orders: Any, parts: Parts) -> Parts:
    """Each of these layers, or only its weights, read in one order and written in the other."""
    parts = {l: part.copy() for l, part in parts.items()}
    for block in (parts[l][:, start:] for l in layers or parts):
        block[:] = block.flatten(orders[0]).reshape(block.shape, order=orders[1])
    return parts


def _reversed(order: Any, parts: Parts) -> Parts:
    """The layers, if they were unrolled from the last to the first."""
    layers, found = [l for l in parts if l != COST], {}
    rest = np.concatenate([parts[l].ravel(order) for l in layers])
    for l in reversed(layers):
        piece, rest = np.split(rest, [parts[l].size])
        found[l] = piece.reshape(parts[l].shape, order=order)
    return found
