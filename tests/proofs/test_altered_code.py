"""A theorem must fail when the shipped code under it is changed."""

import ast
import inspect
import re

import pytest

from manual_bp import equations, variants
from manual_bp.proofs import CodeTheorem, prove
from manual_bp.proofs.catalogue import code_theorems, derivations
from manual_bp.substitution import defined_functions

OTHER_OPERATOR = {
    ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.Div: ast.Mult, ast.Pow: ast.Mult,
    ast.USub: ast.UAdd,
}  # fmt: skip

# These shift z by +max for −max. In real arithmetic that is the same function.
HARMLESS = {"softmax": 1, "softmax_cross_entropy": 1}


def shipped(name):
    return getattr(equations, name, None) or getattr(variants, name)


def install(monkeypatch, name, source):
    scope = dict(shipped(name).__globals__)
    exec(source, scope)
    monkeypatch.setattr(shipped(name), "__code__", scope[name].__code__)


def mutants(name):
    """The function's source with one operator, one whole number or one transpose changed."""
    tree = ast.parse(inspect.getsource(shipped(name)))
    for node in ast.walk(tree):
        if type(getattr(node, "op", None)) in OTHER_OPERATOR:
            field, wrong = "op", OTHER_OPERATOR[type(node.op)]()
        elif isinstance(node, ast.Constant) and type(node.value) is int:
            field, wrong = "value", node.value + 1
        elif isinstance(node, ast.Attribute) and node.attr == "T":
            field, wrong = "attr", "real"
        else:
            continue
        right = getattr(node, field)
        setattr(node, field, wrong)
        yield ast.unparse(tree)
        setattr(node, field, right)


def functions_run_by(theorem):
    written = " ".join(step.result.tex for chain in theorem.chains for step in chain.steps)
    return {name.replace("\\", "") for name in re.findall(r"\\mathtt\{(.*?)\}", written)}


RUNS = {theorem.name: functions_run_by(theorem) for theorem in derivations()}


def theorems_about(name):
    """The derivations that call it, and then a small network."""
    about = [theorem for theorem in derivations() if name in RUNS[theorem.name]]
    loss = "squared" if "squared" in name else "cross_entropy"
    return [*about, CodeTheorem((1, 2, 1), ("sigmoid", "sigmoid", loss))]


@pytest.mark.parametrize("name", [name for name in defined_functions() if name != "predict"])
def test_every_small_change_to_a_function_fails_a_theorem(name, monkeypatch):
    survivors = []
    for source in list(mutants(name)):
        install(monkeypatch, name, source)
        if all(prove([theorem])[0].ok for theorem in theorems_about(name)):
            survivors.append(source)
    assert len(survivors) == HARMLESS.get(name, 0), survivors


@pytest.mark.parametrize(
    ("theorem", "name"), [(theorem, name) for theorem in RUNS for name in sorted(RUNS[theorem])]
)
def test_a_derivation_fails_with_each_function_that_it_runs(theorem, name, monkeypatch):
    source = inspect.getsource(shipped(name))
    install(monkeypatch, name, source.replace("    return ", "    return 1 + "))
    assert next(t for t in derivations() if t.name == theorem).flaw()


@pytest.mark.parametrize("theorem", code_theorems(), ids=lambda theorem: theorem.name)
def test_every_network_notices_a_penalised_bias(theorem, monkeypatch):
    source = "def gradient(Delta, Theta, lam, m): return (Delta + lam * Theta) / m"
    install(monkeypatch, "gradient", source)
    assert theorem.flaw().startswith(f"grad[{len(theorem.sizes) - 1}][0, 0] ")


def test_an_error_of_one_part_in_ten_to_the_thirty_is_found_in_the_first_layer(monkeypatch):
    source = """def hidden_delta(Theta, next_delta, slope):
        return (next_delta @ tilde(Theta)) * slope * (10**30 + 1) / 10**30"""
    install(monkeypatch, "hidden_delta", source)
    assert CodeTheorem((1, 2, 1)).flaw().startswith("grad[1][0, 0] ")
