import pytest

from manual_bp.grading import submissions
from tests.checker.sources import source


def test_a_row_for_each_submission_and_none_for_helpers(write, tmp_path):
    files = {
        "a.py": "from sigmoid import sigmoid\n" + source(),
        "broken.py": "from sigmoid import sigmoid\nnothing here",
        "sigmoid.py": "",
        "b/ex4/nnCostFunction.m": source("octave"),
        "b/ex4/ex4.m": "nnCostFunction(1);",
        "b/ex4/displayData.m": "",
        "c/odd.py": "def f(a, b, c): ...",
        "c/.ipynb_checkpoints/old.ipynb": "",
        "d/essay.pdf": "",
        "notes.txt": "",
    }
    for name, text in files.items():
        write(text, name)
    found = [str(path.relative_to(tmp_path)) for path in submissions([tmp_path, tmp_path / "a.py"])]
    assert found == ["a.py", "broken.py", "b/ex4/nnCostFunction.m", "c/odd.py", "d"]


def test_an_empty_folder(tmp_path):
    with pytest.raises(ValueError, match="holds no"):
        submissions([tmp_path])
