"""exp, log and tanh on SIMD lanes, to a few ulp. LLVM would call the C library, one at a time."""

import math
from collections.abc import Sequence

from manual_bp.compiled.native.lanes import Lanes, Operand

# ln 2 in two parts. The first is short, so that a whole number times it is exact.
_LN2_HIGH, _LN2_LOW = 0.693359375, -2.1219444005469058277e-4

# Terms of each series that leave its remainder under half an ulp, by the bits of the float.
_EXP_TERMS = {32: 7, 64: 13}
_LOG_TERMS = {32: 5, 64: 11}


def maximum(x: Lanes, floor: Operand) -> Lanes:
    return x.where("<", floor, floor, x)


def exp(x: Lanes) -> Lanes:
    limit = (x.info.nmant + 2 - x.info.minexp) * math.log(2)  # beyond ±limit, e^x is ∞ or 0
    n, rest = _reduced(maximum(x.where(">", limit, limit, x), -limit))
    half = _nearest(n * 0.5)  # 2^n itself may be out of range where the result is not
    return (1 + rest) * _power_of_two(half) * _power_of_two(n - half)


def tanh(x: Lanes) -> Lanes:
    n, rest = _reduced(maximum(-2 * abs(x), -80))
    scale = _power_of_two(n)
    t = scale * rest + (scale - 1)  # e^(−2|x|) − 1, with no cancellation near x = 0
    return (t / (t + 2)).call("copysign", x)


def log(x: Lanes) -> Lanes:
    info = x.info
    subnormal = x.where("<", float(info.tiny), info.nmant, 0)
    scaled = x * _power_of_two(subnormal)
    # x = 2^n f, with f between √½ and √2.
    magic = 2.0**info.nmant
    bias = info.maxexp - 1
    to_float = ("or_", (bias + info.nmant) << info.nmant)
    n = scaled.on_bits(("lshr", info.nmant), to_float) - (magic + bias) - subnormal
    f = scaled.on_bits(("and_", (1 << info.nmant) - 1), ("or_", bias << info.nmant))
    n, f = f.where(">", math.sqrt(2), n + 1, n), f.where(">", math.sqrt(2), f * 0.5, f)
    # log f = 2 (s + s³/3 + s⁵/5 + ...), and 2 s = g − s g puts the exact g in the lead.
    g, s = f - 1, (f - 1) / (f + 1)
    tail = s * s * _polynomial(s * s, [2 / (2 * k + 1) for k in range(1, _LOG_TERMS[info.bits])])
    result = n * _LN2_HIGH + (g - (s * (g - tail) - n * _LN2_LOW))
    return x.where(">", 0, x.where("<", math.inf, result, x), x.where("==", 0, -math.inf, math.nan))


def log1p(x: Lanes) -> Lanes:
    u = 1 + x
    lost = (x - (u - 1)) / u  # what rounding took from 1 + x, to first order
    return log(u) + lost.where("==", lost, lost, 0)


def _reduced(x: Lanes) -> tuple[Lanes, Lanes]:
    """n and e^r − 1, where x = n ln 2 + r and |r| ≤ ½ ln 2."""
    n = _nearest(x * (1 / math.log(2)))
    r = x - n * _LN2_HIGH - n * _LN2_LOW
    terms = [1 / math.factorial(k) for k in range(2, _EXP_TERMS[x.info.bits] + 1)]
    return n, r + r * r * _polynomial(r, terms)


def _polynomial(x: Lanes, coefficients: Sequence[float]) -> Lanes:
    """Even and odd terms apart, as two chains of Horner's rule that the processor overlaps."""
    square = x * x
    even, odd = (x.like(coefficients[start::2][-1]) for start in (0, 1))
    for coefficient in coefficients[0::2][-2::-1]:
        even = even * square + coefficient
    for coefficient in coefficients[1::2][-2::-1]:
        odd = odd * square + coefficient
    return odd * x + even


def _nearest(x: Lanes) -> Lanes:
    magic = 1.5 * 2.0**x.info.nmant  # a float this large has no bits left for a fraction
    return x + magic - magic


def _power_of_two(n: Lanes) -> Lanes:
    info = n.info
    return (n + (2.0**info.nmant + info.maxexp - 1)).on_bits(("shl", info.nmant))
