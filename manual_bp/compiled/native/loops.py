"""Kernels that run an entrywise formula over matrices with contiguous rows, a register at a time.

Each takes the rows and columns, an address and a row stride for each operand, and then its own
arguments.
"""

import math
import operator
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from llvmlite import ir

from manual_bp.compiled.native.code import WORD, Int, Part
from manual_bp.compiled.native.elementary import maximum
from manual_bp.compiled.native.jit import Target
from manual_bp.compiled.native.lanes import Lanes
from manual_bp.compiled.native.tasks import Field, Kernel

Combine = Callable[[Lanes, Lanes], Lanes]
_NEUTRAL: dict[Combine, float] = {operator.add: 0, maximum: -math.inf}


class Formula(NamedTuple):
    """Values are numbered: first the operands, then the operations. The last is the result."""

    repeated: tuple[bool, ...]  # for each operand, whether one number stands for a whole row
    operations: tuple[tuple[Any, ...], ...]  # a function, then values' numbers or constants as text


@cache
def store(target: Target, formula: Formula) -> int:
    """Write each entry, or add it to what is there."""
    code = _Loop(target, formula)
    out, down, adding = code.take(3)
    for i in code.range(*code.own(code.rows, 1), 1):
        entries = code.row(i)
        for j in code.range(0, code.columns, target.lanes):
            part = code.part(code.columns - j)
            place = out + i * down, j * target.itemsize, part
            code.update([entries(j, part)], [place], adding)
    return code.finish()


@cache
def fold_columns(target: Target, formula: Formula, combine: Combine) -> int:
    """Combine each column into one number."""
    code = _Loop(target, formula)
    out, _, adding = code.take(3)
    left, right = code.own(code.columns, target.lanes)
    for j in code.range(left, right, target.lanes):
        part, so_far = code.part(right - j), [code.filled(_NEUTRAL[combine])]
        for i in code.range(0, code.rows, 1, so_far):
            so_far[0] = combine(so_far[0], code.row(i)(j, part))
        code.update(so_far, [(out, j * target.itemsize, part)], adding)
    return code.finish()


@cache
def fold_rows(target: Target, formula: Formula, combine: Combine) -> int:
    """Combine each row into one number."""
    code = _Loop(target, formula)
    out, down, adding = code.take(3)
    for i in code.range(*code.own(code.rows, 1), 1):
        so_far = [code.filled(_NEUTRAL[combine])]
        for terms in code.terms(i, _NEUTRAL[combine], so_far):
            so_far[0] = combine(so_far[0], terms)
        place = out, i * down, code.part(code.integer(1))
        code.update([_across_lanes(so_far[0], combine)], [place], adding)
    return code.finish()


@cache
def total(target: Target, formula: Formula) -> int:
    """Add a multiple of the sum of all entries to the task's total, in float64."""
    code, double = _Loop(target, formula), ir.DoubleType()
    builder, (factor,), wide = code.builder, code.take(1), ir.VectorType(double, target.lanes)
    so_far = [Lanes(builder, wide(None))]
    for i in code.range(*code.own(code.rows, 1), 1, so_far):
        for terms in code.terms(i, 0, so_far):
            so_far[0] += Lanes(builder, builder.fpext(terms.value, wide))
    result = builder.extract_element(
        _across_lanes(so_far[0], operator.add).value, ir.IntType(32)(0)
    )
    result = builder.fmul(result, builder.bitcast(factor.value, double))
    place = code.pointer(double, code.task, Field.TOTAL * WORD)
    builder.store(builder.fadd(builder.load(place), result), place)
    return code.finish()


class _Loop(Kernel):
    def __init__(self, target: Target, formula: Formula) -> None:
        super().__init__(target)
        self.rows, self.columns = self.take(2)
        self._formula, self._operands = formula, [self.take(2) for _ in formula.repeated]

    def row(self, i: Int) -> Callable[[Int, Part], Lanes]:
        """The formula's entries in row i, from a given column on."""
        starts = [start + i * down for start, down in self._operands]
        pairs = zip(starts, self._formula.repeated, strict=True)
        operands = [self.broadcast(start) if repeated else start for start, repeated in pairs]

        def entries(j: Int, part: Part) -> Lanes:
            offset = j * self.target.itemsize
            values = [self.load(x, offset, part) if isinstance(x, Int) else x for x in operands]
            for function, *given in self._formula.operations:
                values.append(function(*(values[x] if type(x) is int else float(x) for x in given)))
            return values[-1]

        return entries

    def terms(self, i: Int, neutral: float, *carried: list[Any]) -> Iterator[Lanes]:
        """A loop over row i's registers, with `neutral` in the lanes past its end."""
        entries = self.row(i)
        for j in self.range(0, self.columns, self.target.lanes, *carried):
            part = self.part(self.columns - j)
            both = entries(j, part).value, self.filled(neutral).value
            yield Lanes(self.builder, self.builder.select(part.mask, *both))


def _across_lanes(lanes: Lanes, combine: Combine) -> Lanes:
    """Each lane with its partner, in rounds, until all hold the result."""
    count = lanes.value.type.count
    for power in range(count.bit_length() - 1):
        lanes = combine(lanes, lanes.shuffled(lanes, (i ^ (1 << power) for i in range(count))))
    return lanes
