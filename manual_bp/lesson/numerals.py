"""Numbers as text. scripts/numerals.js does the same in the browser."""

import numpy as np

DIGITS = 4  # what people copy from a calculator
_PLAIN = 1e-4, 1e6  # outside these sizes, a number gets an exponent
_FLOAT_DIGITS = 15  # all that float64 keeps of a decimal


def brief(x: float, significant: int = DIGITS) -> str:
    """Halves round away from 0, as they do on paper, even if binary holds them a little short."""
    x = float(f"{x * (1 + 10.0 ** -(significant + 8)):.{significant}g}") + 0.0
    if x == 0 or _PLAIN[0] <= abs(x) < _PLAIN[1]:
        text = np.format_float_positional(x, trim="-")
    else:
        text = np.format_float_scientific(x, trim="-", exp_digits=1)
    return text.replace("+", "").replace("-", "−")


def decimal(x: float, digits: int = DIGITS) -> str:
    """With `digits` decimals or `digits` significant digits, whichever says more."""
    whole = len(str(int(abs(x)))) if 1 <= abs(x) < _PLAIN[1] else 0
    return brief(x, min(digits + whole, _FLOAT_DIGITS))


def fixed(x: float, decimals: int = 6) -> str:
    """For a column of numbers. What the decimals would hide or swell gets an exponent."""
    plain = x == 0 or 10 ** (2 - decimals) <= abs(x) < _PLAIN[1]
    return (f"{x + 0.0:.{decimals}f}" if plain else f"{x:.{decimals - 3}e}").replace("-", "−")


def read(text: str) -> float:
    return float(text.replace("−", "-"))
