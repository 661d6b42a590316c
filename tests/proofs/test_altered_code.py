"""A theorem of SymPy's must fail when the shipped code under it is changed."""

import inspect
import re

import pytest

from manual_bp import equations, variants
from manual_bp.proofs import CodeTheorem
from manual_bp.proofs.catalogue import SMALL_NETWORK, derivations


def shipped(name):
    return getattr(equations, name, None) or getattr(variants, name)


def install(monkeypatch, name, source):
    scope = dict(shipped(name).__globals__)
    exec(source, scope)
    monkeypatch.setattr(shipped(name), "__code__", scope[name].__code__)


def functions_run_by(theorem):
    written = " ".join(step.result.tex for chain in theorem.chains for step in chain.steps)
    return {name.replace("\\", "") for name in re.findall(r"\\mathtt\{(.*?)\}", written)}


RUNS = {theorem.name: functions_run_by(theorem) for theorem in derivations()}


@pytest.mark.parametrize(
    ("theorem", "name"), [(theorem, name) for theorem in RUNS for name in sorted(RUNS[theorem])]
)
def test_a_derivation_fails_with_each_function_that_it_runs(theorem, name, monkeypatch):
    source = inspect.getsource(shipped(name))
    install(monkeypatch, name, source.replace("    return ", "    return 1 + "))
    assert next(t for t in derivations() if t.name == theorem).flaw()


def test_the_network_notices_a_penalised_bias(monkeypatch):
    source = "def gradient(Delta, Theta, lam, m): return (Delta + lam * Theta) / m"
    install(monkeypatch, "gradient", source)
    assert SMALL_NETWORK.flaw().startswith("grad[3][0, 0] ")


def test_an_error_of_one_part_in_ten_to_the_thirty_is_found_in_the_first_layer(monkeypatch):
    source = """def hidden_delta(Theta, next_delta, slope):
        return (next_delta @ tilde(Theta)) * slope * (10**30 + 1) / 10**30"""
    install(monkeypatch, "hidden_delta", source)
    assert CodeTheorem((1, 2, 1)).flaw().startswith("grad[1][0, 0] ")
