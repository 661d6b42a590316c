"""Writing a function in LLVM's instructions with Python's own operators and `for` statements.

Nothing here computes: `a + b` writes an addition, and the body of a `for` runs once, to write the
body of a loop. Addresses are integers, and all strides are in bytes.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

from llvmlite import ir

from manual_bp.compiled.native.jit import PAUSE, Target, compiled
from manual_bp.compiled.native.lanes import Lanes, intrinsic, splat

WORD, CACHE_LINE = 8, 64  # bytes
INT, _INT32, _BYTES = ir.IntType(64), ir.IntType(32), ir.IntType(8).as_pointer()
_names = count()


def _binary(instruction: str, *relation: str) -> Callable[["Int", Any], "Int"]:
    def apply(left: "Int", right: Any) -> "Int":
        emit = getattr(left.builder, instruction)
        return Int(left.builder, emit(*relation, left.value, _value(right)))

    return apply


def _value(number: Any) -> ir.Value:
    return INT(int(number)) if isinstance(number, int) else number.value


@dataclass(frozen=True, eq=False)
class Int:
    builder: ir.IRBuilder
    value: ir.Value

    __add__ = __radd__ = _binary("add")
    __mul__ = __rmul__ = _binary("mul")
    __sub__, __floordiv__, __and__ = _binary("sub"), _binary("udiv"), _binary("and_")
    __lt__, __gt__, equals = (_binary("icmp_signed", sign) for sign in ("<", ">", "=="))

    def pick(self, then: Any, otherwise: Any) -> "Int":
        return Int(self.builder, self.builder.select(self.value, _value(then), _value(otherwise)))

    def at_most(self, limit: Any) -> "Int":
        return (self < limit).pick(self, limit)


class Part(NamedTuple):
    """The first lanes of a register."""

    is_whole: Int
    mask: ir.Value


class Code:
    """A function of integers that is being written."""

    def __init__(self, target: Target, arity: int, returns: ir.Type | None = None) -> None:
        signature = ir.FunctionType(returns or ir.VoidType(), [INT] * arity)
        self.target, self.function = target, ir.Function(ir.Module(), signature, f"f{next(_names)}")
        self.function.attributes.add("nounwind")
        self.builder = ir.IRBuilder(self.function.append_basic_block())
        self.arguments = [Int(self.builder, argument) for argument in self.function.args]
        self.real = ir.FloatType() if target.itemsize == 4 else ir.DoubleType()
        self.vector = ir.VectorType(self.real, target.lanes)

    def finish(self, result: ir.Value | None = None) -> int:
        """Compile it, and give its address."""
        self.builder.ret_void() if result is None else self.builder.ret(result)
        return compiled(self.function, self.target)

    def integer(self, number: Any) -> Int:
        return Int(self.builder, _value(number))

    def call(self, address: Any, *arguments: Any) -> None:
        signature = ir.FunctionType(ir.VoidType(), [INT] * len(arguments))
        function = self.builder.inttoptr(_value(address), signature.as_pointer())
        self.builder.call(function, [_value(argument) for argument in arguments])

    # Control

    def repeat(self, condition: Callable[[], Int], *carried: list[Any]) -> Iterator[None]:
        """A `while` loop. What its body leaves in the `carried` lists goes into the next round."""
        builder, before = self.builder, self.builder.block
        test, body, after = (builder.append_basic_block() for _ in range(3))
        builder.branch(test)
        builder.position_at_end(test)
        merged = [[self._merge((value, before)) for value in values] for values in carried]
        for values, starts in zip(carried, merged, strict=True):
            values[:] = starts
        builder.cbranch(condition().value, body, after)
        builder.position_at_end(body)
        yield
        for values, starts in zip(carried, merged, strict=True):
            for value, start in zip(values, starts, strict=True):
                start.value.add_incoming(value.value, builder.block)
            values[:] = starts
        builder.branch(test)
        builder.position_at_end(after)

    def range(self, start: Any, stop: Any, step: Any, *carried: list[Any]) -> Iterator[Int]:
        index = [self.integer(start)]
        for _ in self.repeat(lambda: index[0] < stop, index, *carried):
            yield index[0]
            index[0] += step

    def when(self, condition: Int) -> Any:
        return self.builder.if_then(condition.value)

    def pause(self) -> None:
        """A moment's rest in a loop that waits for another thread."""
        self.builder.asm(ir.FunctionType(ir.VoidType(), []), PAUSE, "", [], side_effect=True)

    def either(self, condition: Int, *branches: Callable[[], Any]) -> list[Any]:
        """Run the first branch if the condition holds, else the second. Each may give a list."""
        outcomes = []
        with self.builder.if_else(condition.value) as blocks:
            for block, branch in zip(blocks, branches, strict=True):
                with block:
                    outcomes.append([(value, self.builder.block) for value in branch() or []])
        return [self._merge(*sources) for sources in zip(*outcomes, strict=True)]

    def _merge(self, *sources: tuple[Any, ir.Block]) -> Any:
        phi = self.builder.phi(sources[0][0].value.type)
        for source, block in sources:
            phi.add_incoming(source.value, block)
        return type(sources[0][0])(self.builder, phi)

    # Memory

    def pointer(self, kind: ir.Type, address: Int, offset: Any = 0) -> ir.Value:
        start = self.builder.inttoptr(address.value, _BYTES)
        return self.builder.bitcast(self.builder.gep(start, [_value(offset)]), kind.as_pointer())

    def word(self, address: Int, index: Any) -> Int:
        return Int(self.builder, self.builder.load(self.pointer(INT, address, index * WORD)))

    def set_word(self, address: Int, index: int, value: Any) -> None:
        self.builder.store(_value(value), self.pointer(INT, address, index * WORD))

    def prefetch(self, address: Int, offset: Any) -> None:
        """Ask for a cache line that will be read soon. Any address is harmless."""
        signature = ir.FunctionType(ir.VoidType(), [_BYTES, _INT32, _INT32, _INT32])
        function = self.function.module.declare_intrinsic("llvm.prefetch.p0", fnty=signature)
        how = _INT32(0), _INT32(3), _INT32(1)  # to be read, into the nearest cache, as data
        self.builder.call(function, [self.pointer(ir.IntType(8), address, offset), *how])

    def filled(self, number: float) -> Lanes:
        return Lanes(self.builder, self.vector([float(number)] * self.target.lanes))

    def broadcast(self, address: Int, offset: Any = 0) -> Lanes:
        """One float from memory, in every lane."""
        scalar = self.builder.load(self.pointer(self.real, address, offset))
        return Lanes(self.builder, splat(self.builder, scalar, self.target.lanes))

    def part(self, entries: Int) -> Part:
        lanes = self.target.lanes
        limit = splat(self.builder, self.builder.trunc(entries.at_most(lanes).value, _INT32), lanes)
        mask = self.builder.icmp_signed("<", limit.type([*range(lanes)]), limit)
        return Part(entries > lanes - 1, mask)

    def load(self, address: Int, offset: Any = 0, part: Part | None = None) -> Lanes:
        """A register of floats, or `part` of one and zeros."""
        where, align = self.pointer(self.vector, address, offset), self.target.itemsize

        def whole() -> list[Lanes]:
            return [Lanes(self.builder, self.builder.load(where, align=align))]

        def masked(mask: ir.Value) -> list[Lanes]:
            given = where, _INT32(align), mask, self.vector(None)
            value = intrinsic(self.builder, "masked.load", self.vector, *given)
            return [Lanes(self.builder, value)]

        return self._access(part, whole, masked)[0]

    def store(self, lanes: Lanes, address: Int, offset: Any = 0, part: Part | None = None) -> None:
        where, align = self.pointer(self.vector, address, offset), self.target.itemsize

        def whole() -> None:
            self.builder.store(lanes.value, where, align)

        def masked(mask: ir.Value) -> None:
            given = lanes.value, where, _INT32(align), mask
            intrinsic(self.builder, "masked.store", ir.VoidType(), *given)

        self._access(part, whole, masked)

    def update(self, values: list[Lanes], places: list[Any], adding: Int) -> None:
        """Store each value, or add it to what is there if `adding` is above 0."""
        pairs = list(zip(values, places, strict=True))
        sums = self.either(
            adding > 0, lambda: [value + self.load(*at) for value, at in pairs], lambda: values
        )
        for value, place in zip(sums, places, strict=True):
            self.store(value, *place)

    def _access(self, part: Part | None, whole: Any, masked: Any) -> Any:
        if part is None:
            return whole()
        if self.target.masks:
            return masked(part.mask)
        return self.either(part.is_whole, whole, lambda: masked(part.mask))
