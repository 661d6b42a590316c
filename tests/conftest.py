import os
import shutil
import subprocess
import sys
from pathlib import Path

import hypothesis
import pytest

COURSE_DATA = Path(__file__).parents[2] / "shared" / "data"

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def course_data():
    """The folder with the course's files, which the project may not redistribute."""
    if not COURSE_DATA.is_dir():
        pytest.skip("the course's data is not at ../shared/data")
    return COURSE_DATA


@pytest.fixture(scope="session")
def program():
    """Find an outside program. Without it a test skips, except in CI, which installs it."""

    def find(name):
        if path := shutil.which(name):
            return path
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")

    return find


@pytest.fixture
def cli(tmp_path):
    """Run `manual-bp` as a whole process, in a scratch folder."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "manual_bp", *map(str, arguments)]
        done = subprocess.run(
            command, cwd=tmp_path, capture_output=True, encoding="utf-8", **options
        )
        assert "Traceback" not in done.stderr
        return done

    return run
