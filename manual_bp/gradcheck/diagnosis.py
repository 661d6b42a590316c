"""Saying where and how a block is wrong, once a line has convicted it."""

import math
from dataclasses import replace

import numpy as np

from manual_bp.gradcheck.fitting import DENSE
from manual_bp.gradcheck.patterns import recognise
from manual_bp.gradcheck.point import Line
from manual_bp.gradcheck.report import Block, Entry, Verdict
from manual_bp.gradcheck.tree import Leaf
from manual_bp.gradcheck.trial import LONGER, Finding
from manual_bp.primitives import Array

_EVERY = 100  # a block with no more entries has each measured
_SAMPLE = 8  # a larger one has this many measured,
_HUNTS = 4  # and this many tracked down by halving
_BUDGET = 20_000  # after this many calls in all, a wrong block is only sampled
_FLOAT32 = 2e-7  # formless errors this small are what rounding the data to float32 leaves


def diagnose(leaf: Leaf, conviction: Finding) -> Block:
    probe = _Probe(leaf, conviction)
    everything = np.arange(math.prod(leaf.shape))
    whole = [probe.along(everything), probe.along(everything), probe.along(everything, uphill=True)]
    affordable = probe.point.problem.calls < _BUDGET
    if conviction.fit.stencil is DENSE:  # the error is too faint to see in single entries
        chosen = everything[:0]
    elif len(everything) <= (_EVERY if affordable else _SAMPLE):
        chosen = everything
    else:
        largest = np.argpartition(-np.abs(probe.claims), _SAMPLE // 2)[: _SAMPLE // 2]
        chosen = np.union1d(largest, probe.point.rng.choice(everything, _SAMPLE // 2))
    singles = {int(i): probe.entry(i) for i in chosen}
    if not isinstance(conviction.line.index, slice):
        singles[int(conviction.line.index[0]) - leaf.span.start] = conviction

    pattern = recognise(leaf, [conviction, *whole], list(singles.values()))
    wrong = {i: finding for i, finding in singles.items() if finding.accuses}
    if affordable and not pattern and len(everything) > _EVERY and len(wrong) < len(singles) / 2:
        _hunt(probe, wrong)
    entries = sorted(
        (to_entry(leaf, i, finding) for i, finding in wrong.items()),
        key=lambda entry: -float(f"{abs(entry.claimed - entry.measured):.3e}"),  # ties keep order
    )
    name, factor, note = pattern or _extent(probe, list(wrong), len(singles))
    accusers = [finding for finding in whole if finding.accuses] or [conviction]
    difference = max(f.gap / max(f.line.size, abs(f.fit.slope)) for f in accusers)
    notes = [note] if note else []
    verdict: Verdict = "wrong"
    if not name and len(wrong) > len(singles) / 2 and difference < 1e-4:
        notes.append(
            "So small a difference may come from an epsilon, a solver's tolerance or float32 "
            "data, in f but not in grad or the other way round."
        )
        if abs(entries[0].claimed - entries[0].measured) < _FLOAT32 * np.abs(probe.claims).max():
            verdict = "undecided"
    return Block(
        leaf.name, leaf.shape, verdict, difference=difference, pattern=name, factor=factor,
        entries=tuple(entries), notes=tuple(notes),
    )  # fmt: skip


def to_entry(leaf: Leaf, i: int, finding: Finding) -> Entry:
    """What a line along entry `i` alone has found."""
    line, length = finding.line, float(finding.line.direction[0])
    index = tuple(map(int, np.unravel_index(i, leaf.shape)))
    claimed = float(line.point.gradient[leaf.span.start + i])
    return Entry(index, claimed, finding.fit.slope / length, finding.fit.error / abs(length))


class _Probe:
    """Quick measurements in a block, at the step and on the scales that convicted it."""

    def __init__(self, leaf: Leaf, conviction: Finding) -> None:
        self.leaf, self.conviction, self.point = leaf, conviction, conviction.line.point
        self.claims = self.point.gradient[leaf.span]
        scales = self.point.wide.copy()
        scales[conviction.line.index] = np.abs(conviction.line.direction)
        self.scales = scales[leaf.span]

    def along(self, entries: Array, uphill: bool = False, stretch: float = 1) -> Finding:
        direction = self.point.random(self.scales[entries])
        if uphill:
            direction = np.copysign(direction, self.claims[entries])
        first, last = entries[[0, -1]] + self.leaf.span.start
        unbroken = last - first + 1 == len(entries)  # a slice is much faster
        index = slice(first, last + 1) if unbroken else entries + self.leaf.span.start
        line = Line(self.point, index, direction)
        step = min(self.conviction.fit.step * stretch, LONGER[-1])
        fit = line.fit(step, self.conviction.fit.stencil)
        error = max(fit.error, 2 * self.point.grain / step)
        return Finding(line, replace(fit, error=error), self.conviction.excuse)

    def entry(self, i: int) -> Finding:
        """One entry, with a second try at a shorter or a longer step if the first is vague."""
        first = self.along(np.array([i]))
        if first.fit.error <= max(first.line.leeway, first.gap / 1e4):
            return first
        rough = first.fit.scatter > 4 * max(first.fit.rounding, self.point.grain)
        second = self.along(np.array([i]), stretch=1 / 8 if rough else 4)
        return min(first, second, key=lambda finding: finding.fit.error)

    def is_right_without(self, entries: Array | list[int]) -> bool:
        """Whether the rest of the block is right, to well within the error that was seen."""
        rest = np.delete(np.arange(len(self.claims)), entries)
        if len(rest) == 0:
            return True
        random, uphill = self.along(rest), self.along(rest, uphill=True)
        return not (random.accuses or uphill.accuses) and random.tolerance < self.conviction.gap / 2


def _hunt(probe: _Probe, wrong: dict[int, Finding]) -> None:
    """Add to `wrong` by halving: twenty measurements find one entry among a million."""
    for _ in range(_HUNTS):
        if wrong and probe.is_right_without(list(wrong)):
            return
        suspects = np.delete(np.arange(len(probe.claims)), list(wrong))
        while len(suspects) > 1:
            first, second = np.array_split(suspects, 2)
            suspects = first if probe.along(first).accuses else second
        finding = probe.entry(suspects[0])
        if not finding.accuses:
            return
        wrong[int(suspects[0])] = finding


def _extent(probe: _Probe, wrong: list[int], measured: int) -> tuple[str | None, None, str]:
    """For an error with no known form: the entries, row or column to which it is confined."""
    shape, size = probe.leaf.shape, len(probe.claims)
    if size == 1:
        return None, None, ""
    if not wrong:
        return None, None, "The error is spread too thinly to show in any one entry."
    if len(shape) == 2 and min(shape) > 1 and len(wrong) > 1:
        grid = np.arange(size).reshape(shape)
        for axis, name in enumerate(["row", "column"]):
            k, *others = set(np.unravel_index(wrong, shape)[axis])
            if not others and probe.is_right_without(grid.take(k, axis)):
                return name, None, f"The error is confined to {name} {k}."
    if len(wrong) < size and probe.is_right_without(wrong):
        count = "1 entry is" if len(wrong) == 1 else f"{len(wrong)} entries are"
        return "entries", None, f"{count} wrong, and the rest of the {size:,} agree."
    if measured == size:
        return None, None, f"{len(wrong)} of the {size} entries are measurably off."
    return None, None, "These are some of the wrong entries; there may be many more."
