"""Loops that run an entrywise formula over contiguous arrays, a register at a time."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from manual_bp.compiled.lanes import BITS, Lanes, Uniform, call, splat

Formula = Callable[..., Lanes]


def store(*formulas: Formula | None) -> Any:
    """A compiled `f((out, *operands), choice)` that sets `out = formulas[choice](*operands)`.

    An operand is a number, or an array of as many entries as `out`. It may be `out` itself.
    """

    @intrinsic
    def loop(_: Any, arguments: Any, choice: Any) -> Any:
        def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
            sweep = _Sweep(context, builder, arguments, values[0])
            if len(formulas) == 1:
                return sweep.store(formulas[0])
            for formula in filter(None, dict.fromkeys(formulas)):
                choices = sum(1 << i for i, each in enumerate(formulas) if each is formula)
                chosen = builder.lshr(values[1].type(choices), values[1])
                with builder.if_then(builder.trunc(chosen, cgutils.bool_t)):
                    sweep.store(formula)

        return types.void(arguments, types.intp), emit

    return loop


def add_up(formula: Formula) -> Any:
    """A compiled `f(operands)` that returns the sum of `formula(*operands)`, as a float64."""
    return fold(formula, operator.add, 0)


def fold(formula: Formula, combine: Callable[[Lanes, Lanes], Lanes], start: float) -> Any:
    """Like `add_up`, with another way to combine terms, which leaves `start` without effect."""

    @intrinsic
    def loop(_: Any, arguments: Any) -> Any:
        def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
            sweep = _Sweep(context, builder, arguments, values[0])
            neutral = sweep.vector([float(start)] * sweep.width)
            so_far = cgutils.alloca_once_value(builder, neutral)

            def include(terms: ir.Value) -> None:
                both = Lanes(builder, builder.load(so_far)), Lanes(builder, terms)
                builder.store(combine(*both).value, so_far)

            sweep.run(
                lambda: include(builder.select(sweep.mask, formula(*sweep.read()).value, neutral))
            )
            for bit in range(sweep.width.bit_length() - 1):  # each lane with its partner, in rounds
                partners = [lane ^ (1 << bit) for lane in range(sweep.width)]
                order = ir.VectorType(cgutils.int32_t, sweep.width)(partners)
                include(builder.shuffle_vector(builder.load(so_far), neutral, order))
            result = builder.extract_element(builder.load(so_far), cgutils.int32_t(0))
            return context.cast(builder, result, arguments[0].dtype, types.float64)

        return types.float64(arguments), emit

    return loop


class _Sweep:
    """Writes a loop over the entries of the first argument: whole registers, then a masked one."""

    def __init__(self, context: Any, builder: ir.IRBuilder, kinds: Any, packed: ir.Value) -> None:
        dtype = kinds[0].dtype
        self.builder = builder
        self.width = BITS // dtype.bitwidth
        self.vector = ir.VectorType(context.get_value_type(dtype), self.width)
        self.alignment = dtype.bitwidth // 8
        self.operands: list[Any] = [
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else Uniform(context.cast(builder, value, kind, dtype))
            for kind, value in zip(kinds, cgutils.unpack_tuple(builder, packed), strict=True)
        ]

    def run(self, body: Callable[[], None]) -> None:
        builder, size = self.builder, self.operands[0].nitems
        width = size.type(self.width)
        left = builder.urem(size, width)
        whole = builder.sub(size, left)
        with cgutils.for_range_slice(builder, size.type(0), whole, width) as (self.index, _):
            self.mask = ir.VectorType(cgutils.bool_t, self.width)([1] * self.width)
            body()
        with builder.if_then(cgutils.is_not_null(builder, left)):
            limit = splat(builder, builder.trunc(left, cgutils.int32_t), self.width)
            self.mask = builder.icmp_signed("<", limit.type(list(range(self.width))), limit)
            self.index = whole
            body()

    def read(self) -> list[Lanes | Uniform]:
        return [
            operand if isinstance(operand, Uniform) else self._load(operand)
            for operand in self.operands
        ]

    def store(self, formula: Any) -> None:
        def write() -> None:
            lanes, where = formula(*self.read()[1:]), self._where(self.operands[0])
            call(self.builder, "llvm.masked.store", ir.VoidType(), lanes.value, *where)

        self.run(write)

    def _load(self, array: Any) -> Lanes:
        value = call(
            self.builder, "llvm.masked.load", self.vector, *self._where(array), self.vector(None)
        )
        return Lanes(self.builder, value)

    def _where(self, array: Any) -> tuple[ir.Value, ...]:
        entry = self.builder.gep(array.data, [self.index])
        pointer = self.builder.bitcast(entry, self.vector.as_pointer())
        return pointer, cgutils.int32_t(self.alignment), self.mask


copy = store(lambda x: x)
