import json
import subprocess

import pytest

import manual_bp as mb
from benchmarks.checker.cases import cases
from tests.checker.sources import ids, source

MAIN, _, SIGMOID = source("octave").rpartition("function g")


@pytest.fixture
def octave(program):
    return program("octave-cli")


@pytest.mark.parametrize(
    "case",
    list(cases("octave", seed=0, right=2, repeats=1, pairs=1)),
    ids=lambda c: "-".join(sorted(c.planted)),
)
def test_planted_mistakes(case, octave, tmp_path):
    report = mb.check(case.write(tmp_path, "student 7"))
    assert (report.verdict, ids(report)) == (
        "wrong" if case.planted else "correct",
        sorted(case.planted),
    )


@pytest.mark.parametrize("slots", [dict(d3="Y - h"), dict(cost_penalty="lambda")], ids=str)
def test_the_pasted_test_is_octave_and_passes_once_cured(slots, octave, write):
    path = write(source("octave", **slots), "nnCostFunction.m")
    command = [octave, "--norc", "--no-history", "--eval", mb.check(path).counterexample.test]
    failed = subprocess.run(command, cwd=path.parent, capture_output=True, text=True)
    assert "ASSERT errors" in failed.stderr
    path.write_text(source("octave"))
    assert subprocess.run(command, cwd=path.parent, capture_output=True).returncode == 0


def test_a_helper_beside_it(octave, write):
    write("function g" + SIGMOID, "sigmoid.m")
    assert mb.check(write(MAIN, "nnCostFunction.m")).verdict == "correct"


def test_the_commands_of_a_script_are_not_run(octave, write):
    text = f"load('absent.mat');\n%{{\nfunction old\n%}}\n{source('octave')}\nerror('trained');\n"
    assert mb.check(write(text, "ex4.m")).verdict == "correct"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("absent(1)", "'absent' undefined"),
        ("1 +* 2", "parse error"),
        ("input('?')", "waits for input"),
    ],
)
def test_an_error_names_the_line(line, cause, octave, write):
    report = mb.check(write(source("octave", Y=line), "mine.m"))
    assert (report.verdict, report.where, report.source) == (
        "error",
        "mine.m, line 7",
        f"Y = {line};",
    )
    assert cause in report.message


@pytest.mark.parametrize(
    ("line", "cause"), [("1; exit(4)", "exited (4)"), ("1; while 1, end", "time limit")]
)
def test_limits(line, cause, octave, write):
    assert cause in mb.check(write(source("octave", Y=line), "mine.m"), seconds=1.5).message


def test_without_octave_the_message_says_how_to_get_it(write, monkeypatch):
    monkeypatch.setenv("PATH", "")
    report = mb.check(write(source("octave"), "mine.m"))
    assert report.verdict == "error"
    assert "apt install octave" in report.message


def test_a_private_helper(octave, write):
    write("function g" + SIGMOID, "private/sigmoid.m")
    assert mb.check(write(MAIN, "nnCostFunction.m")).verdict == "correct"


def test_a_nested_function_shares_its_parent_s_variables(octave, write):
    nested = "function r = mean_of(x)\n  if true, r = x(1:end, :) / m; end % 'end'\nend\n"
    text = source("octave").replace("a1 = [", nested + "a1 = [")
    text = text.replace("d2' * a1 / m", "mean_of(d2' * a1)")
    assert mb.check(write(text, "nnCostFunction.m")).verdict == "correct"


def test_a_notebook_with_an_octave_kernel(octave, write):
    code = ["load('absent.mat')", source("octave", d3="Y - h"), "nnCostFunction()"]
    cells = [{"cell_type": "code", "source": text} for text in code]
    notebook = {"cells": cells, "metadata": {"kernelspec": {"language": "octave"}}}
    report = mb.check(write(json.dumps(notebook), "ex4.ipynb"))
    assert (ids(report), report.where) == (["wrong-sign"], "ex4.ipynb, cell 2, line 14")


@pytest.mark.parametrize(
    ("slots", "start"),
    [
        (dict(times=""), "d2 ="),
        (dict(mean=""), "G2 ="),
        (dict(cost_penalty="lambda"), "J ="),
        (dict(grad="[G1'(:); G2'(:)]"), "grad ="),
    ],
    ids=str,
)
def test_the_line_where_a_wrong_value_first_appears(slots, start, octave, write):
    text = source("octave", **slots)
    [line] = mb.check(write(text, "nnCostFunction.m")).lines
    assert text.splitlines()[line - 1].startswith(start)
