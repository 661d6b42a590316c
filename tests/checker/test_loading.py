import json

import pytest

import manual_bp as mb
from tests.checker.sources import ids, source

HELPERS, MAIN = source().split("n_hidden, n_labels = 4, 3")


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells]})


def test_only_what_the_function_needs_is_run(judged, tmp_path):
    touch = f"open({str(tmp_path / 'ran')!r}, 'w')"
    text = f"""
import absent_plotting as plt
from absent_too import *
data = {touch}
print "Python 2"
try:
    import absent as np
except ImportError:
    import numpy as np
ONE = np.ones(1)
TABLE = {{}}
TABLE["two"] = 2 * ONE
class Unused(plt.Figure):
    x = {touch}
{source(cost_penalty='lam / (TABLE["two"][0] * m)').replace("import numpy as np", "")}
sigmoid = sigmoid(data)
for epoch in range(10**9):
    {touch}
if __name__ == "__main__":
    {touch}
"""
    assert judged(text).verdict == "correct"
    assert not (tmp_path / "ran").exists()


def test_a_notebook_with_magics_an_old_draft_and_a_late_helper(judged):
    cells = [
        "%matplotlib inline\n!pip install x",
        source(pull="T"),
        "%%time\n" + MAIN,
        "np.exp?",
        HELPERS,
    ]
    assert judged(notebook(*cells), "ex4.ipynb").verdict == "correct"
    assert ids(judged(notebook(*cells, cells[1]), "ex4.ipynb")) == ["bias-regularised"]


@pytest.mark.parametrize(
    ("line", "module"),
    [
        ("from helpers import absent, sigmoid, sigmoid_gradient", "ex4/helpers.py"),
        ("from helpers import *", "ex4/helpers.py"),
        ("%run helpers.py", "ex4/helpers.py"),
        (
            "import helpers as h\nsigmoid, sigmoid_gradient = h.sigmoid, h.sigmoid_gradient",
            "ex4/helpers.py",
        ),
        ("from ex2.helpers import *", "ex2/helpers.py"),
        ("from ..helpers import *", "helpers.py"),
        (
            "import sys\nsys.path.append(r'D:\\course\\ex2')\nfrom helpers import *",
            "ex2/helpers.py",
        ),
    ],
)
def test_helpers_in_other_files_are_loaded_as_sparingly(line, module, judged, write):
    write("import absent\nraise SystemExit\n" + HELPERS, module)
    assert judged(f"import numpy as np\n{line}\n{MAIN}", "ex4/main.py").verdict == "correct"


def test_a_neighbour_s_helpers_are_not_borrowed(judged, write):
    write(HELPERS, "other/helpers.py")
    report = judged(f"import numpy as np\nfrom helpers import *\n{MAIN}", "own/main.py")
    assert "No module named 'helpers'" in report.message


def test_a_default_that_is_data(judged):
    text = "X0 = np.load('absent')\n" + source(arguments="params, X=X0, y=y0, lam: Absent = 0")
    assert judged(text).verdict == "correct"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("xrange(3)", "That is Python 2; use range."),
        ("print 'J', 3", "Missing parentheses"),
        ("np.float(1)", "has no attribute 'float'"),
        ("x = (1 +", "SyntaxError"),
        ("1 / 0", "ZeroDivisionError"),
        ("raise SystemExit", "exit()"),
    ],
)
def test_an_error_names_the_line_and_the_cause(line, cause, judged):
    text = source(prepare=line)
    report = judged(text)
    number = text.split("\n").index(f"    {line}") + 1
    assert (report.verdict, report.where) == ("error", f"submission.py, line {number}")
    assert cause in report.message
    assert report.source == line


def test_a_broken_line_that_is_never_reached(judged):
    assert judged(source(prepare="if lam == -1:\n        print 'a', (\n   1)")).verdict == "correct"


@pytest.mark.parametrize("spoil", [("lam):", "lambda):"), ("    m = len", "      m = len")])
def test_a_broken_redefinition_is_not_replaced_by_the_draft(spoil, judged):
    report = judged(source() + MAIN.replace(*spoil))
    assert (report.verdict, report.message[:11]) == ("error", "SyntaxError")


def test_data_from_the_top_level_is_not_loaded(judged):
    report = judged("table = np.load('x')\n" + source(Y="table"))
    assert "'table', which comes from loading" in report.message


@pytest.mark.parametrize(
    "text",
    [
        source(result="0, 0 * grad"),
        source(G1="0 * D1", G2="0 * D2"),
        source(result="J"),
        source(result="J, None"),
        source(prepare="raise NotImplementedError"),
        source("cs231n", after="loss, grads = None, {}"),
        source("nielsen", db="0 * delta", dw="0 * self.weights[-l]"),
    ],
    ids=range(7),
)
def test_a_template_is_unfinished(text, judged):
    assert judged(text).verdict == "unfinished"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252", "gbk"])
def test_encodings_and_line_ends(encoding, tmp_path):
    comment = "# 反向传播的代价函数\n" if encoding == "gbk" else "# coût régularisé\n"
    path = tmp_path / "a b.py"
    path.write_bytes((comment + source()).replace("\n", "\r\n").encode(encoding))
    assert mb.check(path).verdict == "correct"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.ipynb", b"{", "not a valid notebook"),
        ("a.ipynb", b'{"cells": [3]}', "not a valid notebook"),
        ("a.py", bytes(range(256)), "not a text file"),
        ("a.py", b"", "No function"),
        ("a.pdf", b"", "Only .py, .ipynb, .m"),
    ],
)
def test_files_that_hold_no_backprop(name, content, cause, tmp_path):
    (tmp_path / name).write_bytes(content)
    report = mb.check(tmp_path / name)
    assert report.verdict == "error"
    assert cause in report.message


def test_numpy_s_own_names_are_not_taken_for_sizes(judged):
    text = "from numpy import *\nfrom builtins import sum\n"
    text += source(prepare="assert shape(X)[1] == size(X, 1)")
    assert judged(text).verdict == "correct"


def test_a_driver_script_points_to_the_function(judged, write):
    write(source(), "nn.py")
    assert "only imports nnCostFunction" in judged("from nn import *").message
    assert judged("from nn import *", function="nnCostFunction").verdict == "correct"


def test_a_shim_for_python_2(judged):
    shim = "try:\n    xrange\nexcept NameError:\n    xrange = range\n"
    assert judged(shim + source().replace("in range(", "in xrange(")).verdict == "correct"


def test_a_size_derived_at_the_top_level(judged):
    text = source(arguments="params, X, y, lam").replace("n_hidden * a1.shape[1]", "CUT")
    text += "n_in = 6\nn_hidden = 4\nn_labels = 3\nCUT = n_hidden * (n_in + 1)\n"
    report = judged(text)
    assert (report.verdict, report.assumed[-1]) == ("correct", "only 6-4-3")


def test_a_classmate_s_file_does_not_shadow_numpy(judged, write):
    write("", "numpy.py")
    assert judged(source()).verdict == "correct"
