import os
import sys
from contextlib import closing, nullcontext, suppress
from pathlib import Path

import psutil
import pytest

from manual_bp.checker.running.child import MARK, Child, Stopped, ending
from manual_bp.checker.running.forking import sharing_imports

PROGRAM = f"""import os, subprocess, sys, time
MARK = {MARK.decode()!r}
if __name__ == "__main__":
    input()
    exec(open("code.txt", encoding="utf-8").read())
"""


@pytest.fixture(scope="module", params=[nullcontext, sharing_imports])
def program(request, tmp_path_factory):
    """The folder of a module that is started afresh, or forked, for each child."""
    (folder := tmp_path_factory.mktemp("program")).joinpath("obey.py").write_text(PROGRAM)
    with request.param():
        yield folder


@pytest.fixture
def child(program, tmp_path):
    def child(code, seconds=30, megabytes=500):
        (tmp_path / "code.txt").write_text(code, encoding="utf-8")
        path = os.pathsep.join([str(program), str(Path(__file__).parents[2])])
        command = [sys.executable, "-u", "-m", "obey"]
        return closing(Child(command, tmp_path, seconds, megabytes, PYTHONPATH=path))

    return child


@pytest.mark.parametrize(
    ("code", "limits", "cause"),
    [
        ("while True: pass", dict(seconds=0.5), "time limit of 0.5 seconds"),
        ("print('δ is', 0); os._exit(4)", {}, r"exited \(4\)\. Its last output: δ is 0"),
        ("import faulthandler; faulthandler._read_null()", {}, "crashed"),
        ("while True: print('x' * 10**5)", {}, "floods its output"),
        ("x = b'x' * 2**27; time.sleep(20)", dict(megabytes=100), "100 MB"),
    ],
)
def test_one_that_misbehaves_is_stopped_with_the_cause(code, limits, cause, child):
    with child(code, **limits) as running, pytest.raises(Stopped, match=cause):
        running.ask(b"\n")


def test_it_may_print_anything_under_any_locale(child, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    with child("print('δ \\ud800'); print(MARK + 'done')") as running:
        assert running.ask(b"\n").strip() == b"done"


def test_it_works_in_its_scratch_folder(child, tmp_path):
    with child("import tempfile; print(MARK, os.getcwd(), tempfile.gettempdir(), sep='|')") as run:
        assert all(map(tmp_path.samefile, run.ask(b"\n").decode().strip().split("|")[1:]))


@pytest.mark.parametrize("then", ["time.sleep(60)", "os._exit(0)"])
def test_its_children_are_ended(then, child):
    sleeper = "[sys.executable, '-c', 'import time; time.sleep(60)']"
    code = f"print(MARK, subprocess.Popen({sleeper}, start_new_session=True).pid); {then}"
    with child(code) as running:
        orphan = psutil.Process(int(running.ask(b"\n")))
    with suppress(psutil.NoSuchProcess):
        for _ in range(100):
            if orphan.status() != psutil.STATUS_ZOMBIE:
                psutil.wait_procs([orphan], 0.05)
        assert orphan.status() == psutil.STATUS_ZOMBIE


def test_each_child_starts_clean(child):
    code = "import numpy; print(MARK, vars(sys).setdefault('n', os.getpid()), numpy.random.rand())"
    replies = []
    for _ in range(2):
        with child(code) as running:
            replies.append(running.ask(b"\n").split())
    assert len({*replies[0], *replies[1]}) == 4


def test_a_windows_crash_is_named_signed_or_not():
    assert ending(0xC0000005) == ending(0xC0000005 - 2**32) == "crashed (access violation)"
    assert ending(0xC0000094) == "crashed (0xc0000094)"
    assert ending(3) == "exited (3)"
