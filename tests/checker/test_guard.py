import builtins
import glob
import gzip
import io
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import textwrap
import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from os import remove
from pathlib import Path

import numpy as np
import pytest

from manual_bp.checker.running.guard import guarded


def contents(root):
    return {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}


@pytest.fixture
def folder(tmp_path):
    """A project beside its data. No test may change either."""
    for name, text in {"net/log.txt": "old", "data/x.csv": "1,2\n3,4", "data/in/y": "y"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "net/guarded_helper.py").write_text("x = 1")
    np.save(tmp_path / "net/w.npy", [5.0])
    before = contents(tmp_path)
    yield tmp_path / "net"
    assert contents(tmp_path) == before


@pytest.fixture(params=["relative", "absolute"])
def data(request, folder):
    return Path("../data") if request.param == "relative" else folder.parent / "data"


def test_reads_see_the_real_files(folder, data):
    pandas = pytest.importorskip("pandas")
    with guarded(folder) as mirror:
        assert Path.cwd() == mirror != folder
        assert np.loadtxt(data / "x.csv", delimiter=",").sum() == 10
        assert pandas.read_csv(data / "x.csv").shape == (1, 2)
        assert np.load("w.npy") == np.load(mirror / "w.npy", mmap_mode="r") == 5
        assert sorted(os.listdir(data)) == ["in", "x.csv"]
        assert glob.glob(f"{data}{os.sep}*.csv") == [str(data / "x.csv")]
        assert list(data.rglob("y")) == [data / "in/y"]
        assert [files for _, _, files in os.walk(data)] == [["x.csv"], ["y"]]
        with pytest.raises(FileNotFoundError, match=r": 'absent\.csv'"):
            Path("absent.csv").read_text()
        assert (data / "x.csv").resolve(strict=True).read_text() == "1,2\n3,4"
        with pytest.raises(FileNotFoundError):
            (data / "absent.csv").resolve(strict=True)
        assert os.path.isdir("") is False
        os.chdir(data)
        assert os.path.getsize("in/y") == 1


def test_changes_are_seen_later_but_land_in_the_mirror(folder, data):
    with guarded(folder):
        with open(data / "in/y", "a") as file:
            file.write("z")
        np.savetxt(data / "x.csv", [7])
        os.makedirs(data / "a/b")
        with gzip.open(data / "a/b/c.gz", "wt") as file:
            file.write("c")
        shutil.copy2("log.txt", data / "a")
        np.load(folder / "w.npy", mmap_mode="r+")[0] = 6
        assert (np.loadtxt(data / "x.csv"), np.load("w.npy")) == (7, 6)
        os.rename(data / "in", data / "out")
        remove(data / "x.csv")
        assert sorted(os.listdir(data)) == ["a", "out"]
        assert [(data / name).read_text() for name in ("out/y", "a/log.txt")] == ["yz", "old"]
        shutil.rmtree(data)
        assert not data.exists()
        data.mkdir()
        assert os.listdir(data) == []


@pytest.mark.skipif(os.name != "nt", reason="names differ by case elsewhere")
def test_a_file_is_one_file_in_any_case(folder):
    with guarded(folder):
        before = len(os.listdir())
        Path("LOG.txt").write_text("new")
        assert (len(os.listdir()), Path("log.txt").read_text()) == (before, "new")


def test_mistakes_fail_as_they_would(folder):
    with guarded(folder):
        for error, call in [
            (FileExistsError, lambda: os.mkdir("../data")),
            (FileExistsError, lambda: open("log.txt", "x").close()),
            (FileNotFoundError, lambda: Path("absent/a").write_text("")),
            (FileNotFoundError, lambda: os.remove("absent")),
            (OSError, lambda: os.rmdir("../data")),
        ]:
            with pytest.raises(error):
                call()


def test_a_write_that_is_not_redirected_is_refused(folder):
    kept = [os.remove, io.FileIO]
    with guarded(folder):
        with pytest.raises(PermissionError):
            kept[0](folder / "log.txt")
        with pytest.raises(PermissionError):
            kept[1](folder / "log.txt", "w")
        with pytest.raises(PermissionError):
            os.link(folder / "log.txt", "link")


def test_imports_leave_no_cache(folder, monkeypatch):
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    with guarded(folder):
        assert __import__("guarded_helper").x == 1
        assert "__pycache__" not in os.listdir()
    del sys.modules["guarded_helper"]


def test_programs_the_network_and_waiting_are_stopped(folder):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = server.getsockname()
        with guarded(folder), socket.socket() as client:
            for call in [
                lambda: subprocess.run([sys.executable, "-c", ""]),
                lambda: os.system("echo"),
                lambda: client.connect(address),
                lambda: urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                    f"http://127.0.0.1:{address[1]}", timeout=1
                ),
            ]:
                with pytest.raises(OSError, match="during a check"):
                    call()
            with pytest.raises(EOFError):
                input("Epochs? ")
            time.sleep(10**6)
        socket.create_connection(address).close()


def test_new_threads_are_guarded_and_older_ones_are_not(folder):
    with ThreadPoolExecutor(1) as older:
        older.submit(int).result()
        with guarded(folder):
            thread = threading.Thread(target=(folder / "log.txt").write_text, args=["new"])
            thread.start()
            thread.join()
            assert (folder / "log.txt").read_text() == "new"
            assert older.submit((folder / "log.txt").read_text).result() == "old"


def test_everything_is_put_back_after_an_error(folder):
    def state():
        functions = builtins.open, io.open, os.stat, remove, input, time.sleep
        return functions, os.getcwd(), sys.stdin, tempfile.gettempdir(), list(sys.meta_path)

    before = state()
    with pytest.raises(ZeroDivisionError), guarded(folder) as mirror:
        _ = 1 / 0
    assert state() == before
    assert not mirror.exists()


def test_guards_nest(folder):
    with guarded(folder):
        Path("log.txt").write_text("outer")
        with guarded(folder):
            assert Path("log.txt").read_text() == "outer"
            Path("log.txt").write_text("inner")
        assert Path("log.txt").read_text() == "outer"


def test_drawing_does_nothing_whether_or_not_matplotlib_is_loaded(folder):
    script = """
        import sys, numpy as np
        from PIL import Image
        from manual_bp.checker.running.guard import guarded

        def draw():
            global plt
            import matplotlib.pyplot as plt, tkinter, turtle, webbrowser
            from mpl_toolkits.mplot3d import Axes3D
            fig, (left, right) = plt.subplots(1, 2)
            line, = left.plot(np.arange(3))
            plt.rcParams["font.size"] = 10
            plt.savefig("a.png"), plt.show(), turtle.Turtle().forward(1)
            class App(tkinter.Tk): pass
            App().mainloop()
            Image.new("RGB", (2, 2), (255, 51, 0)).save("b.png")
            return plt.imread("b.png")

        with guarded(sys.argv[1]):
            pixels = draw()
        assert not any(name.startswith("matplotlib") for name in sys.modules)
        assert plt.get_fignums() == []  # the real one, now
        with guarded(sys.argv[1]):
            assert np.array_equal(draw(), pixels) and pixels.dtype == np.float32
        assert plt.get_fignums() == []
    """
    command = [sys.executable, "-c", textwrap.dedent(script), str(folder)]
    subprocess.run(command, check=True, env=os.environ | {"MPLBACKEND": "Agg"})
