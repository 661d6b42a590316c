"""A recorded program computes what it did before, and its replay follows every dependence."""

import ast

import numpy as np
import pytest

from manual_bp.gradcheck import Recorder, Replay, Tape, instrumented

PROGRAMS = {
    "operators": "r = (-x @ x.T) ** 2 / 3 - abs(x).sum()",
    "a write through a view": "a = x * 2\nrow = a[1]\nrow += x[0]\nr = a",
    "a view sees later writes": "a = x * 1\nt = a.T\na[0, 1] = x[1, 2] ** 2\nr = t * 1",
    "an old read keeps its value": "a = x * 1\nb = a * 3\na *= x\nr = a + b",
    "overlapping windows": "r = np.zeros(4)\nfor i in range(2):\n    r[i : i + 3] += x[i]",
    "a mask": "r = x * x\nr[x < 0] = 0\nr[[0, 0], [1, 2]] -= x[1, :2]",
    "out=": "r = np.empty((2, 3))\nnp.multiply(x, x, out=r)\nnp.exp(r, r)",
    "add.at": "r = np.zeros(2)\nnp.add.at(r, [0, 0, 1], x[0])",
    "iteration": "r = np.array([sum(a * b for a, b in zip(row, x[0])) for row in x])",
    "unpacking": "(a, b, c), d = x[0], x[1]\nr = d * math.tanh(a * b) + c",
    "lists of floats": "v = x.tolist()\nv[0][1] *= v[1][0]\nr = np.array(v) * max(v[0])",
    "several results": "a, b = np.split(x, 2)\nr = np.r_[a[0], b[0] ** 2]",
    "keywords": "r = x.sum(axis=0, keepdims=True) * np.clip(x, a_min=-9, a_max=x.max() + 1)",
    "np.matrix": "m = np.matrix(x)\nr = np.asarray(m * m.T)",
    "a callback": "r = np.vectorize(lambda v: v * v if v > 0 else v)(x)",
    "a private attribute": "class C:\n    def f(self):\n        self.__a = x * 1\n"
    "        self.__a *= x\n        return self.__a\nr = C().f()",
}


def run(text, x, recorder=None):
    names = {"x": x, "np": np, "math": __import__("math")}
    if recorder:
        recorder.files.add("program")
    exec(instrumented(ast.parse(text), "program", recorder) if recorder else text, names)
    return names["r"]


@pytest.mark.parametrize("text", PROGRAMS.values(), ids=PROGRAMS)
@pytest.mark.filterwarnings("ignore:the matrix subclass")
def test_a_replay_at_another_point_is_the_program_at_that_point(text):
    x, other = np.random.default_rng(0).standard_normal((2, 2, 3))
    recorder = Recorder()
    recorder.tape = tape = Tape()
    source = tape.read(given := x.copy(), recorder.site)
    result = run(text, given, recorder)
    np.testing.assert_array_equal(result, run(text, x))
    node = tape.read(result, recorder.site)
    replayed = Replay(tape.nodes).run({source: other})[node]
    np.testing.assert_allclose(replayed, run(text, other), rtol=1e-14)


def test_a_replay_keeps_random_draws_and_does_not_round():
    text = "r = np.round(x * np.random.default_rng().random(3), 1).astype(np.float32)"
    recorder = Recorder()
    recorder.tape = tape = Tape()
    source = tape.read(x := np.ones(3), recorder.site)
    node = tape.read(run(text, x, recorder), recorder.site)
    [draw] = [node.value for node in tape.nodes if node.kind == "random"]
    np.testing.assert_array_equal(Replay(tape.nodes).run({source: x / 3})[node], x / 3 * draw)
