"""A formula as it is written on paper, with enough digits to give the result beside it."""

from typing import NamedTuple

from manual_bp.lesson.arithmetic import Number, operate
from manual_bp.lesson.numerals import DIGITS, decimal, read

_MOST_DIGITS = 12  # a calculator's
_BINDING = {">": 0, "+": 1, "−": 1, "×": 2, "/": 2, "minus": 2, "^": 3}
_TIGHTEST = 4
_NO_BREAK = "\N{NO-BREAK SPACE}"


class Operand(NamedTuple):
    number: Number
    leading: bool  # nothing comes before it, so a minus sign needs no brackets

    def text(self, digits: int) -> str:
        text = decimal(self.number.value, digits)
        return text if self.leading or self.number.value >= 0 else f"({text})"


Text = list[str | Operand]


def digits_needed(formula: Number, result: Number) -> int | None:
    """The fewest for the operands of `formula`, or None if a calculator has too few."""
    for digits in range(DIGITS, _MOST_DIGITS + 1):
        if decimal(_as_printed(formula, digits)) == decimal(result.value):
            return digits
    return None


def _as_printed(formula: Number, digits: int) -> float:
    if formula.operation == "quote":
        return read(decimal(formula.value, digits))
    values = [_as_printed(operand, digits) for operand in formula.operands]
    return operate(formula.operation, *values) if values else formula.value


def terms(formula: Number) -> list[Text]:
    """The formula, cut before each + or − that is outside all brackets."""
    if formula.operation not in ("+", "−"):
        return [_written(formula)]
    left, right = formula.operands
    return [*terms(left), [formula.operation + _NO_BREAK, *_right_of(formula.operation, right)]]


def _written(formula: Number, leading: bool = True) -> Text:
    match formula.operation, formula.operands:
        case "constant", _:
            return [decimal(formula.value)]
        case "quote", _:
            return [Operand(formula, leading)]
        case "minus", [u]:
            return ["−", *_bracketed(u, _TIGHTEST)]
        case "^", [u, power] if power.value == 2:
            return [*_bracketed(u, _TIGHTEST), "²"]
        case sign, [u, v] if sign in _BINDING:
            may_wrap = sign == "+" or (sign == "×" and u.operation != "quote")
            before = " " if may_wrap else _NO_BREAK
            left = _bracketed(u, _BINDING[sign], leading)
            return [*left, before + sign + _NO_BREAK, *_right_of(sign, v)]
        case function, [u, *more]:
            others = [piece for v in more for piece in (", ", *_written(v))]
            return [f"{function}(", *_written(u), *others, ")"]
    raise ValueError("A working may print only numbers that are quoted.")


def _right_of(sign: str, formula: Number) -> Text:
    return _bracketed(formula, _BINDING[sign] + (sign in "−/"))


def _bracketed(formula: Number, binding: int, leading: bool = False) -> Text:
    if _BINDING.get(formula.operation, _TIGHTEST) < binding:
        return ["(", *_written(formula), ")"]
    return _written(formula, leading)
