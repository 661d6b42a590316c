import pytest

from benchmarks.checker.cases import harness
from manual_bp.checker.options import Options
from manual_bp.checker.recognise import judge


@pytest.fixture
def judged():
    """Judge Python source by this stage alone, in this process."""

    def judged(text, **options):
        settings = Options(**options)
        return judge(harness(text, settings.function, settings.cost), "submission.py", settings)

    return judged
