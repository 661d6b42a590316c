"""Wrong code that ordinary problems let through, and right code that is not quite the course's."""

import numpy as np
import pytest

import manual_bp as mb
from manual_bp.checker.mistakes import MISTAKES, formula
from manual_bp.checker.recognise import known_faults, with_faults
from manual_bp.variants import UNITS
from tests.checker.sources import ids, source

UPDATE = """
def update_parameters(parameters, grads, learning_rate):
    for key in list(parameters){layers}:
        parameters[key] = parameters[key] {sign} learning_rate * {gradient}
    return parameters
"""
MINI_BATCH = """
    def update_mini_batch(self, batch, eta, lmbda, n):
        for x, y in batch:
            nabla_b, nabla_w = Network.backprop(self, x, y)
            total = nabla_w if x is batch[0][0] else [a + b for a, b in zip(total, nabla_w)]
        self.weights = [w {} eta * t for w, t in zip(self.weights, total)]
        self.biases = [b - eta * t for b, t in zip(self.biases, nabla_b)]
"""
KEPT = "self.sum = {k: g + getattr(self, 'sum', {}).get(k, 0) for k, g in grads.items()}"


def updating(layers="", sign="-", gradient="grads['d' + key]", **slots):
    update = UPDATE.format(layers=layers, sign=sign, gradient=gradient)
    return source("deeplearning.ai", **slots) + update


def nielsen_without_biases():
    text = source("nielsen").replace("self.biases = ", "_ = ").replace(" + b)", ")")
    return text.replace("self.biases", "self.weights").replace("nabla_b, nabla_w\n", "nabla_w\n")


WRONG = {
    "fails-at-lambda-zero": [source(prepare="lam = lam if lam else 0.1")],
    "fails-without-a-class": [source(prepare="y = np.searchsorted(sorted({*y}), y) + 1")],
    "fails-on-integers": [source(G2="(D2 / m).astype(X.dtype).astype(float)")],
    "fails-on-one-example": [source(G2="D2 / max(m, 2)")],
    "fails-on-many-examples": [source(add="+= (t < 256) *")],
    "fails-on-large-networks": [
        source(after="G[64:] = 0"),
        source("native", mean="/ m * (len(thetas) - l < 8)"),
    ],
    "fails-on-second-call": [source("cs231n", after="loss += hasattr(self, 'n'); self.n = 1")],
    "accumulator-not-reset": [
        source("cs231n", after=f"{KEPT}; grads = self.sum"),
        "seen = {}\n" + source(G2="seen.setdefault(D2.shape, 0 * D2).__iadd__(D2 / m).copy()"),
        source("nielsen").replace(
            "return nabla_b, nabla_w",
            "old = getattr(self, 'old', [[0] * 9] * 2)\n"
            "        self.old = [list(map(np.add, *p)) for p in zip(old, (nabla_b, nabla_w))]\n"
            "        return self.old",
        ),
    ],
    "mutates-input": [source(Y="np.eye(n_labels)[y.__isub__(1)]"), source(after="X[:] = 0")],
    "gradient-broadcasts": [
        source("deeplearning.ai", db="dZ.mean(axis=1)"),
        updating(db="dZ.mean(axis=1)"),
        source("nielsen", db="delta.ravel()"),
    ],
    "update-climbs": [updating(sign="+"), source("nielsen") + MINI_BATCH.format("+")],
    "never-updated": [updating(layers="[:-2]")],
    "bias-summed-without-axis": [
        source("deeplearning.ai", db="dZ.sum() / m"),
        source("cs231n").replace("dh.sum(axis=0)", "dh.sum()"),
    ],
    "bias-before-derivative": [source("nielsen", db="delta / sigmoid_gradient(z[-l])")],
    "weight-for-input": [source("nielsen", dw="delta * self.weights[-l]")],
    "raw-error-sent-back": [source("nielsen", source="(delta / sigmoid_gradient(z[-l]))")],
    "softmax-entrywise": [source("cs231n", d="p * np.eye(len(b2))[y] / N")],
    "wrong-derivative": [source(slope="sigmoid(z) * (1 + sigmoid(z))"), source(slope="z - 3")],
    "bias-regularised": [
        source(
            arguments="params, n_in, n_hidden, n_labels, X, target, lam",
            prepare="y = target",
            pull="T",
        )
    ],
}


@pytest.mark.parametrize(
    ("id", "text"), [(id, text) for id in WRONG for text in WRONG[id]], ids=lambda x: x[:25]
)
def test_wrong_code_is_named_and_its_test_fails(id, text, judged):
    report = judged(text)
    assert (report.verdict, ids(report)) == ("wrong", [id])
    if report.counterexample and report.counterexample.test:
        with pytest.raises(AssertionError):
            exec(text + report.counterexample.test, {"mb": mb})


SUMMED = dict(cost_mean="", cost_penalty="lam / 2", G1="D1", G2="D2", penalty="lam")
RIGHT = {
    "sums over the examples": source(**SUMMED),
    "no biases": nielsen_without_biases(),
    "each entry to 0.1": source(after="G[:] = np.clip(G, -0.1, 0.1)"),
    "minus the gradient": updating(sign="+", dZ="Y - AL"),
}


@pytest.mark.parametrize("words", RIGHT)
def test_a_convention_is_stated_unless_the_assignment_forbids_it(words, judged):
    report = judged(RIGHT[words])
    assert report.verdict == "correct"
    assert words in " ".join(report.notes + report.assumed)
    assert not judged(RIGHT[words], strict=True)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (source("nielsen").replace("weights", "pesos").replace("biases", "sesgos"), ""),
        (source("nielsen").replace("backprop", "retropropagar"), ""),
        (source("deeplearning.ai").replace("L_model_", "").replace("ward", "wärts"), ""),
        (source("nielsen") + MINI_BATCH.format("-"), ""),
        (updating(), ""),
        (
            updating(
                gradient="grads['d' + key].reshape(len(parameters[key]), -1)", db="dZ.mean(1)"
            ),
            "",
        ),
        (source("cs231n", after=f"{KEPT}; grads = self.sum") + "    def zero_grad(self): pass", ""),
        (source(after="G[:] = np.clip(G, -5, 5)"), "each entry to 5"),
        (source(after="G *= min(1, 0.2 / np.linalg.norm(G))"), "each layer's norm to 0.2"),
        (source(Y="1.0 * (y[:, None] == np.unique(y))"), "unless every class occurs"),
    ],
    ids=range(10),
)
def test_right_code(text, words, judged):
    report = judged(text)
    assert report.verdict == "correct"
    assert words in " ".join(report.notes)


def test_no_biases_in_a_list_of_matrices():
    def backprop(weights, X, Y):
        hidden = np.tanh(X @ weights[0].T)
        delta = hidden @ weights[1].T - Y
        return [((delta @ weights[1]) * (1 - hidden**2)).T @ X, delta.T @ hidden]

    report = mb.check(backprop)
    assert (report.verdict, "no biases" in report.assumed) == ("correct", True)


def test_a_failure_on_one_example_is_theirs(judged):
    report = judged(source(prepare="y = np.squeeze(y)"))
    assert (report.verdict, report.source) == ("error", "m = len(y)")
    assert "m = 1" in report.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        source(prepare="X.no_such_method()"),
        source(result="J, params - grad"),
        source(after="T -= G", result="J"),
        "def area(width, height, depth): return width * height * depth",
    ],
    ids=["every call fails", "new weights", "a step in place", "no network"],
)
def test_what_is_not_recognised_gets_no_report(text, judged):
    assert judged(text) is None


def test_strict_asks_for_the_cost_the_penalty_and_the_course_s_units(judged):
    assert judged(source(), strict=True)
    no_cost = judged(source(result="None, grad"), strict=True)
    assert ids(no_cost) == ["missing-cost"]
    assert no_cost.blocks["cost"] == {"data": False, "penalty": False}
    no_lambda = judged(source(arguments="params, X, y", prepare="lam = 0"), strict=True)
    assert ids(no_lambda) == ["missing-regularisation"]
    assert no_lambda.blocks["Θ2"] == {"bias": True, "weights": True, "penalty": False}
    squared = source(loss="(h - Y) ** 2 / 2", d3="(h[t] - Y[t]) * h[t] * (1 - h[t])")
    assert (judged(squared).verdict, judged(squared, strict=True).verdict) == ("correct", "wrong")
    assert judged(source("nielsen"), strict=True)


@pytest.mark.parametrize("result", ["J, 0 * grad", "J, None"])
def test_an_unfinished_gradient_leaves_the_cost_its_credit(result, judged):
    report = judged(source(result=result))
    assert report.verdict == "unfinished"
    assert report.blocks["cost"] == {"data": True, "penalty": True}
    assert not report.blocks["Θ1"]["weights"]


@pytest.mark.parametrize("style", ["ng", "native", "step", "deeplearning.ai", "nielsen", "cs231n"])
def test_the_failing_call_gives_the_code_s_own_gradient(style, judged):
    call = judged(source(style, times="")).call
    found = []
    for text in (source(style, times=""), source(style)):
        exec(text + call.script, names := {"mb": mb})
        found.append([eval(expression, names) for expression in call.gradients])
    assert [g.shape for g in found[0]] == [theta.shape for theta in call.thetas]
    assert [np.allclose(*pair) for pair in zip(*found, strict=True)] == [False, True]


@pytest.mark.parametrize("variant", [v for v in UNITS if v[0] == "tanh"], ids="-".join)
def test_each_known_fault_is_one_replaced_step_with_its_wording(variant):
    rng = np.random.default_rng(0)
    Theta = {l: rng.normal(size=(3, 4)) for l in (1, 2, 3)}

    def result(*faults):
        steps, units = with_faults(variant, faults)
        J, grad = steps.cost_and_gradient(Theta, np.eye(3) - 0.3, np.eye(3), 2.0, units)
        return np.r_[J, mb.unroll(list(grad.values()))]

    faults = known_faults(variant, 3)
    changed = {fault.id for fault in faults if not np.allclose(result(fault), result())}
    assert changed == {fault.id for fault in faults} <= MISTAKES.keys()
    assert all(formula(MISTAKES[id].equation, variant) for id in changed)
