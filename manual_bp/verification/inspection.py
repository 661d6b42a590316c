"""Check one real network on its data."""

import math
from typing import NamedTuple

from manual_bp import equations
from manual_bp.core.functions import cost, predict
from manual_bp.core.labels import is_one_hot
from manual_bp.verification.case import Case
from manual_bp.verification.comparisons import Findings, compare


class Inspection(NamedTuple):
    case: Case
    cost: float
    accuracy: float | None  # where each example has exactly one class
    findings: Findings


def inspect(case: Case) -> Inspection:
    net, X, Y, _ = case
    J = cost(*case)
    if not math.isfinite(J):
        raise ValueError(f"J overflows {net.dtype} on this network and data; scale them down.")
    hard = is_one_hot(Y) if Y.shape[1] > 1 else ((Y == 0) | (Y == 1)).all()
    accuracy = float((predict(net, X) == equations.predict(Y)).mean()) if hard else None
    return Inspection(case, J, accuracy, compare(case))
