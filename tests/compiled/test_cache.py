import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import manual_bp as mb

PROGRAM = """
import manual_bp as mb
from numba.core import event
with event.install_recorder("numba:compile") as compilations:
    for shape in [1, 1], [1, 5, 3, 1]:
        net = mb.Network.random(shape, hidden="tanh")
        _, grad = mb.Objective(net, [[1]], [1])(0 * net.unroll())
print(bool(compilations.buffer), grad[-4])
"""

EDIT = """
import pathlib, manual_bp.equations
file = pathlib.Path(manual_bp.equations.__file__)
file.write_bytes(file.read_bytes().replace(b"return a - y", b"return (y - a)"))
"""


@pytest.fixture
def copy(tmp_path):
    """The package in another folder, with whatever it has compiled so far."""
    mb.Objective(mb.gates.NOT, [[0]], [1])
    return shutil.copytree(Path(mb.__file__).parent, tmp_path / "manual_bp")


def run(copy, program=PROGRAM, **environment):
    options = {"cwd": copy.parent, "env": os.environ | environment, "text": True}
    return subprocess.check_output([sys.executable, "-c", program], **options).split()


def test_compiled_code_is_reused_until_an_equation_changes(copy):
    run(copy)
    assert run(copy) == ["False", "-0.5"]
    assert run(copy, EDIT + PROGRAM)[1] == "-0.5"  # it had loaded the old equation
    assert run(copy) == ["True", "0.5"]


def test_it_works_with_nowhere_to_write(copy):
    blocked = copy / "compiled" / "__pycache__"
    shutil.rmtree(blocked, ignore_errors=True)
    blocked.touch()  # a file where a folder must go stops root too
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert run(copy, **homes) == ["True", "-0.5"]
