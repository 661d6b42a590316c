import os

import psutil
import pytest

import manual_bp as mb
from tests.checker.sources import source


@pytest.mark.parametrize(
    ("line", "limits", "cause"),
    [
        ("while True: pass", dict(seconds=1), "time limit of 1 seconds"),
        ("import os; os._exit(3)", {}, "exited (3)"),
        ("import os; os.abort()", {}, "crashed"),
        ("while True: print('x' * 1000)", {}, "floods its output"),
        ("input()", {}, "waits for input"),
        ("import time; x = np.ones(5 * 10**7); time.sleep(20)", dict(megabytes=200), "200 MB"),
        ("print('\\n@manual-bp@[1]')", {}, "garbled"),
    ],
)
def test_a_submission_that_misbehaves_gets_a_verdict(line, limits, cause, write):
    report = mb.check(write(source(prepare=line)), **limits)
    assert report.verdict == "error"
    assert cause in report.message


@pytest.mark.skipif(os.name != "posix", reason="needs sessions")
@pytest.mark.parametrize(("ending", "verdict"), [("pass", "correct"), ("os._exit(0)", "error")])
def test_its_children_are_ended(ending, verdict, write, tmp_path):
    record = tmp_path / "pid"
    start = "subprocess.Popen(['sleep', '60'], start_new_session=True)"
    once = f"if not os.path.exists({str(record)!r}): "
    once += f"open({str(record)!r}, 'w').write(str({start}.pid)); {ending}"
    assert mb.check(write("import os, subprocess\n" + source(prepare=once))).verdict == verdict
    try:
        child = psutil.Process(int(record.read_text()))
        for _ in range(100):
            if child.status() == psutil.STATUS_ZOMBIE:
                break
            psutil.wait_procs([child], 0.05)
        assert child.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        pass


def test_it_runs_in_a_scratch_folder_without_the_judge(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    look = "open('litter', 'w').close(); assert not any('judging' in name for name in sys.modules)"
    path = write("import sys\n" + source(prepare=look))
    assert mb.check(path.name).verdict == "correct"
    assert list(tmp_path.iterdir()) == [path]
