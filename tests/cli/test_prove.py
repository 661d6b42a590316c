import json

import pytest
from typer.testing import CliRunner

from manual_bp import equations
from manual_bp.cli import app


def test_a_network_of_ones_own(cli):
    done = cli("prove", "--layers", "2,3,2", "--activation", "tanh", "--examples", 1, "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, done.stderr, report["ok"]) == (0, "", True)
    assert all(theorem["ok"] for theorem in report["theorems"])
    assert [theorem["title"] for theorem in report["theorems"] if theorem["part"] == "code"] == [
        "2-3-2, tanh to sigmoid, cross-entropy, m = 1"
    ]


def test_the_output_says_what_is_and_is_not_proved():
    done = CliRunner().invoke(app, ["prove", "--layers", "2-1"])
    assert done.exit_code == 0
    for words in ("Machine-checked:", "Argued in prose:", "Assumed:", "All 26 theorems hold."):
        assert words in done.stdout


def test_wrong_code_is_status_1_and_is_named(monkeypatch):
    monkeypatch.setattr(equations.output_delta, "__code__", (lambda a, y: y - a).__code__)
    done = CliRunner().invoke(app, ["prove", "--layers", "2,1"])
    assert done.exit_code == 1
    assert "NOT PROVED  E5  Under cross-entropy" in done.stdout
    assert "grad[1][0, 0] minus the derivative of E3 does not simplify to 0" in done.stdout
    assert "4 of 26 theorems FAILED." in done.stdout


def test_a_network_too_large_is_refused_in_one_line(cli):
    done = cli("prove", "--layers", "400,25,10")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "limit of 200,000 terms" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        *((["--layers", bad], "two or more widths") for bad in ["3", "3,0", "3,x", "3,-1", ""]),
        (["--layers", "2,2,1", "--activation", "relu"], "no derivative at 0"),
        (["--layers", "2,1", "--activation", "gelu"], "sigmoid, tanh, relu"),
        (["--layers", "2,2", "--output-units", "softmax", "--loss", "squared"], "takes the loss"),
        (["--activation", "tanh"], "--layers"),
        (["--json", "--markdown"], "one of"),
    ],
)
def test_bad_options_name_their_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        CliRunner().invoke(app, ["prove", *arguments], catch_exceptions=False)
