"""Training that is unusual but right is never called wrong, nor a faulty update correct."""

import json

import pytest

import manual_bp as mb

pytestmark = pytest.mark.usefixtures("shared_imports")

START = """\
import numpy as np
rng = np.random.default_rng(0)
X, labels = rng.normal(size=(9, 3)), rng.integers(2, size=9)
Y, lr = np.eye(2)[labels], 0.05
W1, b1, W2 = rng.normal(size=(3, 4)), np.zeros(4), rng.normal(size=(4, 2))
U, w, x = rng.normal(size=(4, 3)), np.zeros(3), rng.normal(size=3)
M, V = ([np.zeros(p.shape) for p in (W1, b1, W2)] for _ in "MV")
def forward(X):
    h = np.tanh(X @ W1 + b1)
    return h, h @ W2
def back(X, h, d):
    d1 = d @ W2.T * (1 - h**2)
    return X.T @ d1, d1.sum(0), h.T @ d
def grads(X, Y):
    h, z = forward(X)
    return back(X, h, z - Y)
def step(G):
    for p, g in zip((W1, b1, W2), G):
        p -= lr * g
for t in range(1, 300):
"""
G = "G = grads(X, Y); "
REST = "; b1 -= lr * G[1]; W2 -= lr * G[2]"
SQUARES = G + "V = [0.9 * v + 0.1 * g * g for v, g in zip(V, G)]; "
MOMENTUM = "M = [0.9 * m + g for m, g in zip(M, G)]; "
ERROR = "h, z = forward(X); "
RIGHT = {
    "RMSProp": SQUARES + "step([g * (v + 1e-8) ** -0.5 for g, v in zip(G, V)])",
    "Adam": SQUARES + MOMENTUM + "step([1 / (np.sqrt(v) + 1e-8) * m for m, v in zip(M, V)])",
    "Nesterov": G + MOMENTUM + "step([g + 0.9 * m for g, m in zip(G, M)])",
    "signs": "step([np.sign(g) for g in grads(X, Y)])",
    "norms": "step([g / np.linalg.norm(g) for g in grads(X, Y)])",
    "soft clipping": "step([np.tanh(g) for g in grads(X, Y)])",
    "drifting data": "X = X + lr * rng.normal(size=X.shape); step(grads(X, Y))",
    "a constraint": "step(grads(X, Y)); W2[W2 < 0] = 0",
    "a running mean": "step(grads(X, Y)); M[0] += 0.05 * (W1 - M[0])",
    "validation": "step(grads(X[:6], Y[:6])); held_out = np.mean((forward(X[6:])[1] - Y[6:]) ** 2)",
    "a negated target": ERROR + "step(back(X, h, -Y + z))",
    "log cosh": ERROR + "loss = np.log(np.cosh(z - Y)).sum(); step(back(X, h, np.tanh(z - Y)))",
    "the input added back": "f = np.tanh(x @ W1); d = x + f @ U - 1.5 * X[0]; "
    "W1 -= lr * np.outer(x, U @ d * (1 - f * f)); U -= lr * np.outer(f, d)",
}
UNDECIDED = {  # by words from the reason
    "adds noise": "step([g + 0.01 * rng.normal(size=g.shape) for g in grads(X, Y)])",
    "only some of the errors": ERROR + "d = z - Y; d[5:] = 0; step(back(X, h, d))",
    "several kinds of error": "parts = [[g / len(X[s]) for g in grads(X[s], Y[s])] "
    "for s in (slice(7), slice(7, 9))]; step([a + b for a, b in zip(*parts)])",
    "linear system": "w = w - np.linalg.solve(X.T @ X, X.T @ (X @ w - labels)) / 2",
    "last step's gradient": G + "V = [(v + (t == 1)) * np.where(g * m > 0, 1.2, 0.5) "
    "for v, g, m in zip(V, G, M)]; M = G; step([np.sign(g) * v for g, v in zip(G, V)])",
    "otypes": "z = -X @ W1; h = np.vectorize(lambda z: max(0, z))(z); d = h @ W2 - Y; "
    "W1 += 1e-3 * X.T @ (d @ W2.T * (z > 0)); W2 -= 1e-3 * h.T @ d",
    "Poisson": ERROR + "step(back(X, h, np.exp(z) - Y))",
    "No update of": "h, z = forward(x); x -= lr * W1 @ (W2 @ (z - Y[0]) * (1 - h**2))",
    "sets W1": G + "W1 = lr * G[0] - W1" + REST,
    "Some entries of W1": G + "W1[0] -= lr * G[0][0]" + REST,
}
WRONG = {
    "the rate multiplies the weight": G + "W1 = lr * (W1 - G[0]); b1 = lr * (b1 - G[1]); "
    "W2 = lr * (W2 - G[2])",
    "outputs meet all targets": "d = (X @ w)[:, None] - labels; w -= lr * (X.T @ d).sum(1)",
    "a change with no error in it": G + "W1 -= lr * G[0]; W2 -= lr * G[2]; b1 -= lr * np.ones(4)",
    "biases of one that never learn": "b1 = b1 if t > 1 else np.ones(4); "
    + G
    + "W1 -= lr * G[0]; W2 -= lr * G[2]",
    "the error is squared": ERROR + "step(back(X, h, (z - Y) ** 2))",
    "only later steps": G + "step([G[0] * (1 + (t > 2)), *G[1:]])",
}


@pytest.fixture
def check(write):
    return lambda line, start=START: mb.check(write(f"{start}    {line}\n"), seconds=8)


@pytest.mark.parametrize("name", RIGHT)
def test_an_idiom_is_correct(check, name):
    check(RIGHT[name]).assert_correct()


@pytest.mark.parametrize("name", ["Adam", "signs", "norms"])
def test_an_optimiser_hides_no_fault(check, name):
    report = check(RIGHT[name], START.replace("(1 - h**2)", "(1 - h)"))
    assert (report.verdict, report.lines[0]) == ("wrong", 12)


@pytest.mark.parametrize("reason", UNDECIDED)
def test_what_may_be_meant_is_undecided(check, reason):
    report = check(UNDECIDED[reason])
    assert report.verdict == "undecided", report
    assert reason in report.message


@pytest.mark.parametrize("name", WRONG)
def test_a_faulty_update_is_wrong(check, name):
    assert check(WRONG[name]).verdict == "wrong"


def test_an_absent_table_is_made_up(check, tmp_path):
    start = START.replace(
        "rng.normal(size=(9, 3)), rng.integers(2, size=9)",
        "(a := np.loadtxt('a.csv', delimiter=','))[:, :3], a[:, 3].astype(int)",
    )
    report = check("step(grads(X, Y))", start)
    assert report.verdict == "correct", report
    assert "a made-up table for a.csv" in report.notes[-1]
    assert not (tmp_path / "a.csv").exists()


def test_a_trainer_with_data_of_its_own_is_called(write):
    loop = "def fit(epochs):\n  for t in range(epochs):\n    step(grads(X, Y))\n"
    report = mb.check(write(START.rpartition("for t")[0] + loop))
    assert report.verdict == "correct", report
    assert report.notes[-1].endswith("run as fit(3).")


@pytest.mark.parametrize("text", ["%run absent.py", "def fit(X, y):\n    while True: pass"])
def test_what_stops_our_own_attempts_is_no_error_of_theirs(write, text):
    cell = {"cell_type": "code", "source": text}
    report = mb.check(write(json.dumps({"cells": [cell]}), "net.ipynb"), seconds=2)
    assert report.verdict == "undecided", report


def test_an_empty_file_is_said_to_be_so(write):
    report = mb.check(write("\n"))
    assert (report.verdict, report.message) == ("error", "It holds no code to check.")
