"""Comparing the claimed slope along one line with estimates over longer and shorter steps.

A disagreement is an error only if it repeats, and neither jumps in f nor noise in grad explain it.
"""

import math
from dataclasses import dataclass, replace

from manual_bp.gradcheck.comparing import DOUBLE, VAGUE
from manual_bp.gradcheck.fitting import DENSE, SPARSE, Fit, Stencil, norm
from manual_bp.gradcheck.scalar.point import FINEST, Line

FIRST = 2.0**-17  # short enough for most functions to be smooth, long enough to move a float32
LONGER = [2.0**k for k in (-13, -10, -8, -6, -4, -2, 0, 2, 4)]
SHORTER = [2.0**k for k in range(-21, int(math.log2(FINEST)), -4)]

_PAST_ROUNDING = 2.0**-10  # a slope that holds over this step is f's own, and not rounding's
_WIDEST_ROUNDING = 2.0**-4  # a sloping stretch longer than this between jumps is f's own shape
_FINEST_RIPPLE = 2.0**-35  # a slope that holds only over shorter steps is noise
_LOCAL = 2.0**-8  # over longer steps, jumps too small to see in float32 may add up to a slope
_GROSS = 0.1  # a relative error so large should show within a local step
_REAL_JUMP = 30  # times the rounding in f, a jump is no longer rounding


@dataclass(frozen=True, eq=False)
class SlopeTest:
    """The claim along a line, beside one estimate."""

    line: Line
    fit: Fit
    gradient_error: float = 0.0  # what noise or kinks in grad add to the fit's own error
    wrong: bool = False
    ambiguous: bool = False  # f has one slope over short steps, and may have another over long ones

    @property
    def gap(self) -> float:
        return abs(self.fit.slope - self.line.claim)

    @property
    def error(self) -> float:
        return self.fit.error + self.gradient_error + self.line.rounding

    @property
    def disagrees(self) -> bool:
        return self.gap > self.error

    @property
    def tolerance(self) -> float:
        """How far the true slope may be from the claim."""
        total = self.gap + self.error
        return total if math.isfinite(total) else math.inf

    def with_jumps(self, jump: float) -> "SlopeTest":
        """Rounding makes f a staircase, and between two jumps it may have any slope."""
        error = max(self.fit.error, 2 * jump / self.fit.step)
        return replace(self, fit=replace(self.fit, error=error))


def judge_line(line: Line, similar: SlopeTest | None = None) -> SlopeTest:
    """The test that decides a line. The step that served a similar line may spare the search."""
    if similar:
        test = SlopeTest(line, line.fit(similar.fit.step))
        if not test.disagrees and test.fit.error <= max(3 * similar.fit.error, line.rounding):
            return test
    tests = _lengthen(line)
    vague = 0 < VAGUE * line.size < min(test.tolerance for test in tests)
    doubtful = vague or any(test.disagrees for test in tests)
    for step in SHORTER:
        if not doubtful and is_smooth(line, tests[0].fit):
            break
        tests.insert(0, _test(line, step))
    return _decide(tests)


def sharpen(test: SlopeTest) -> SlopeTest:
    """A costlier look at a slope that noise all but hides: more values, over longer steps."""
    line, tests = test.line, [test]
    # Kinks and jumps do not average out, nor does rounding that spans under a hundred digits.
    if not is_smooth(line, test.fit) or test.fit.change < 100 * test.fit.scatter:
        return test
    for stretch in 1, 2, 4:
        tests.append(_test(line, stretch * test.fit.step, DENSE))
        if tests[-1].fit.step >= LONGER[-1] or not is_smooth(line, tests[-1].fit):
            break
    return _decide(tests)


def is_smooth(line: Line, fit: Fit) -> bool:
    """Whether the polynomial misses nothing but rounding, or a few times f's noise."""
    return fit.is_smooth or fit.scatter <= 4 * line.point.noise


def _test(line: Line, step: float, stencil: Stencil = SPARSE) -> SlopeTest:
    test = SlopeTest(line, line.fit(step, stencil))
    rounded = test.fit.change == 0 and line.point.epsilon > DOUBLE  # level only in short floats
    return test.with_jumps(line.point.noise) if test.disagrees or rounded else test


def _lengthen(line: Line) -> list[SlopeTest]:
    """Longer and longer steps, for as long as they may tell more."""
    tests = [_test(line, FIRST)]
    for step in LONGER:
        last, best = tests[-1].fit, min((test.fit for test in tests), key=lambda fit: fit.error)
        settled = last.error <= line.rounding or last.error > 2 * best.error
        level = best.change == 0 and best.step < _PAST_ROUNDING
        doubtful = level or any(test.disagrees for test in tests)
        if math.isinf(last.error) or (settled and not doubtful):
            break
        tests.append(_test(line, step))
    return tests


def _decide(tests: list[SlopeTest]) -> SlopeTest:
    """Try to explain each disagreement, the clearest first. `tests` go from short steps to long."""
    while disagreeing := [test for test in tests if test.disagrees]:
        clearest = max(disagreeing, key=lambda test: test.gap / test.error)
        jump = _next_jump(clearest, tests)
        if not clearest.with_jumps(jump).disagrees:
            tests = [test.with_jumps(jump) if test.disagrees else test for test in tests]
            continue
        clearest = replace(clearest, gradient_error=_gradient_error(clearest))
        if clearest.disagrees:
            return _reconcile(clearest, tests)
        tests = [  # what spoils one step spoils the longer ones too
            replace(test, gradient_error=clearest.gradient_error)
            if test.disagrees and test.fit.step >= clearest.fit.step
            else test
            for test in tests
        ]
    return min(tests, key=lambda test: test.tolerance)


def _next_jump(test: SlopeTest, tests: list[SlopeTest]) -> float:
    """The height of the nearest jump beyond a step that may lie wholly between two jumps."""
    line, fit = test.line, test.fit
    # A jump that matters stands out of the scatter, and is a fair part of what the gap adds up to.
    rough = max(_REAL_JUMP * fit.scatter, test.gap * fit.step / 50)
    for longer in (other.fit for other in tests):
        if longer.step > fit.step and longer.scatter > rough:
            rounded = fit.change == 0 or longer.step <= _WIDEST_ROUNDING
            return line.jump(longer.step) if rounded else 0.0
    if fit.change > 0:
        return 0.0
    # f is level throughout. The jump may lie farther off, or be as high as rounding in f can be.
    point = line.point
    ends = (far for far in (2.0**12, 2.0**24) if line.value(far) != point.value)
    return max(next(map(line.jump, ends), 0.0), 10 * point.rounding * max(abs(point.value), 1))


def _gradient_error(test: SlopeTest) -> float:
    """How much of the gap can be put down to chance, or to a grad that is not smooth here."""
    line, fit, stencil = test.line, test.fit, test.fit.stencil
    again = SlopeTest(line, line.fit(-fit.step, stencil))
    if not again.disagrees or abs(again.fit.slope - fit.slope) > test.gap / 2:
        return test.gap
    # A right gradient has a feature wherever f has one, and shows it even if it is too fine to
    # see in f. Noise in each entry also hints at a bias that they all share.
    terms = line.gradients(fit.step, stencil) * line.direction
    slopes = terms.sum(axis=1)
    shared = line.size / norm(terms[0]) if line.size else 1.0
    noise = norm(line.point.gradient_noise[line.index] * line.direction)
    roughness = max(stencil.scatter(slopes), noise, max(stencil.scatter(terms), noise) * shared / 4)
    error = stencil.margin * roughness + 1.5 * stencil.bias(fit, slopes) + line.point.cancellation
    return error if math.isfinite(error) else test.gap


def _reconcile(test: SlopeTest, tests: list[SlopeTest]) -> SlopeTest:
    """An unexplained disagreement is wrong, unless another step sharply confirms the claim.

    The derivative is a limit, so the shorter step wins, if it is too long to be seeing noise.
    """
    step = test.fit.step
    agreeing = [other for other in tests if not other.disagrees and other.tolerance < test.gap / 2]
    shorter = [other for other in agreeing if other.fit.step < step]
    if not agreeing or (not shorter and step >= FIRST):
        ambiguous = _may_be_jumps(test, tests)
        return replace(test, wrong=not ambiguous, ambiguous=ambiguous)
    if shorter and (closer := _decide([t for t in tests if t.fit.step < step])).wrong:
        return closer
    if shorter and shorter[-1].fit.step >= _PAST_ROUNDING:
        return shorter[-1]
    if not shorter and step < _FINEST_RIPPLE:
        return min(agreeing, key=lambda other: other.tolerance)
    return replace(test, ambiguous=True)


def _may_be_jumps(test: SlopeTest, tests: list[SlopeTest]) -> bool:
    """Whether the gap may be the sum of jumps, as from floor, with f as claimed between them."""
    line, point = test.line, test.line.point
    first = next(other.fit for other in tests if other.disagrees)
    between = [t for t in tests if t.fit.step < first.step and t.fit.scatter < first.scatter / 4]
    if any(t.gap * t.fit.step > 40 * t.fit.scatter for t in between):  # far beyond any error bound
        return False
    if point.epsilon < DOUBLE:
        sloping = any(t.fit.change > _REAL_JUMP * t.fit.scatter for t in between)
        rounding = max(first.scatter / 4, _REAL_JUMP * first.rounding)
        return sloping and line.jump(first.step) > rounding
    # In short floats, the stretches between jumps are often too short to show a slope.
    if first.step > _LOCAL and test.gap > _GROSS * max(line.size, abs(test.fit.slope)):
        return True
    digit = point.epsilon / 4 * max(abs(point.value), norm(point.gradient * point.x))
    return first.scatter > digit and line.jump(first.step) > _REAL_JUMP * digit
