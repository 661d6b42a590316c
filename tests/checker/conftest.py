import textwrap

import pytest

from manual_bp.checker import sharing_imports


@pytest.fixture(scope="module")
def shared_imports():
    with sharing_imports():
        yield


@pytest.fixture
def write(tmp_path):
    def write(text, name="submission.py"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    return write


collect_ignore = ["programs"]  # they are inputs, and importing one would train it
