"""Right code in many forms. Calling any of it wrong is the checker's worst fault."""

from functools import partial

import numpy as np
import pytest

import manual_bp as mb
from manual_bp.variants import UNITS
from tests.checker.sources import ids, source

FULL = "params, n_in, n_hidden, n_labels, X, y, "
FORMS = {
    "learning_rate for λ": dict(arguments=FULL + "learning_rate", prepare="lam = learning_rate"),
    "keyword-only λ": dict(arguments=FULL + "*, lam=0"),
    "a switch": dict(arguments=FULL + "lam, regularize=False", prepare="lam *= regularize"),
    "no λ": dict(arguments=FULL, prepare="lam = 0"),
    "meaningless names": dict(
        name="f",
        arguments="a, b, c, e, g, i, j",
        prepare="params, n_hidden, n_labels, X, y, lam = a, c, e, g, i, j",
    ),
    "*args": dict(arguments="params, *args", prepare="X, y, lam, n_in, n_hidden, n_labels = args"),
    "a list of sizes": dict(
        arguments="params, layers, X, y, lam", prepare="_, n_hidden, n_labels = layers"
    ),
    "sizes under any name": dict(
        arguments="params, plan, X, y, lam", prepare="_, n_hidden, n_labels = plan"
    ),
    "rolled labels": dict(Y="np.roll(y, -1, axis=1)"),
    "separate matrices": dict(
        arguments="Theta1, Theta2, X, y, lam",
        prepare="params = np.r_[Theta1.ravel(), Theta2.ravel()]; "
        "n_hidden, n_labels = len(Theta1), len(Theta2)",
        result="J, G1, G2",
    ),
    "six results": dict(result="np.sum(loss) / m, D1 / m, D2 / m, J, G1, G2"),
    "extra results": dict(result="J, grad, h, np.mean(h > 0.5)"),
    "a dict": dict(result="{'cost': J, 'grad': list(grad)}"),
    "one-hot in columns": dict(prepare="y = y.T", Y="y"),
    "examples in columns": dict(prepare="X = X.T"),
    "flattened X": dict(prepare="assert X.ndim == 1; X = X.reshape(-1, n_in + 1)", a1="X"),
    "input size counts the bias": dict(prepare="assert X.shape[1] == n_in", a1="X"),
    "ten labels": dict(Y="np.eye(10)[y - 1]"),
    "ten is zero": dict(Y="np.eye(10)[y % 10]"),
    "the course's sizes": dict(
        arguments="params, X, y, lam", prepare="n_hidden, n_labels = 25, 10; X = X.reshape(-1, 400)"
    ),
    "pandas dummies": dict(prepare="import pandas as pd", Y="pd.get_dummies(y).to_numpy()"),
    "pandas labels": dict(prepare="y = y.values"),
    "one output": dict(arguments="params, X, y, lam", prepare="n_labels = 1", Y="y.reshape(m, 1)"),
    "padded z": dict(drop="", times="* sigmoid_gradient(np.r_[1, z2[t]]); d2 = d2[1:]"),
    "a(1 − a)": dict(times="* a2[t, 1:] * (1 - a2[t, 1:])"),
    "clipped h": dict(loss="-Y * np.log(h.clip(1e-7)) - (1 - Y) * np.log((1 - h).clip(1e-7))"),
    "mean squared error": dict(
        loss="(h - Y) ** 2 / n_labels", d3="2 * (h[t] - Y[t]) * h[t] * (1 - h[t]) / n_labels"
    ),
    "printing": dict(after="print(G)"),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_exercise_4(form, judged):
    if "pandas" in form:
        pytest.importorskip("pandas")
    report = judged(source(**FORMS[form]))
    assert report.verdict == "correct", report
    assert report.message.startswith("Cost and gradient agree")


@pytest.mark.parametrize(
    "form", ["*args", "separate matrices", "six results", "ten labels", "the course's sizes"]
)
def test_an_odd_form_does_not_hide_a_mistake(form, judged):
    text = source(**FORMS[form], pull="T")
    report = judged(text)
    assert ids(report) == ["bias-regularised"]
    with pytest.raises(AssertionError):
        exec(text + report.counterexample.test, {})


def test_a_hard_coded_number_of_examples(judged):
    text = source(prepare="X = X.reshape(-1, 400)", cost_mean="/ 5000")
    report = judged(text, order="rows", labels="1..K", inputs="rows")
    assert report.verdict == "correct"
    assert "only 400-25-10 with 5000 examples" in report.assumed


@pytest.mark.parametrize("epsilon", [1e-4, 1.19e-7, 1e-10])
@pytest.mark.parametrize(
    "slots",
    [
        dict(loss="-Y * np.log(h + e) - (1 - Y) * np.log(1 - h + e)"),
        dict(loss="-Y * np.log(h) - (1 - Y) * np.log(1 + e - h)"),
        dict(d3="((1 - Y[t]) / (1 - h[t] + e) - Y[t] / (h[t] + e)) * h[t] * (1 - h[t])"),
    ],
    ids=["both logs", "one log", "divisions"],
)
def test_an_epsilon_earns_a_note(slots, epsilon, judged):
    report = judged(source(prepare=f"e = {epsilon}", **slots))
    assert report.verdict == "correct", report
    assert any("ε" in note for note in report.notes) or epsilon < 1e-9


@pytest.mark.parametrize(
    "slots",
    [
        dict(prepare="X = X.astype(np.float32)"),
        dict(prepare="params = params.astype(np.float32)"),
        dict(result="np.float32(J), grad"),
        dict(result="J, grad.astype(np.float32).astype(float)"),
        dict(result="round(J, 7), grad"),
    ],
    ids=str,
)
def test_float32_earns_a_note(slots, judged):
    report = judged(source(**slots))
    assert report.verdict == "correct"
    assert any("float32" in note for note in report.notes)


def test_nan_at_saturation_earns_a_note(judged):
    assert judged(source()).notes == ["It gives NaN or infinity once the output saturates."]
    assert mb.check(mb.cost_and_gradient).notes == []


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (source(result="round(J, 2), grad.round(2)"), "rounded"),
        (source(prepare="X = X * (np.random.default_rng().random(X.shape) < 0.8)"), "randomness"),
        (source(loss="-Y * np.log(h + 1e-8 * h**0.5) - (1 - Y) * np.log(1 - h + 1e-7)"), "ε"),
        (
            source(
                "deeplearning.ai", g="np.maximum(Z, Z / 10)", slope="np.where(Z == abs(Z), 1, 0.1)"
            ),
            "no network and loss",
        ),
        (
            source("nielsen", slope="np.cos(z)").replace("1 / (1 + np.exp(-z))", "np.sin(z)"),
            "no network and loss",
        ),
    ],
    ids=["rounding", "dropout", "odd ε", "leaky ReLU", "sine units"],
)
def test_what_cannot_be_judged_is_undecided(text, reason, judged):
    report = judged(text)
    assert (report.verdict, report.status) == ("undecided", 2)
    assert reason in report.message


@pytest.mark.parametrize("variant", UNITS, ids="-".join)
def test_every_variant_is_told_from_its_numbers(variant):
    report = mb.check(
        lambda thetas, X, Y, lam: mb.cost_and_gradient(mb.Network(thetas, *variant), X, Y, lam)
    )
    assert report.verdict == "correct"
    assert all(part in " ".join(report.assumed).lower() for part in variant[:2])
    assert "1–4 hidden layers" in report.assumed


def test_separate_cost_and_gradient(judged):
    gradient = source(name="gradient", result="grad")
    assert "the cost is cost" in judged(gradient + source(name="cost", result="J")).assumed
    wrong = judged(gradient + source(name="cost", result="J", penalised="T"))
    assert [(m.id, m.where) for m in wrong.mistakes] == [("bias-regularised", "the cost")]
    assert "cost(" in wrong.counterexample.test
    assert judged(gradient + source(name="cost", result="J[0]")).verdict == "error"
    assert "No cost was found" in judged(gradient).notes[0]


def test_a_function_that_builds_on_another_is_the_one_judged(judged):
    text = source(penalty="0", cost_penalty="0", name="nn_cost")
    text += source(name="regularization", prepare=f"nn_cost({FULL}lam)")
    report = judged(text)
    assert (report.function, report.verdict) == ("regularization", "correct")
    assert "Not judged: nn_cost. --function chooses." in report.notes


def test_one_function_on_a_dict_of_parameters(judged):
    text = source("deeplearning.ai").replace(
        "L_model_backward(AL, Y, caches):",
        """propagate(parameters, X, Y):
    AL, caches = L_model_forward(X, parameters)""",
    )
    text = text.replace("return grads", "return grads, compute_cost(AL, Y)")
    assert judged(text).message.startswith("Cost and gradient agree")
    assert ids(judged(text.replace("AL - Y", "Y - AL"))) == ["wrong-sign"]


def test_a_broken_forward_pass_of_another_exercise_is_passed_over(judged):
    other = "def forward(x, theta):\n    return undefined\n"
    assert judged(source("deeplearning.ai") + other).verdict == "correct"


@pytest.mark.parametrize("style", ["ng", "deeplearning.ai", "nielsen", "cs231n", "step"])
def test_live_objects(style):
    namespace = {"__name__": "notebook"}
    exec(source(style), namespace)
    names = ("nnCostFunction", "L_model_backward", "Network", "TwoLayerNet", "train_step")
    target = next(namespace[name] for name in names if name in namespace)
    assert mb.check(target).verdict == "correct"
    if style == "nielsen":
        net = target([2, 3, 1])
        assert mb.check(net)
        assert mb.check(net.backprop)
        assert [w.shape for w in net.weights] == [(3, 2), (1, 3)]


def test_a_notebook_is_left_as_it_was(capsys):
    namespace = {}
    exec(source(arguments="params, X, y, lam", after="print(1)"), namespace)
    before, state = dict(namespace), np.geterr()
    assert mb.check(namespace["nnCostFunction"])
    assert {name: namespace[name] for name in before} == before
    assert (np.geterr(), capsys.readouterr().out) == (state, "")


def test_a_partial():
    def general(scale, thetas, X, Y, lam):
        return mb.cost_and_gradient(mb.Network(thetas), X, Y, scale * lam)

    assert mb.check(partial(general, 1))
    assert ids(mb.check(partial(general, 2))) == ["regularisation-scale"]
