import ast
import json

import numpy as np
import pytest

from manual_bp.checker.running.guard import guarded
from manual_bp.checker.running.source import Source, read_source


def notebook(*cells, language="python", **layout):
    code = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    heading = {"cell_type": "markdown", "source": ["# δ"]}
    content = {"cells": [heading, *code], "metadata": {"kernelspec": {"language": language}}}
    return json.dumps(content, ensure_ascii=False, **layout)


def run(source, **names):
    exec(compile(ast.Module(source.statements(), []), "test", "exec"), names)
    return names


def test_lines_count_through_a_notebooks_code_cells():
    source = Source.of(notebook("a = 1\nb = 2\n", "", "c = 3\nd = 4"), "net.ipynb")
    assert source.text == "a = 1\nb = 2\n\n\nc = 3\nd = 4"
    assert [node.lineno for node in source.statements()] == [1, 2, 5, 6]
    assert source.where(2) == "net.ipynb, cell 2, line 2"
    assert source.where(5) == "net.ipynb, cell 4, line 1"
    assert Source.of("a\nb", "net.py").where(2) == "net.py, line 2"
    assert source.statements()[0] is not source.statements()[0]


@pytest.mark.parametrize(
    ("cell", "x"),
    [
        ("%%script false --no-raise-error\nx = 1", 0),
        ("%%writefile a.py\nx = 1", 0),
        ("\n%%bash\nx=1", 0),
        ("%%timeit\nx = 1", 0),
        ("%%time\nx = 1", 1),
        ("%%capture out\n%%time\nx = 1", 1),
        ("%%capture\n%%bash\nx=1", 0),
        ("%time x = 1", 1),
        ("x = %time 3 - 2", 1),
        ("%time for x in range(2): pass", 1),
        ("if True:\n    %matplotlib inline\n    !echo it's (\n    x = 1", 1),
        ("!pip install a \\\n  b c\nx = 1", 1),
        ("pip install numpy", 0),
        ("time = x = 1", 1),
        ("files = !ls\nlen?\nx = 1", 1),
        ("x = (7\n% 2)\n%who", 1),
        ("x = len('''\n%time''')\n%who", 6),
        ("  x = 1\n  x += 1", 2),
        ("get_ipython().run_line_magic('matplotlib', 'inline')\nx = 1", 1),
    ],
)
def test_magics_mean_what_they_do_in_ipython(cell, x):
    assert run(Source.of(notebook("x = 0", cell), "a.ipynb"))["x"] == x


def test_run_calls_the_file():
    ran = []
    cell = "%run other.py\n%run -i './my net.ipynb'\n%run utils"
    run(Source.of(notebook(cell), "a.ipynb"), __run__=ran.append)
    assert ran == ["other.py", "./my net.ipynb", "utils.py"]


def test_pylab_imports_its_names(tmp_path):
    cell = "%pylab inline\nx = dot(ones(2), exp(zeros(2))) + 0 * randn(); plot(x); plt.show()"
    with guarded(tmp_path):
        names = run(Source.of(notebook(cell), "a.ipynb"))
    assert (names["x"], names["np"], names["random"]) == (2, np, np.random)


@pytest.mark.parametrize("cell", ["  δ = f(1)", "%time δ = f(1)", "δ = %time f(1)", "δ = f(1)"])
def test_columns_are_those_of_the_text(cell):
    source = Source.of(notebook("import a", cell), "a.ipynb")
    node = source.statements()[1]
    parts = [ast.get_source_segment(source.text, part) for part in (node.targets[0], node.value)]
    assert parts == ["δ", "f(1)"]


@pytest.mark.parametrize(
    "broken", ["    print 'a'", "    y = (1 +", "    y = 'a", "      y = 1", "    if y\n        y"]
)
def test_a_syntax_error_is_raised_only_if_it_is_run(broken):
    cell = f"def bad():\n    y = 0\n{broken}\n\ndef good():\n    return 1"
    names = run(Source.of(notebook("a = 1", cell), "a.ipynb"))
    assert names["good"]() == 1
    with pytest.raises(SyntaxError) as raised:
        names["bad"]()
    assert raised.value.lineno == 4


def test_writefile_cells_are_kept_as_files():
    cells = "%%writefile a.py\nx = 1", "%%writefile -a a.py\ny = 2\n", "%%file 'b c.m'\nz"
    written = Source.of(notebook(*cells), "a.ipynb").written
    assert written == {"a.py": "x = 1\ny = 2\n", "b c.m": "z\n"}


def test_the_language_is_the_kernels():
    assert Source.of(notebook("x = 1;", language="octave"), "a.ipynb").language == "octave"
    assert Source.of("x = 1;", "a.m").language == "octave"
    with pytest.raises(ValueError, match="in julia"):
        Source.of(notebook("x = 1", language="julia"), "a.ipynb")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_an_edit_changes_no_other_byte(encoding, end, tmp_path):
    def saved(*lines):
        return end.join(["# la dérivée de la fonction coût", *lines]).encode(encoding)

    (tmp_path / "a.py").write_bytes(saved("a = 1", "b = 2", "c = 3", "d = 4"))
    source = read_source(tmp_path / "a.py")
    assert source.to_bytes() == source.path.read_bytes()
    edited = source.edited({2: "a = 0\na += 5", 3: None, 5: None})
    assert edited.to_bytes() == saved("a = 0", "a += 5", "c = 3")
    assert (run(edited)["a"], run(source)["a"]) == (5, 1)


@pytest.mark.parametrize("layout", [{"indent": 1}, {"indent": 2}, {"separators": (",", ":")}])
def test_an_edited_notebook_keeps_its_layout(layout):
    source = Source.of(notebook("a = 1\nb = 2", "c = 3", **layout) + "\n", "a.ipynb")
    expected = notebook("b = 2", "c = 4\nd = 5", **layout) + "\n"
    assert source.edited({1: None, 3: "c = 4\nd = 5"}).to_bytes() == expected.encode()
    with pytest.raises(ValueError, match="no line 4"):
        source.edited({4: ""})


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.py", bytes(range(256)) * 4, "not a text file"),
        ("a.ipynb", b'{"cells": [', "not a valid notebook"),
        ("a.ipynb", b"[]", "not a valid notebook"),
        ("a.pdf", b"", "not a .py"),
        ("a.py", None, "cannot be read"),
    ],
)
def test_what_cannot_be_read_says_why(name, data, cause, tmp_path):
    if data is not None:
        (tmp_path / name).write_bytes(data)
    with pytest.raises(ValueError, match=cause):
        read_source(tmp_path / name)
