"""What `manual-bp verify` prints, as text and as JSON."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from manual_bp.core.network import dashed
from manual_bp.verification.inspection import Inspection
from manual_bp.verification.tally import WELL_CONDITIONED, Tally


def survey_json(tally: Tally, seed: int) -> dict[str, Any]:
    return {
        "ok": tally.ok,
        "networks": tally.networks,
        "seed": seed,
        "well_conditioned": tally.well_conditioned,
        "covered": tally.covered,
        "oracles": [
            {"oracle": oracle, "dtype": dtype, **asdict(record)}
            for (oracle, dtype), record in tally.oracles.items()
        ],
        "failure": tally.failure,
        "replay": tally.counterexample and tally.counterexample.replay(),
    }


def survey_text(tally: Tally, seed: int) -> str:
    if tally.counterexample:
        return (
            f"WRONG after {tally.networks:,} networks (seed {seed}): {tally.failure}.\n"
            f"The smallest failing network found:\n\n{tally.counterexample.replay()}"
        )
    rows = [
        [oracle, dtype, f"{r.networks:,}", _number(r.worst_error), f"{r.worst_share_of_bound:.2%}"]
        for (oracle, dtype), r in sorted(tally.oracles.items(), key=lambda item: _order(*item[0]))
    ]
    return "\n\n".join([
        _columns([trait, _spread(counts)] for trait, counts in tally.covered.items()),
        _columns([["oracle", "dtype", "networks", "worst error*", "of its bound"], *rows]),
        f"* Relative to each array's own scale, on the {tally.well_conditioned:,} networks whose "
        f"rounding bound\n  is under {WELL_CONDITIONED} (in float32, as many roundoffs). "
        "The last column covers all.",
        f"OK: NumPy and compiled backprop agree with the oracles on {tally.networks:,} random "
        f"networks (seed {seed}).",
    ])  # fmt: skip


def inspection_json(found: Inspection) -> dict[str, Any]:
    return {
        "ok": found.failure is None,
        "cost": found.cost,
        "accuracy": found.accuracy,
        "examples": len(found.case.X),
        "layers": found.case.net.sizes,
        "failure": found.failure,
        "errors": _worst_errors(found),
    }


def inspection_text(found: Inspection) -> str:
    net, X, _, lam = found.case
    errors = _worst_errors(found)
    oracles = list(dict.fromkeys(c.oracle for c in found.comparisons))
    rows = [
        [name, *(_number(row.get(oracle)) for oracle in oracles)] for name, row in errors.items()
    ]
    return "\n\n".join([
        f"{dashed(net.sizes)} ({', '.join(net.variant)}) on {len(X):,} examples, λ = {lam:g}\n"
        f"J = {found.cost:.6f}"
        + ("" if found.accuracy is None else f", accuracy {found.accuracy:.2%}"),
        _columns([["relative error", *oracles], *rows]),
        f"WRONG: {found.failure}." if found.failure
        else "OK: NumPy and compiled backprop agree with the oracles, to within rounding.",
    ])  # fmt: skip


def _worst_errors(found: Inspection) -> dict[str, dict[str, float]]:
    errors: dict[str, dict[str, float]] = {}
    for comparison in found.comparisons:
        row = errors.setdefault(comparison.quantity, {})
        row[comparison.oracle] = max(comparison.relative_error, row.get(comparison.oracle, 0))
    return errors


def _order(oracle: str, dtype: str) -> tuple[bool, bool, str]:
    return dtype != "float64", oracle != "jax.grad", oracle


def _spread(counts: Counter[Any]) -> str:
    if isinstance(next(iter(counts)), int):
        return f"{min(counts)} to {max(counts):,}"
    return ", ".join(f"{value} {count:,}" for value, count in counts.most_common())


def _number(error: float | None) -> str:
    return "-" if error is None else f"{error:.1e}"


def _columns(table: Iterable[Sequence[str]]) -> str:
    rows = list(table)
    widths = [max(map(len, column)) + 3 for column in zip(*rows, strict=True)]
    return "\n".join("".join(map(str.ljust, row, widths)).rstrip() for row in rows)
