"""python -m benchmarks.proofs: check the proof against every mutant. Exit 1 on a survivor."""

import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

import numpy as np

from benchmarks.proofs import mutants
from manual_bp.proofs.any_depth import MATHEMATICS, Rejected, check
from manual_bp.proofs.translation import Untranslatable

SIZES, EXAMPLES = (3, 4, 2, 5, 3), 6  # unequal, so that a wrong axis shows

# These are the same function of real numbers, so the theorem is true of them.
EQUIVALENT = {
    "a[l] = units.g(z[l]) if (l != L) else units.output(z[l])",
    "if (l != 1):",
    "m = len((Y))",
    "e = exp(z - (row_sum)(z))",
    "return ((y - h)) ** 2 / 2",
}


def numbers(equations: ModuleType, variants: ModuleType) -> np.ndarray:
    """The cost and the gradient of one network, in every variant."""
    rng = np.random.default_rng(0)
    Theta = {l: rng.normal(size=(SIZES[l], SIZES[l - 1] + 1)) for l in range(1, len(SIZES))}
    X, Y = rng.normal(size=(EXAMPLES, SIZES[0])), rng.dirichlet(np.ones(SIZES[-1]), EXAMPLES)
    found = []
    for units in variants.UNITS.values():
        J, grad = equations.cost_and_gradient(Theta, X, Y, 0.7, units)
        found += [J, *(entry for l in Theta for entry in grad[l].ravel())]
    return np.array(found)


def in_numpy(modules: list[ModuleType]) -> str:
    try:
        with np.errstate(all="ignore"):
            same = np.allclose(numbers(*modules), numbers(*mutants.MODULES), rtol=1e-9, atol=1e-12)
    except Exception:
        return "crashes"
    return "same numbers" if same else "other numbers"


def in_coq(modules: list[ModuleType], mathematics: Path) -> str:
    try:
        mutants.prove(modules, mathematics)
    except Untranslatable:
        return "not translated"
    except Rejected:
        return "proof fails"
    return "PROVED"


def main() -> None:
    counts, survivors = Counter(), []
    with TemporaryDirectory() as name:
        mathematics = Path(name)
        check(mathematics, MATHEMATICS)
        mutants.prove(mutants.MODULES, mathematics)  # or every failure below would mean nothing
        distinct = {m.source: m for m in mutants.small_changes()}.values()
        for mutant in [*mutants.only_in_large_networks(), *distinct]:
            with TemporaryDirectory() as copies:
                modules = mutants.load(mutant, Path(copies))
                coq, numpy = in_coq(modules, mathematics), in_numpy(modules)
            counts[coq, numpy] += 1
            if coq == "PROVED" and mutant.wrong not in EQUIVALENT:
                survivors.append(str(mutant))
            print(f"{coq:15} {numpy:14} {mutant}", flush=True)
    print(f"\n{counts.total()} mutants")
    for (coq, numpy), count in sorted(counts.items()):
        print(f"{coq:15} {numpy:14} {count}")
    if survivors:
        sys.exit("\n".join(["Proved, and not known to be equivalent:", *survivors]))


if __name__ == "__main__":
    main()
