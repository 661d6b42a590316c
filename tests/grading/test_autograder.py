"""The scripts in examples/gradescope, on a mock of Gradescope's folders."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.checker.sources import source

pytestmark = pytest.mark.skipif(os.name != "posix", reason="Gradescope runs Linux")
SCRIPTS = Path(__file__).parents[2] / "examples" / "gradescope"


def program(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n", encoding="utf-8")
    path.chmod(0o755)


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "autograder"
    shutil.copytree(SCRIPTS, root / "source")
    shutil.copy(SCRIPTS / "run_autograder", root)
    (root / "submission").mkdir()
    program(root / "venv/bin/manual-bp", f'exec "{sys.executable}" -m manual_bp "$@"')
    return root


def results(root):
    subprocess.run([root / "run_autograder"], cwd=root, check=True, capture_output=True)
    return json.loads((root / "results/results.json").read_text(encoding="utf-8"))


def test_setup_installs_the_wheel_where_the_autograder_looks(root, tmp_path):
    """The installers are mocks, which record what they are asked."""
    for path in (tmp_path / "bin/apt-get", tmp_path / "bin/python3", root / "uv/bin/uv"):
        program(path, f'echo "$@" >> "{tmp_path}/log"')
    program(root / "venv/bin/manual-bp", "")
    env = os.environ | {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}

    def setup():
        return subprocess.run(["bash", root / "source/setup.sh"], env=env, capture_output=True)

    assert b"no manual-bp wheel" in setup().stderr
    (root / "source/manual_bp-1-py3-none-any.whl").touch()
    assert setup().returncode == 0
    installed = (tmp_path / "log").read_text(encoding="utf-8").splitlines()[-1].split()
    assert (root / "source" / installed[installed.index("--python") + 1]).samefile(root / "venv")
    assert "./manual_bp-1-py3-none-any.whl" in installed


def test_a_submission_with_its_starter_helpers_and_data(root, lay_out):
    files = {"ex4.py": source(result="0, 0 * grad"), "mine.py": source(pull="T"), "utils.py": ""}
    lay_out(files | {"data/x.csv": "1"}, "autograder/submission")
    found = results(root)
    (test,) = found["tests"]
    assert (found["score"], test["max_score"]) == (8.75, 10)
    assert "Judged: mine.py" in found["output"]
    assert "bias-regularised" in test["output"]
    assert "Cure" not in test["output"]


def test_there_are_results_for_nothing_at_all(root):
    assert "holds no" in results(root)["tests"][0]["output"]


def test_there_are_results_if_the_check_is_killed(root):
    program(root / "venv/bin/manual-bp", "kill -9 $$")
    assert results(root)["score"] == 0
