import json
from pathlib import Path

import pytest

import manual_bp as mb
from tests.checker.sources import ids, source

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.mark.parametrize(
    "options",
    [dict(order="columns"), dict(labels="0..K-1"), dict(hidden="tanh", output="sigmoid")],
    ids=str,
)
def test_an_option_overrides_the_guess(options, judged):
    assert judged(source())
    assert not judged(source(), **options)


def test_a_named_loss_shows_what_no_cost_could(judged):
    text = source("nielsen", output_slope="")
    assert judged(text).verdict == "correct"
    assert ids(judged(text, loss="squared")) == ["missing-output-derivative"]


def test_a_named_penalty(judged):
    assert ids(judged(source("cs231n"), penalty="whole")) == ["regularisation-scale"]


def test_function_arguments_and_sizes(judged):
    text = source(
        name="run",
        arguments="q, r, s, u",
        prepare="lam, y, X, params, n_hidden, n_labels = q, r, s.reshape(-1, 12), u, 17, 6",
    )
    assert judged(text) is None
    report = judged(text, function="run", arguments="lam,y,X,params", sizes=[12, 17, 6])
    assert (report.verdict, report.assumed[-1]) == ("correct", "only 12-17-6")


def test_a_named_cost(judged):
    text = source(name="gradient", result="grad") + source(name="error", result="-J")
    assert judged(text).verdict == "correct"
    assert ids(judged(text, cost="error")) == ["wrong-sign"]


def test_an_adapter_for_a_training_step():
    folder = EXAMPLES / "adapters"
    assert ids(mb.check(folder / "perceptron.py", adapter=folder / "adapter.py")) == [
        "updated-too-early"
    ]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (dict(order="F"), "rows, columns"),
        (dict(hidden="gelu"), "sigmoid, tanh or relu"),
        (dict(arguments="params,x"), "'x'"),
        (dict(sizes=[3]), "400,25,10"),
        (dict(seconds=float("nan")), "above zero"),
        (dict(adapter="absent.py"), "absent.py"),
        (dict(activation="relu"), "no option activation"),
    ],
)
def test_bad_options(options, words):
    with pytest.raises(ValueError, match=words):
        mb.check(mb.cost_and_gradient, **options)


def test_bad_targets():
    with pytest.raises(FileNotFoundError):
        mb.check("absent.py")
    with pytest.raises(ValueError, match="a function, a class or a path"):
        mb.check(3)


def test_the_form_that_raises(judged):
    judged(source()).assert_correct()
    with pytest.raises(AssertionError, match="bias-regularised"):
        judged(source(pull="T")).assert_correct()


def test_a_hint_has_no_cure():
    full, hint = (mb.check(EXAMPLES / "submissions" / "ex4.py", hint=h) for h in (False, True))
    for shown in (str(hint), hint._repr_html_(), json.dumps(hint.to_dict())):
        assert "bias-regularised" in shown
        assert full.mistakes[0].cure not in shown
    assert full.mistakes[0].cure in str(full)


def test_a_submission_s_text_stays_text(judged):
    report = judged(source(prepare=r"raise ImportError('<script>[bold]x[/red]\x1b[2J')"))
    assert "<script>[bold]x[/red]?[2J" in str(report)
    assert "&lt;script&gt;[bold]x[/red]" in report._repr_html_()
    assert "<script>" not in report._repr_html_()


def test_nan_stays_out_of_json(judged):
    report = judged(source(G2="D2 * np.nan"))
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False))["verdict"] == "wrong"


def test_without_a_cost_an_extra_derivative_is_neither_excused_nor_blamed(judged):
    text = source(result="grad", d3="(h[t] - Y[t]) * h[t] * (1 - h[t])")
    assert judged(text).verdict == "undecided"
    assert judged(text, loss="squared").verdict == "correct"
    assert ids(judged(text, loss="cross_entropy")) == ["extra-output-derivative"]
