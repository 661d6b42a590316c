import numpy as np
import pytest

import manual_bp as mb
from benchmarks.checker.cases import cases
from benchmarks.checker.templates import TEMPLATES
from tests.checker.sources import ids, source

CASES = [
    case
    for style in TEMPLATES
    if style != "octave"
    for case in cases(style, seed=0, right=2, repeats=1, pairs=2)
]


@pytest.mark.filterwarnings("ignore:the matrix subclass")
@pytest.mark.parametrize("case", CASES, ids=lambda c: "-".join([c.style, *sorted(c.planted)]))
def test_planted_mistakes_are_named_and_the_pasted_test_fails(case, judged):
    report = judged(case.text)
    assert (report.verdict, ids(report)) == (
        "wrong" if case.planted else "correct",
        sorted(case.planted),
    )
    if case.planted:
        assert report.message == ""
        with pytest.raises(AssertionError):
            exec(case.text + report.counterexample.test, {"mb": mb})


@pytest.mark.parametrize("style", [style for style in TEMPLATES if style != "octave"])
def test_the_pasted_test_passes_once_the_code_is_cured(style, judged):
    wrong = dict(TEMPLATES[style].mistakes[::-1])["wrong-sign"]
    test = judged(source(style, **wrong)).counterexample.test
    assert len(test.splitlines()) <= 9
    exec(source(style) + test, {"mb": mb})


def spoiled(spoil):
    def backprop(thetas, X, Y, lam):
        J, grads = mb.cost_and_gradient(mb.Network(thetas), X, Y, lam)
        spoil(grads)
        return J, grads

    return backprop


@pytest.mark.parametrize(
    ("layer", "block"), list(enumerate([np.s_[0, 1:], np.s_[:, 0], np.s_[:], np.s_[0], np.s_[:]]))
)
def test_a_billionth_is_caught_in_any_layer(layer, block):
    def spoil(grads):
        if len(grads) == 5:
            grads[layer][block] *= 1 + 1e-9

    report = mb.check(spoiled(spoil))
    assert report.verdict == "wrong"
    wrong = [part for part, blocks in report.blocks.items() if not all(blocks.values())]
    assert wrong == [f"Θ{layer + 1}"]


def test_an_unknown_mistake_is_located_but_not_named(judged):
    report = judged(source(times="* np.cos(z2[t])"))
    assert (report.verdict, report.mistakes) == ("wrong", [])
    assert report.blocks == {
        "cost": {"data": True, "penalty": True},
        "Θ1": {"bias": False, "weights": False, "penalty": True},
        "Θ2": {"bias": True, "weights": True, "penalty": True},
    }
    assert "No known mistake explains the gradient" in report.message


def test_a_near_miss_of_a_known_mistake_is_not_named(judged):
    report = judged(source(pull="np.c_[1.001 * T[:, 0], T[:, 1:]]"))
    assert (report.verdict, report.mistakes) == ("wrong", [])


def test_a_known_mistake_is_named_beside_an_unknown_one(judged):
    report = judged(source(times="* np.cos(z2[t])", cost_mean=""))
    assert ids(report) == ["missing-mean"]
    assert report.mistakes[0].equation == "E3"
    assert "all of the gradient" in report.message


@pytest.mark.parametrize(
    ("slots", "named"),
    [
        (dict(G1="D1 / 3 / (n_hidden / 3)"), ["missing-mean"]),
        (dict(prepare="lam = int(lam)"), []),
        (dict(G1="D1 / m * np.nan"), []),
        (dict(G1="D1 * 0"), []),
        (dict(result="0.0, grad"), []),
        (
            dict(
                penalised="abs(T[:, 1:]) ** 0.5", pull="np.c_[0 * T[:, 0], np.sign(T[:, 1:]) / 2]"
            ),
            [],
        ),
        (dict(G1="(D1 / m).astype(np.float32) * 1.01"), ["wrong-scale"]),
        (
            dict(slope="z * (1 - z)", d3="(h[t] - Y[t]) * h[t] * (1 - h[t])"),
            ["extra-output-derivative", "wrong-derivative"],
        ),
        (dict(result="J, np.r_[G2.ravel(), G1.ravel()]"), ["transposed-gradient"]),
        (
            dict(result="J - lam / (2 * m) * np.sum(Theta2[:, 1:] ** 2), grad"),
            ["missing-regularisation"],
        ),
        (
            dict(result="J + (1 - lam / (2 * m)) * np.sum(Theta2[:, 1:] ** 2), grad"),
            ["regularisation-scale"],
        ),
    ],
    ids=str,
)
def test_other_wrong_code(slots, named, judged):
    report = judged(source(**slots))
    assert (report.verdict, ids(report)) == ("wrong", named)
    assert "wrong" in str(report)


def test_code_that_breaks_only_with_depth_is_not_excused(judged):
    text = source("nielsen", source="(delta if l == 1 else None)")
    report = judged(text)
    assert (report.verdict, report.source[:7]) == ("error", "delta =")


def test_code_that_runs_only_on_equal_widths_is_not_correct(judged):
    assert judged(source().replace("Theta2.T @ d3)[1:]", "Theta2[:, 1:] @ d3)")).verdict == "wrong"


def test_a_right_draft_does_not_excuse_a_wrong_final_function(judged):
    draft = source(name="backprop", arguments="params, X, y", prepare="lam = 0")
    assert ids(judged(draft + source(pull="T"))) == ["bias-regularised"]
    assert judged(draft + source(prepare="undefined")).verdict == "error"
