"""The marking of a learner's answers. The learners here do a backprop of their own."""

import json

import numpy as np
import pytest

import manual_bp as mb
from manual_bp.lesson.example import Example, default_example
from manual_bp.lesson.practice import Practice
from manual_bp.variants import UNITS
from tests.lesson import pages
from tests.lesson.test_browser import in_both, seen

MARK = """json => {
    const [data, sheets] = JSON.parse(json);
    const marked = sheets.map(([problem, texts]) => mark(data, data.problems[problem], texts));
    return marked.flat().map(found => found.slip?.id ?? found.verdict).join(" ");
}"""


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def learner(practice, data, problem, write=lambda x: f"{x:.4f}", carry=True, mistake="", slip=None):
    """The answers in the order asked. With `carry`, each is worked from those written before it."""
    c, texts = practice.c, []
    given = np.vectorize(lambda number: data["problems"][problem][number.index])
    T1, T2, X, Y, lam = (given(x) for x in (*c.Theta.values(), c.X, c.Y, c.lam))
    hidden, output, loss = c.example.net.variant

    def answer(values):
        written = []
        for x in np.ravel(values):
            x += 0.07 * (len(texts) == slip)
            texts.append(write(x))
            written.append(float(texts[-1]) if carry else x)
        return np.reshape(written, np.shape(values))

    g = {"sigmoid": sigmoid, "tanh": np.tanh, "relu": lambda z: z * (z > 0)}[hidden]
    slope = {"sigmoid": lambda a: a - a * a, "tanh": lambda a: 1 - a * a, "relu": np.sign}[hidden]
    outputs = {
        "sigmoid": sigmoid,
        "softmax": lambda z: np.exp(z) / sum(np.exp(z)),
        "linear": np.array,
    }
    log = np.log10 if mistake == "log-base-10" else np.log
    losses, sums = [], {1: [], 2: []}
    for x, y in zip(X, Y, strict=True):
        a = answer(g(answer(T1 @ [mistake != "missing-bias", *x])))
        h = answer(outputs[output](answer(T2 @ [1, *a])))
        if loss == "squared":
            losses.append(answer(sum((h - y) ** 2) / 2))
        else:
            losses.append(answer(-y @ log(h) - (output == "sigmoid") * (1 - y) @ log(1 - h)))
        sloped = (output, loss) == ("sigmoid", "squared") or mistake == "extra-output-derivative"
        d3 = answer((y - h if mistake == "wrong-sign" else h - y) * (h - h * h if sloped else 1))
        back = T2[:, :-1] if mistake == "wrong-bias-column" else T2[:, 1:]
        slopes = {"missing-derivative": 1, "derivative-of-activation": slope(g(a))}
        d2 = answer(d3 @ back * slopes.get(mistake, slope(a)))
        sums[1].append(np.outer(d2, [1, *x]))
        sums[2].append(np.outer(d3, [1, *a]))
    answer((sum(losses) + lam / 2 * sum((T[:, 1:] ** 2).sum() for T in (T1, T2))) / len(X))
    for l, T in (2, T2), (1, T1):
        Delta = answer(sums[l][-1] if mistake == "last-example-only" else sum(sums[l]))
        penalised = T * (np.arange(T.shape[1]) >= (mistake != "bias-regularised"))
        total = Delta + (mistake != "missing-regularisation") * lam * penalised
        answer(total if mistake == "missing-mean" else total / len(X))
    return [problem, texts]


@pytest.fixture
def marks(visit):
    """The marks of each learner, described by keywords, on each of the drawn problems."""
    page = visit(pages.scripts("numerals", "replay", "marking"))

    def mark(learners, variant=("sigmoid", "sigmoid", "cross_entropy")):
        practice = Practice(pages.example([2, 3, 2], 2, variant))
        data = practice.for_page()
        sheets = [learner(practice, data, n, **how) for how in learners for n in range(1, 11)]
        found = page.evaluate(MARK, json.dumps([data, sheets])).split()
        return np.reshape(found, (len(learners), 10, -1))

    return mark


def test_rounding_is_not_held_against_anyone(marks):
    forms = [lambda x: f"{x:.4f}", lambda x: f"{x:.3g}", lambda x: f"{x:.12e}"]
    learners = [{"write": write, "carry": carry} for write in forms for carry in (True, False)]
    for variant in UNITS:
        assert set(marks(learners, variant).flat) == {"right"}, variant


def test_too_few_digits_are_never_called_wrong(marks):
    learners = [{"write": lambda x: f"{x:.2f}", "carry": carry} for carry in (True, False)]
    assert set(marks(learners).flat) == {"right", "coarse"}


def test_a_slip_counts_once_however_far_it_is_carried(marks):
    places = range(0, 67, 3)
    for place, sheets in zip(places, marks([{"slip": place} for place in places]), strict=True):
        for sheet in sheets:
            assert set(sheet[:place]) <= {"right"}
            assert sheet[place] not in ("right", "carried", "coarse")
            assert set(sheet[place + 1 :]) <= {"right", "carried"}
        assert place > 15 or "carried" in sheets


def test_known_mistakes_are_named(marks):
    mistakes = [
        "missing-bias", "log-base-10", "wrong-sign", "extra-output-derivative", "wrong-bias-column",
        "missing-derivative", "derivative-of-activation", "last-example-only", "bias-regularised",
        "missing-regularisation", "missing-mean",
    ]  # fmt: skip
    for mistake, sheets in zip(mistakes, marks([{"mistake": m} for m in mistakes]), strict=True):
        assert "wrong" not in sheets, mistake
        for sheet in sheets:
            named = [found for found in sheet if found not in ("right", "carried")]
            assert named.count(mistake) > len(named) / 2, (mistake, named)


def test_how_near_is_near_enough(visit):
    page = visit(pages.scripts("numerals", "replay", "marking"))
    cases = {
        0.668188: {"0.6682": "right", "0,668": "right", ".67": "right", "6.68e-1": "right",
                   "0.7": "coarse", "0.66": "coarse", "0.6652": "wrong", "0.68": "wrong",
                   "-0.6682": "wrong", "0": "wrong", "0.6.8": "unreadable", "NaN": "unreadable"},
        0.7: {"0.7": "right", "0.70": "right", "0.8": "wrong", "0.71": "wrong"},
        -0.000781: {"−0.0008": "right", "-0.0007": "coarse", "-0.0009": "wrong", "0": "coarse"},
        0.5002: {"0.5": "right"},
        0.0: {"0": "right", "-0.0000": "right", "0.001": "wrong"},
    }  # fmt: skip
    for value, verdicts in cases.items():
        data = {"program": [value], "places": [0], "slips": [], "problems": [{}]}
        found = page.evaluate(MARK, json.dumps([data, [[0, [text]] for text in verdicts]]))
        assert dict(zip(verdicts, found.split(), strict=True)) == verdicts


@in_both
def test_a_learner_is_told_at_once_and_keeps_the_work(visit):
    page = visit(pages.interactive())
    page.evaluate("""() => {
        const choice = document.querySelector('#exercise select');
        choice.value = '0';
        choice.dispatchEvent(new Event('change', {bubbles: true}));
    }""")
    assert seen(page, "#exercise .working") == []
    page.focus("#exercise input")
    for text in "0.6", "0.65", "5", "0.6457":
        for key in [*text, "Enter"]:
            page.keyboard.press(key)
    remarks = [
        "z1(2) is wrong. It is what the mistake missing-bias gives. The bias is left out of z.",
        "z2(2) is right.",
        "z3(2) is wrong, and no known mistake gives it. Check the arithmetic, or open the working.",
        "a1(2) is rightly worked, but from your wrong z1(2) (example 1).",
    ]
    assert seen(page, ".remarks p") == remarks
    page.reload()
    assert seen(page, ".remarks p") == remarks
    assert seen(page, "#exercise output") == ["2 of 67 rightly worked"]
    page.click("#exercise [type=reset]")
    assert seen(page, ".remarks p") == []


def test_only_what_can_be_done_by_hand_is_set():
    assert Practice.suits(default_example())
    assert not Practice.suits(pages.example([6, 6, 6], 2))
    assert not Practice.suits(pages.example([2, 2], 9))
    assert not Practice.suits(Example(mb.Network([[[0, 50]]]), [[1]], [[0]], 0))
