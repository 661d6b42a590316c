"""Coq accepts the proof, and rejects it for changed code. benchmarks/proofs tries every change."""

import re
import shutil
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from typer.testing import CliRunner

from benchmarks.proofs import mutants
from manual_bp import equations
from manual_bp.cli import app
from manual_bp.proofs import INDUCTION, any_depth
from manual_bp.proofs.any_depth import ABOUT_THE_CODE, MATHEMATICS, SOURCES, Rejected, check
from manual_bp.proofs.translation import translate
from manual_bp.substitution import defined_functions

TEXTS = {file.stem: file.read_text(encoding="utf-8") for file in SOURCES.glob("*.v")}


@pytest.fixture(scope="module")
def run(program, tmp_path_factory):
    """One `manual-bp prove`, with what each file printed and a copy of the compiled mathematics."""
    program("coqc")
    run, coqc = (
        SimpleNamespace(printed={}, mathematics=tmp_path_factory.mktemp("coq")),
        any_depth.coqc,
    )

    def watched(folder, file, text):
        if file == "Code":
            shutil.copytree(folder, run.mathematics, dirs_exist_ok=True)
        run.printed[file] = coqc(folder, file, text)
        return run.printed[file]

    with patch.object(any_depth, "coqc", watched):
        run.done = CliRunner().invoke(app, ["prove"])
    return run


def test_the_command_proves_the_theorem_as_the_docs_show(run):
    page = (Path(__file__).parents[2] / "docs" / "proofs.md").read_text(encoding="utf-8")
    (shown,) = re.findall(r"```text\n(.*?)```", page, re.DOTALL)
    assert run.done.exit_code == 0, run.done.stdout
    assert set(shown.splitlines()) <= set(run.done.stdout.splitlines())
    assert run.done.stdout.endswith("every depth and width is proved.\n")


def test_the_theorems_assume_only_the_standard_librarys_axioms(run):
    assert set(re.findall(r"^\S+", run.printed["Theorems"], re.MULTILINE)) == {
        "Axioms:",
        "ClassicalDedekindReals.sig_forall_dec",
        "ClassicalDedekindReals.sig_not_dec",
        "Classical_Prop.classic",
        "FunctionalExtensionality.functional_extensionality_dep",
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Lemma gap : False. Admitted. Print Assumptions gap.", "The proof assumes gap."),
        ("Definition unprinted := 0.", "does not print its assumptions"),
    ],
)
def test_a_proof_with_a_gap_is_rejected(text, cause, program, tmp_path, monkeypatch):
    program("coqc")
    (tmp_path / "Theorems.v").write_text(text, encoding="utf-8")
    monkeypatch.setattr(any_depth, "SOURCES", tmp_path)
    with pytest.raises(Rejected, match=cause):
        check(tmp_path, ["Theorems"])


def test_every_file_is_checked_and_none_admits_anything():
    assert {*TEXTS, "Code"} == {*MATHEMATICS, *ABOUT_THE_CODE}
    assert not re.findall(
        r"\b(?:Admitted|admit|Axioms?|Parameters?|Unset)\b", "".join(TEXTS.values())
    )


def test_every_function_but_two_is_translated():
    translated = re.findall(r"^Definition (\w+)'", translate(), re.MULTILINE)
    assert set(defined_functions()) - set(translated) == {"descend", "predict"}


def test_the_blackboard_proof_names_parts_of_the_checked_one():
    names = re.findall(r"(?:Definition|Lemma|Theorem) (\w+)", "".join(TEXTS.values()))
    assert {paragraph.in_coq for paragraph in INDUCTION.values()} <= set(names)


# tests/cli/test_prove.py has a fault that only deep networks show.
@pytest.mark.parametrize(
    "mutant",
    [
        mutants.only_in_large_networks()[2],
        mutants.edited(equations, "softplus", "+ log1p(", "- log1p("),
        mutants.edited(equations, "tilde", "Theta[:, 1:]", "Theta[:, 2:]"),
        mutants.edited(equations, "forward", "range(2, L + 1)", "range(2, L)"),
        mutants.edited(equations, "backward", "if l > 1:", "if l > 2:"),
    ],
    ids=lambda mutant: mutant.place,
)
def test_changed_code_fails_the_lemma_about_it(mutant, run, tmp_path):
    with pytest.raises(Rejected, match=rf"at `{mutant.place}` \(Evaluation.v"):
        mutants.prove(mutants.load(mutant, tmp_path), run.mathematics)


@pytest.mark.parametrize(
    ("tested", "broken", "status"),
    [("", "Python", "failed"), ("0.1", "Python", "not run"), ("0.1", "Evaluation", "failed")],
)
def test_another_coq_is_blamed_only_before_the_code(
    tested, broken, status, program, tmp_path, monkeypatch
):
    program("coqc")
    (tmp_path / f"{broken}.v").write_text("Lemma wrong : 0 = 1. easy. Qed.", encoding="utf-8")
    monkeypatch.setattr(any_depth, "SOURCES", tmp_path)
    monkeypatch.setattr(any_depth, "TESTED_COQ", tested)
    monkeypatch.setattr(any_depth, "translate", str)
    monkeypatch.setattr(any_depth, "MATHEMATICS", ["Python"] if broken == "Python" else [])
    outcome = any_depth.prove_any_depth()
    assert outcome.status == status
    assert f"at `wrong` ({broken}.v, line 1)" in outcome.reason


@pytest.mark.skipif(not shutil.which("sh"), reason="the stand-in for coqc is a shell script")
def test_a_coq_without_coquelicot_has_not_run_the_proof(tmp_path, monkeypatch):
    error = 'File "./Probe.v", line 1, characters 0-31: Error: Cannot find a physical path'
    (tmp_path / "coqc").write_text(f"#!/bin/sh\necho '{error}' >&2\nexit 1\n", encoding="utf-8")
    (tmp_path / "coqc").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    status, reason = any_depth.prove_any_depth()
    assert status == "not run"
    assert "libcoq-coquelicot" in reason
