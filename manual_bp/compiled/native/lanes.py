"""A SIMD register that Python's arithmetic works on. Each operator writes its instruction."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Union

import numpy as np
from llvmlite import ir

Operand = Union["Lanes", float]
_INT32 = ir.IntType(32)


@dataclass(frozen=True, eq=False)
class Lanes:
    builder: ir.IRBuilder
    value: ir.Value

    @property
    def info(self) -> np.finfo:
        return np.finfo(np.float32 if self.value.type.element == ir.FloatType() else np.float64)

    def like(self, other: Operand) -> "Lanes":
        """`other` in every lane, in the precision of these."""
        if isinstance(other, Lanes):
            return other
        return self._with(self.value.type([float(other)] * self.value.type.count))

    def __add__(self, other: Operand) -> "Lanes":
        return self._apply("fadd", other)

    def __sub__(self, other: Operand) -> "Lanes":
        return self._apply("fsub", other)

    def __mul__(self, other: Operand) -> "Lanes":
        return self._apply("fmul", other)

    def __truediv__(self, other: Operand) -> "Lanes":
        return self._apply("fdiv", other)

    __radd__, __rmul__ = __add__, __mul__

    def __rsub__(self, other: Operand) -> "Lanes":
        return self.like(other) - self

    def __rtruediv__(self, other: Operand) -> "Lanes":
        return self.like(other) / self

    def __neg__(self) -> "Lanes":
        return self._with(self.builder.fneg(self.value))

    def __abs__(self) -> "Lanes":
        return self.call("fabs")

    def __gt__(self, other: Operand) -> "Lanes":
        """1 where it holds, and 0 elsewhere."""
        return self.where(">", other, 1, 0)

    def where(self, relation: str, other: Operand, then: Operand, otherwise: Operand) -> "Lanes":
        """`then` where `self <relation> other`; NaN takes `otherwise`."""
        holds = self.builder.fcmp_ordered(relation, self.value, self.like(other).value)
        return self._with(
            self.builder.select(holds, *(self.like(x).value for x in (then, otherwise)))
        )

    def call(self, name: str, *others: "Lanes") -> "Lanes":
        values = [lanes.value for lanes in (self, *others)]
        return self._with(intrinsic(self.builder, name, self.value.type, *values))

    def shuffled(self, other: "Lanes", order: Iterable[int]) -> "Lanes":
        """The lanes of both registers are numbered in one run, and `order` picks among them."""
        picks = ir.VectorType(_INT32, self.value.type.count)(list(order))
        return self._with(self.builder.shuffle_vector(self.value, other.value, picks))

    def on_bits(self, *steps: tuple[str, int]) -> "Lanes":
        """Integer instructions, each with a constant, applied to the bits of the floats."""
        integers = ir.VectorType(ir.IntType(self.info.bits), self.value.type.count)
        bits = self.builder.bitcast(self.value, integers)
        for instruction, constant in steps:
            bits = getattr(self.builder, instruction)(bits, integers([constant] * integers.count))
        return self._with(self.builder.bitcast(bits, self.value.type))

    def _apply(self, instruction: str, other: Operand) -> "Lanes":
        # "contract" allows fused multiply-adds, and no other liberty with IEEE arithmetic.
        emit = getattr(self.builder, instruction)
        return self._with(emit(self.value, self.like(other).value, flags=["contract"]))

    def _with(self, value: ir.Value) -> "Lanes":
        return Lanes(self.builder, value)


def splat(builder: ir.IRBuilder, scalar: ir.Value, count: int) -> ir.Value:
    blank = ir.VectorType(scalar.type, count)(ir.Undefined)
    first = builder.insert_element(blank, scalar, _INT32(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(_INT32, count)(None))


def intrinsic(builder: ir.IRBuilder, name: str, returns: ir.Type, *arguments: ir.Value) -> ir.Value:
    """Call one of LLVM's own functions, whose full name ends in the types that it works on."""
    vector = next(t for t in (returns, arguments[0].type) if isinstance(t, ir.VectorType))
    name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}" + ".p0" * ("mask" in name)
    signature = ir.FunctionType(returns, [argument.type for argument in arguments])
    function = builder.module.globals.get(name) or ir.Function(builder.module, signature, name)
    return builder.call(function, arguments)
