"""Trying grad's claim about the slope along one line.

Fits over a ladder of steps are the witnesses. One that contradicts the claim convicts it only
if it survives every innocent explanation.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from manual_bp.gradcheck.fitting import DENSE, SPARSE, Fit, Stencil, norm
from manual_bp.gradcheck.point import FINEST, Line

START = 2.0**-17  # short enough for most functions to be smooth, long enough to move a float32
LONGER = [2.0**k for k in (-13, -10, -8, -6, -4, -2, 0, 2, 4)]
SHORTER = [2.0**k for k in range(-21, int(math.log2(FINEST)), -4)]
TREAD = 2.0**-10  # a slope that holds over this step is the function's own, and not one stair's
VAGUE = 1e-2  # a claim that is confirmed less sharply than this, relatively, is still in doubt


@dataclass(frozen=True, eq=False)
class Finding:
    line: Line
    fit: Fit
    excuse: float = 0.0  # what noise or kinks in grad add to the fit's own error
    wrong: bool = False
    disputed: bool = False  # short and long steps are both sure, and differ

    @property
    def gap(self) -> float:
        return abs(self.fit.slope - self.line.claim)

    @property
    def error(self) -> float:
        return self.fit.error + self.excuse + self.line.leeway

    @property
    def accuses(self) -> bool:
        return self.gap > self.error

    @property
    def tolerance(self) -> float:
        """How far the true slope may be from the claim."""
        total = self.gap + self.error
        return total if math.isfinite(total) else math.inf


def try_line(line: Line, precedent: Finding | None = None) -> Finding:
    """The verdict along a line. A precedent, from a similar line, may spare the search."""
    if precedent:
        finding = Finding(line, line.fit(precedent.fit.step))
        if not finding.accuses and finding.fit.error <= max(3 * precedent.fit.error, line.leeway):
            return finding
    witnesses = _climb(line)
    vague = 0 < VAGUE * line.size < min(witness.tolerance for witness in witnesses)
    suspect = vague or any(witness.accuses for witness in witnesses)
    for step in SHORTER:
        if not suspect and is_smooth(line, witnesses[0].fit):
            break
        witnesses.insert(0, _witness(line, step))
    return _decide(witnesses)


def sharpen(finding: Finding) -> Finding:
    """A costlier look at a slope that noise all but hides: more values, over longer steps."""
    line, witnesses = finding.line, [finding]
    # Kinks and jumps do not average out, nor does rounding that spans only a few stairs.
    if not is_smooth(line, finding.fit) or finding.fit.change < 100 * finding.fit.scatter:
        return finding
    for stretch in 1, 2, 4:
        witnesses.append(_witness(line, stretch * finding.fit.step, DENSE))
        if witnesses[-1].fit.step >= LONGER[-1] or not is_smooth(line, witnesses[-1].fit):
            break
    return _decide(witnesses)


def is_smooth(line: Line, fit: Fit) -> bool:
    """Whether the polynomial misses nothing but noise."""
    return fit.scatter <= 8 * fit.rounding or fit.scatter <= 4 * line.point.grain


def _witness(line: Line, step: float, stencil: Stencil = SPARSE) -> Finding:
    finding = Finding(line, line.fit(step, stencil))
    return _allow_for(line.point.grain, finding) if finding.accuses else finding


def _allow_for(jump: float, finding: Finding) -> Finding:
    """Rounding makes f a staircase, and between two jumps it may have any slope."""
    error = max(finding.fit.error, 2 * jump / finding.fit.step)
    return replace(finding, fit=replace(finding.fit, error=error))


def _climb(line: Line) -> list[Finding]:
    """Longer and longer steps, for as long as they may tell more."""
    witnesses = [_witness(line, START)]
    for step in LONGER:
        last, best = witnesses[-1], min(witnesses, key=lambda witness: witness.fit.error)
        settled = last.fit.error <= line.leeway or last.fit.error > 2 * best.fit.error
        on_stair = best.fit.change == 0 and best.fit.step < TREAD
        doubtful = on_stair or any(witness.accuses for witness in witnesses)
        if math.isinf(last.fit.error) or (settled and not doubtful):
            break
        witnesses.append(_witness(line, step))
    return witnesses


def _decide(witnesses: list[Finding]) -> Finding:
    """Hear the accusers, the surest first. `witnesses` go from short steps to long."""
    while accusers := [witness for witness in witnesses if witness.accuses]:
        accuser = max(accusers, key=lambda witness: witness.gap / witness.error)
        jump = _jump_beyond(accuser, witnesses)
        if not _allow_for(jump, accuser).accuses:
            witnesses = [_allow_for(jump, w) if w.accuses else w for w in witnesses]
            continue
        heard = replace(accuser, excuse=_excuse(accuser))
        if heard.accuses:
            return _weigh(heard, witnesses)
        witnesses = [  # what spoils one step spoils the longer ones too
            replace(w, excuse=heard.excuse) if w.accuses and w.fit.step >= heard.fit.step else w
            for w in witnesses
        ]
    return min(witnesses, key=lambda witness: witness.tolerance)


def _jump_beyond(accuser: Finding, witnesses: list[Finding]) -> float:
    """The jump at the end of the stair that the accuser may be standing on."""
    fit = accuser.fit
    rough = max(30 * fit.scatter, accuser.gap * fit.step / 50)
    for step in (w.fit.step for w in witnesses if w.fit.step > fit.step and w.fit.scatter > rough):
        # A stair that is long and not level is the function's own shape, not rounding.
        return accuser.line.jump(step) if fit.change == 0 or step <= 2.0**-4 else 0.0
    if fit.change > 0:
        return 0.0
    # f is level throughout. The stair may end farther off, or be as high as rounding in f can be.
    line, point = accuser.line, accuser.line.point
    ends = (far for far in (2.0**12, 2.0**24) if line.value(far) != point.value)
    return max(next(map(line.jump, ends), 0.0), 10 * point.leeway * max(abs(point.value), 1))


def _excuse(accuser: Finding) -> float:
    """How much of the gap can be put down to chance, or to a grad that is not smooth here."""
    line, fit, stencil = accuser.line, accuser.fit, accuser.fit.stencil
    again = Finding(line, line.fit(-fit.step, stencil))
    if not again.accuses or abs(again.fit.slope - fit.slope) > accuser.gap / 2:
        return accuser.gap
    # A right gradient has a feature wherever f has one, and shows it even if it is too fine to
    # see in f. Noise in each entry also hints at a bias that they all share.
    gradients = (line.point.problem.gradient(line.at(t)) for t in fit.step * stencil.nodes[1:])
    terms = np.array([line.point.gradient[line.index], *(g[line.index] for g in gradients)])
    terms *= line.direction
    shared = line.size / norm(terms[0]) if line.size else 1.0
    slopes = terms.sum(axis=1)
    roughness = max(stencil.scatter(slopes), stencil.scatter(terms) * shared / 4)
    excuse = stencil.margin * roughness + 1.5 * stencil.bias(fit, slopes) + line.point.residue
    return excuse if math.isfinite(excuse) else accuser.gap


def _weigh(accuser: Finding, witnesses: list[Finding]) -> Finding:
    """Convict, unless another step confirms the claim sharply enough to contradict the accuser.

    The derivative is a limit, so the shorter step wins, if it is too long to be seeing noise.
    """
    step = accuser.fit.step
    defenders = [w for w in witnesses if not w.accuses and w.tolerance < accuser.gap / 2]
    shorter = [witness for witness in defenders if witness.fit.step < step]
    if not defenders or (not shorter and step >= START):
        across_jumps = _spans_jumps(accuser, witnesses)
        return replace(accuser, wrong=not across_jumps, disputed=across_jumps)
    if shorter and (closer := _decide([w for w in witnesses if w.fit.step < step])).wrong:
        return closer
    if shorter and shorter[-1].fit.step >= TREAD:
        return shorter[-1]
    if not shorter and step < 2.0**-35:  # ripples this fine are noise by another name
        return min(defenders, key=lambda witness: witness.tolerance)
    return replace(accuser, disputed=True)


def _spans_jumps(accuser: Finding, witnesses: list[Finding]) -> bool:
    """Whether f has real jumps within the accuser's step, and may follow the claim between them."""
    fit = accuser.fit
    between = [w for w in witnesses if w.fit.step < fit.step and w.fit.scatter < fit.scatter / 4]
    strays = any(w.gap * w.fit.step > 40 * w.fit.scatter for w in between)
    if strays or not any(w.fit.change > 0 for w in between):
        return False
    return accuser.line.jump(fit.step) > max(fit.scatter / 4, 20 * fit.rounding)
