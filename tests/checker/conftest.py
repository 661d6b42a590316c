import textwrap

import pytest

from manual_bp.checker.options import Options
from manual_bp.checker.recognise.harness import Harness
from manual_bp.checker.recognise.judging.judge import judge
from manual_bp.checker.recognise.program import from_file


@pytest.fixture
def write(tmp_path):
    def write(text, name="submission.py"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    return write


@pytest.fixture
def judged(write):
    """Judge Python source as a file is judged, but without the cost of a child process."""

    def judged(text, name="submission.py", **options):
        settings = Options(**options)
        harness = Harness(from_file(write(text, name)), [settings.function, settings.cost])
        return judge(harness, name, settings)

    return judged
