"""Saying where and how a block is wrong, once a line has shown that it is."""

from dataclasses import replace

import numpy as np

from manual_bp.gradcheck.comparing import Pattern
from manual_bp.gradcheck.fitting import DENSE, QUICK, STEP
from manual_bp.gradcheck.report import Block, Entry, Verdict
from manual_bp.gradcheck.scalar.function import Leaf
from manual_bp.gradcheck.scalar.patterns import recognise
from manual_bp.gradcheck.scalar.point import Line
from manual_bp.gradcheck.scalar.steps import LONGER, SlopeTest
from manual_bp.primitives import Array

_EVERY = 100  # a block with no more entries has each measured
_SAMPLE = 8  # a larger one has this many measured,
_BISECTIONS = 4  # and this many found by halving
_BUDGET = 20_000  # after this many calls in all, a wrong block is only sampled
_CLEAR = 1e4  # an entry whose gap is this many error bounds needs no better estimate
_SLIGHT = 1e-4  # formless errors this small are seldom mistakes of calculus,
_FLOAT32 = 2e-7  # and this small are what rounding the data to float32 leaves


def diagnose(leaf: Leaf, wrong_line: SlopeTest) -> Block:
    sampler = _Sampler(leaf, wrong_line)
    point, everything = sampler.point, np.arange(leaf.size)
    whole = [sampler.along(everything, uphill) for uphill in (False, False, True)]
    affordable = point.function.calls < _BUDGET
    if wrong_line.fit.stencil is DENSE:  # the error is too faint to see in single entries
        chosen = everything[:0]
    elif leaf.size <= (_EVERY if affordable else _SAMPLE):
        chosen = everything
    else:
        largest = np.argpartition(-np.abs(sampler.claims), _SAMPLE // 2)[: _SAMPLE // 2]
        chosen = np.union1d(largest, point.rng.choice(sampler.suspects, _SAMPLE // 2))
    singles = {int(i): sampler.entry(i) for i in chosen}
    if len(sampler.suspects) == 1:
        singles[int(sampler.suspects[0])] = wrong_line

    pattern = recognise(leaf, [wrong_line, *whole, *singles.values()])
    wrong = {i: test for i, test in singles.items() if test.disagrees}
    if affordable and not pattern and leaf.size > _EVERY and len(wrong) < len(singles) / 2:
        _bisect(sampler, wrong)
    entries = sorted(
        (to_entry(leaf, i, test) for i, test in wrong.items()),
        key=lambda entry: -float(f"{abs(entry.claimed - entry.measured):.3e}"),  # ties keep order
    )
    name, note, factor = pattern or _extent(sampler, list(wrong), len(singles))
    disagreeing = [test for test in whole if test.disagrees] or [wrong_line]
    difference = max(t.gap / max(t.line.size, abs(t.fit.slope)) for t in disagreeing)
    notes = [note] if note else []
    verdict: Verdict = "wrong"
    slight = sum(test.gap < _SLIGHT * abs(test.fit.slope) for test in wrong.values())
    if not name and slight > len(singles) / 2 and difference < _SLIGHT:
        f, grad, _ = point.terms
        notes.append(
            "So small a difference may come from an epsilon, a solver's tolerance or float32 "
            f"data, in {f} but not in {grad} or the other way round."
        )
        largest_claim = np.abs(sampler.claims[sampler.suspects]).max()
        if abs(entries[0].claimed - entries[0].measured) < _FLOAT32 * largest_claim:
            verdict = "undecided"
    return Block(
        leaf.name, leaf.shape, verdict, difference=difference, pattern=name or None, factor=factor,
        entries=tuple(entries), notes=tuple(notes),
    )  # fmt: skip


def to_entry(leaf: Leaf, i: int, test: SlopeTest) -> Entry:
    """What a line along entry `i` alone has found."""
    line, length = test.line, float(test.line.direction[0])
    index = tuple(map(int, np.unravel_index(i, leaf.shape)))
    claimed = float(line.point.gradient[leaf.span.start + i])
    return Entry(
        index, claimed, float(test.fit.slope / length), float(test.fit.error / abs(length))
    )


class _Sampler:
    """Quick estimates in a block, at the step and on the scales that showed it wrong."""

    def __init__(self, leaf: Leaf, wrong_line: SlopeTest) -> None:
        self.leaf, self.wrong_line, self.point = leaf, wrong_line, wrong_line.line.point
        self.claims = self.point.gradient[leaf.span]
        self.suspects = np.arange(len(self.point.x))[wrong_line.line.index] - leaf.span.start
        self.scales = self.point.wide[leaf.span].copy()
        self.scales[self.suspects] = np.abs(wrong_line.line.direction)

    def along(self, entries: Array, uphill: bool = False, stretch: float = 1) -> SlopeTest:
        line, fit = self._line(entries, uphill), self.wrong_line.fit
        return self._allowing_noise(
            SlopeTest(line, line.fit(min(fit.step * stretch, LONGER[-1]), fit.stencil))
        )

    def entry(self, i: int) -> SlopeTest:
        """One entry, with more calls and then another step for as long as it stays vague."""
        entries = np.array([i])
        line = self._line(entries)
        quick = self._allowing_noise(SlopeTest(line, line.fit(STEP, QUICK)))
        if self.wrong_line.fit.step >= STEP and _CLEAR * quick.error < quick.gap:
            return quick
        first = self.along(entries)
        if first.fit.error <= max(first.line.rounding, first.gap / _CLEAR):
            return first
        rough = first.fit.scatter > 4 * max(first.fit.rounding, self.point.noise)
        second = self.along(entries, stretch=1 / 8 if rough else 4)
        return min(first, second, key=lambda test: test.fit.error)

    def is_right_without(self, entries: Array | list[int]) -> bool:
        """Whether the rest of the block is right, to well within the error that was seen."""
        rest = np.delete(np.arange(self.leaf.size), entries)
        if len(rest) == 0:
            return True
        random, uphill = self.along(rest), self.along(rest, uphill=True)
        agrees = not (random.disagrees or uphill.disagrees)
        return agrees and random.tolerance < self.wrong_line.gap / 2

    def _line(self, entries: Array, uphill: bool = False) -> Line:
        direction = self.point.random(self.scales[entries])
        if uphill:
            direction = np.copysign(direction, self.claims[entries])
        first, last = entries[[0, -1]] + self.leaf.span.start
        unbroken = last - first + 1 == len(entries)  # a slice is much faster
        index = slice(first, last + 1) if unbroken else entries + self.leaf.span.start
        return Line(self.point, index, direction)

    def _allowing_noise(self, test: SlopeTest) -> SlopeTest:
        noisy = test.with_jumps(self.point.noise)
        return replace(noisy, gradient_error=self.wrong_line.gradient_error)


def _bisect(sampler: _Sampler, wrong: dict[int, SlopeTest]) -> None:
    """Add to `wrong` by halving: twenty estimates find one entry among a million."""
    for _ in range(_BISECTIONS):
        if wrong and sampler.is_right_without(list(wrong)):
            return
        suspects = sampler.suspects[~np.isin(sampler.suspects, list(wrong))]
        while len(suspects) > 1:
            first, second = np.array_split(suspects, 2)
            suspects = first if sampler.along(first).disagrees else second
        if len(suspects) == 0 or not (test := sampler.entry(suspects[0])).disagrees:
            return
        wrong[int(suspects[0])] = test


def _extent(sampler: _Sampler, wrong: list[int], measured: int) -> Pattern:
    """For an error with no known form: the entries, row or column to which it is confined."""
    shape, size = sampler.leaf.shape, sampler.leaf.size
    if size == 1:
        return Pattern("", "")
    if not wrong:
        return Pattern("", "The error is spread too thinly to show in any one entry.")
    if len(shape) == 2 and min(shape) > 1 and len(wrong) > 1:
        grid = np.arange(size).reshape(shape)
        for axis, name in enumerate(["row", "column"]):
            k, *others = set(np.unravel_index(wrong, shape)[axis])
            if not others and sampler.is_right_without(grid.take(k, axis)):
                return Pattern(name, f"The error is confined to {name} {k}.")
    if len(wrong) < size and sampler.is_right_without(wrong):
        count = "1 entry is" if len(wrong) == 1 else f"{len(wrong)} entries are"
        return Pattern("entries", f"{count} wrong, and the rest of the {size:,} agree.")
    if measured == size:
        return Pattern("", f"{len(wrong)} of the {size} entries are measurably off.")
    return Pattern("", "These are some of the wrong entries; there may be many more.")
