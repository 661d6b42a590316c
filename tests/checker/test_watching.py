"""Conventions that are no mistakes, what cannot be judged, and what a run may cost its owner."""

import subprocess
import sys

import numpy as np
import pytest

import manual_bp as mb

NET = """\
import numpy as np
rng = np.random.default_rng(0)
X, y = rng.normal(size=(7, 3)), rng.integers(2, size=(7, 2))
W1, b1, W2 = rng.normal(size=(3, 4)), np.zeros(4), rng.normal(size=(4, 2))
for epoch in range(1000):
    h = np.tanh(X @ W1 + b1)
    out = 1 / (1 + np.exp(-h @ W2))
    d2 = (out - y) * out * (1 - out)
    d1 = d2 @ W2.T * (1 - h**2)
    W2 -= 0.1 * h.T @ d2
    W1 -= 0.1 * X.T @ d1
    b1 -= 0.1 * d1.sum(axis=0)
"""
BROKEN = NET.replace("(1 - h**2)", "(1 - h)")
LOSS = "    loss = ((out - y) ** 2).sum() / 2 + 0.3 * (W2**2).sum()\n    d2 ="


@pytest.fixture
def check(tmp_path):
    def run(text, **options):
        (file := tmp_path / "net.py").write_text(text, encoding="utf-8")
        return mb.check(file, **options)

    return run


def edited(*pairs):
    text = NET
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    return text


CONVENTIONS = {
    "one factor for all": [("(out - y) *", "7 * (out - y) *")],
    "the negative gradient, added": [("(out - y)", "(y - out)"), ("-=", "+=")],
    "weight decay that no loss mentions": [("W2 -= 0.1 * h.T", "W2 = 0.99 * W2 - 0.1 * h.T")],
    "a penalty in both": [("    d2 =", LOSS), ("0.1 * h.T @ d2", "0.1 * (h.T @ d2 + 0.6 * W2)")],
    "a printed metric": [(" * out * (1 - out)", "\n    mse = ((out - y) ** 2).mean()")],
    "clipping": [("X.T @ d1", "np.clip(X.T @ d1, -0.01, 0.01)")],
    "float32": [("    h =", "    W1 = W1.astype(np.float32)\n    h ="), ("X @", "np.float32(X) @")],
    "a bias that starts as the integer 0": [("np.zeros(4)", "0")],
    "a bare except": [
        ("    h = np.tanh(X @ W1 + b1)", "    try: h = np.tanh(X @ W1 + b1)\n    except: pass")
    ],
    "data that is absent": [
        ("rng.normal(size=(7, 3)), rng.integers(2, size=(7, 2))", "np.load('a')")
    ],
    "many rows": [("(7, 3)", "(1_100_000, 3)"), ("(7, 2)", "(1_100_000, 2)")],
}


@pytest.mark.parametrize("edits", CONVENTIONS.values(), ids=CONVENTIONS)
def test_a_convention_is_no_mistake(check, edits):
    check(edited(*edits)).assert_correct()


MISTAKES = {
    "missing-regularisation": [("    d2 =", LOSS)],
    "regularisation-scale": [("0.1 * h.T @ d2", "0.1 * (h.T @ d2 - 0.6 * W2)")],
    "never-updated": [("    b1 -= 0.1 * d1.sum(axis=0)\n", "")],
    "gradient-broadcasts": [("b1 -= 0.1 * d1.sum(axis=0)", "b1 = b1 - 0.1 * d1")],
    "update-outside-loop": [(f"    {name} -=", f"{name} -=") for name in ("W1", "W2", "b1")],
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named(check, mistake):
    report = check(edited(*MISTAKES[mistake]), seconds=16)
    assert (report.verdict, report.mistakes[0].id) == ("wrong", mistake)


DOUBTS = {
    "off by less than 0.1%": [("(1 - h**2)", "(1.0001 - h**2)")],
    "level": [("np.tanh(X @ W1 + b1)", "np.sign(X @ W1 + b1) / 2")],
    "weights its errors": [("(out - y) *", "rng.random((7, 1)) * (out - y) *")],
    "not seen to update": [(NET, "total = sum(0.5 * k for k in range(9))")],
}


@pytest.mark.parametrize("reason", DOUBTS)
def test_a_doubt_is_no_verdict(check, reason):
    report = check(edited(*DOUBTS[reason]))
    assert report.verdict == "undecided"
    assert reason in report.message


def test_two_faults_are_reported_in_turn_and_both_mended(check):
    report = check(BROKEN.replace("d1.sum(axis=0)", "d1.sum()"))
    assert report.lines == [9, 12]
    check(report.mended.decode()).assert_correct()


def test_a_fix_leaves_the_forward_pass_alone_and_a_hint_withholds_it(check):
    report = check(BROKEN)
    changed = [line for line in report.fix.splitlines()[2:] if line[0] in "+-"]
    assert changed == ["-    d1 = d2 @ W2.T * (1 - h)", "+    d1 = d2 @ W2.T * (1 - h ** 2)"]
    hint = check(BROKEN, hint=True)
    assert (hint.lines[0], hint.fix, hint.mended) == (9, None, None)


def test_the_numbers_shown_are_those_of_the_fault(check):
    [fault] = check(edited(("X.T @ d1", "X.T @ d1 * [1, 1, 1, 50]"))).faults
    yours, true = fault.numbers.values()
    assert yours[0] == pytest.approx(50 * true[0])


def test_its_own_error_is_shown_on_its_line_and_ours_never(check):
    report = check(edited(("d2 @ W2.T", "d2 @ W3.T")))
    assert (report.verdict, report.where) == ("error", "net.py, line 9")
    report = check("class Net:\n    def fit(self, X, y):\n        return X.graph\n")
    assert (report.verdict, report.where) == ("undecided", "")


def test_no_file_of_the_owners_changes(check, tmp_path):
    (tmp_path / "weights.txt").write_text("mine", encoding="utf-8")
    costly = "import os\nos.remove('weights.txt')\nopen('log.txt', 'w').write('x')\n"
    check(costly + NET).assert_correct()
    assert sorted(file.name for file in tmp_path.iterdir()) == ["net.py", "weights.txt"]


class Net:
    def __init__(self):
        self.rng, self.history = np.random.default_rng(0), []
        self.layers = [self.rng.normal(size=(3, 4)), self.rng.normal(size=(4, 2))]

    def fit(self, X, y, epochs=100):
        for _ in range(epochs):
            self.h = np.tanh((X + self.rng.normal(size=X.shape)) @ self.layers[0])
            error = self.h @ self.layers[1] - y
            self.history.append((error**2).sum())
            self.layers[1] -= 0.01 * self.h.T @ error


class Forgetful(Net):
    def step(self, X, y):
        h = np.tanh(X @ self.layers[0])
        error = h @ self.layers[1] - y
        back = error @ self.layers[1].T
        for layer, gradient in zip(self.layers, [X.T @ back, h.T @ error], strict=True):
            layer -= 0.01 * gradient


X, Y = np.random.default_rng(1).normal(size=(5, 3)), np.eye(5, 2)


@pytest.mark.parametrize("method", ["fit", "step"])
def test_a_live_call_leaves_everything_as_it_was(method):
    net, fresh, code = Forgetful(), Forgetful(), Forgetful.step.__code__
    first = net.layers[0]
    report = mb.check(lambda: getattr(net, method)(X, Y))
    assert report.verdict == "wrong"
    assert net.layers[0] is first
    np.testing.assert_equal(net.layers, fresh.layers)
    assert (vars(net).keys(), net.history) == (vars(fresh).keys(), [])
    assert net.rng.random() == fresh.rng.random()
    assert Forgetful.step.__code__ is code


def test_a_live_call_gets_its_line_its_own_names_and_a_fix():
    net = Forgetful()
    report = mb.check(lambda: net.step(X, Y))
    assert report.blocks == {
        "net.layers[1]": {"gradient": True},
        "net.layers[0]": {"gradient": False},
    }
    assert "+        back = error @ self.layers[1].T * (1 - h ** 2)" in report.fix


def test_a_live_call_needs_no_compiled_package_but_numpy(tmp_path):
    body = "".join(f"    {line}\n" for line in NET.splitlines())
    blocked = (
        "import sys; sys.modules.update(dict.fromkeys(['psutil', 'scipy', 'jax', 'llvmlite']))"
    )
    script = f"{blocked}\nimport manual_bp as mb\ndef train():\n{body}print(mb.check(train))"
    (file := tmp_path / "live.py").write_text(script, encoding="utf-8")
    done = subprocess.run([sys.executable, "-X", "utf8", file], capture_output=True, check=True)
    assert done.stdout.split()[0] == b"correct"
