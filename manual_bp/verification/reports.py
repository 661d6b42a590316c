"""What `manual-bp verify` prints, as text and as JSON."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from manual_bp.compiled import can_compile
from manual_bp.core.network import dashed
from manual_bp.terminal import columns
from manual_bp.verification.comparisons import WELL_CONDITIONED, has_jax
from manual_bp.verification.inspection import Inspection
from manual_bp.verification.tally import Tally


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
        "not_run": _not_run(),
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
        columns([trait, _spread(counts)] for trait, counts in tally.covered.items()),
        columns([["oracle", "dtype", "networks", "worst error*", "of its bound"], *rows]),
        f"* Relative to each array's own scale, on the {tally.well_conditioned:,} networks whose "
        f"rounding bound\n  is under {WELL_CONDITIONED} (in float32, as many roundoffs). "
        "The last column covers all.",
        _success(
            [oracle for oracle, _ in tally.oracles],
            f" on {tally.networks:,} random networks (seed {seed}).",
        ),
    ])  # fmt: skip


def inspection_json(found: Inspection) -> dict[str, Any]:
    return {
        "ok": found.findings.failure is None,
        "cost": found.cost,
        "accuracy": found.accuracy,
        "examples": len(found.case.X),
        "layers": found.case.net.sizes,
        "failure": found.findings.failure,
        "not_run": _not_run(),
        "errors": _worst_errors(found),
    }


def inspection_text(found: Inspection) -> str:
    net, X, _, lam = found.case
    errors = _worst_errors(found)
    oracles = list(dict.fromkeys(c.oracle for c in found.findings.comparisons))
    rows = [
        [name, *(_number(row.get(oracle)) for oracle in oracles)] for name, row in errors.items()
    ]
    return "\n\n".join([
        f"{dashed(net.sizes)} ({', '.join(net.variant)}) on {len(X):,} examples, λ = {lam:g}\n"
        f"J = {found.cost:.6f}"
        + ("" if found.accuracy is None else f", accuracy {found.accuracy:.2%}"),
        columns([["relative error", *oracles], *rows]),
        f"WRONG: {found.findings.failure}." if found.findings.failure
        else _success(oracles, ", to within rounding."),
    ])  # fmt: skip


def _success(oracles: list[str], ending: str) -> str:
    """It names what ran, and what could not."""
    *others, last = sorted(set(oracles), key=_order)
    names = " and ".join(filter(None, [", ".join(others), last]))
    subject = "NumPy and compiled backprop agree" if can_compile() else "NumPy backprop agrees"
    absent = "".join(f"Not run: {what}, as {why}.\n" for what, why in _not_run().items())
    return f"{absent}OK: {subject} with {names}{ending}"


def _not_run() -> dict[str, str]:
    parts = {"jax.grad": ("JAX", has_jax()), "compiled backprop": ("llvmlite", can_compile())}
    return {part: f"{name} is not installed" for part, (name, ran) in parts.items() if not ran}


def _worst_errors(found: Inspection) -> dict[str, dict[str, float]]:
    errors: dict[str, dict[str, float]] = {}
    for comparison in found.findings.comparisons:
        row = errors.setdefault(comparison.quantity, {})
        row[comparison.oracle] = max(comparison.relative_error, row.get(comparison.oracle, 0))
    return errors


def _order(oracle: str, dtype: str = "float64") -> tuple[bool, bool, str]:
    return dtype != "float64", oracle != "jax.grad", oracle


def _spread(counts: Counter[Any]) -> str:
    if isinstance(next(iter(counts)), int):
        return f"{min(counts)} to {max(counts):,}"
    return ", ".join(f"{value} {count:,}" for value, count in counts.most_common())


def _number(error: float | None) -> str:
    return "-" if error is None else f"{error:.1e}"
