import io
import struct
import subprocess
import zipfile
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import scipy.io
import scipy.sparse

from manual_bp.files import read_data

X = np.array([[1.5, 2], [3, 4], [5, 6]])


def mat(**arrays):
    buffer = io.BytesIO()
    scipy.io.savemat(buffer, arrays)
    return buffer.getvalue()


def npz(**arrays):
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)
    return buffer.getvalue()


def zipped():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("data.csv", "1,2")
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "y"),
    [
        (mat(X=X, y=[[1.0], [10.0], [1.0]]), [1, 10, 1]),
        (mat(X=scipy.sparse.csc_array(X), Y=[1, 2, 1]), [1, 2, 1]),
        (mat(X=X, y=np.array(["a", "bc", "a"], object)), ["a", "bc", "a"]),
        (mat(X=X, y=["a", "bc", "a"], notes={}), ["a", "bc", "a"]),
        (npz(X=X, y=[b"a", b"bc", b"a"]), ["a", "bc", "a"]),
        (npz(x=X[:, None, :], Y=np.eye(3)), np.eye(3).tolist()),
    ],
    ids=range(6),
)
def test_arrays(read, content, y):
    data = read(content)
    assert (data.X.tolist(), repr(data.y.tolist())) == (X.tolist(), repr(y))


def test_another_array_as_labels(read):
    assert read(npz(X=X, kind=[7, 8, 9]), label="kind").y.tolist() == [7, 8, 9]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (npz(X=X), "no array called y or Y; it holds 'X'"),
        (npz(X=X.T, y=[1, 2, 1]), "transposed"),
        (npz(X=X * np.nan, y=[1, 2, 1]), r"X\[0, 0\] is nan"),
        (npz(X=X, y=np.array([1, "a", 1], object)), "pickled objects"),
        (npz(X=X, y=[1, 2, 1])[:-30], "damaged"),
        (mat(X=X, y=[1, 2, 1])[:-9], "damaged"),
        (mat(X=X).replace(struct.pack("II", 9, 48), struct.pack("II", 8, 48)), "unknown type"),
        (b"MATLAB 7.3 MAT-file", "save -v7"),
        (b"\x93NUMPY", "numpy.savez"),
        (zipped(), "Unpack it first"),
    ],
    ids=range(10),
)
def test_a_fault_is_named(read, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(content)


@pytest.mark.parametrize(
    "content",
    [
        lambda: npz(X=np.zeros((3000, 1000))),
        lambda: mat(X=scipy.sparse.csc_array((100_000, 1000))),
        lambda: b"1,2\n" * 200_000,
    ],
)
def test_a_file_too_large_for_memory_is_refused(read, monkeypatch, content):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=2**24))
    with pytest.raises(ValueError, match=r"needs about .* of memory"):
        read(content())


def test_what_octave_saves(program, tmp_path):
    script = "X = [1.5 2; 3 4; 5 6]; y = [1; 10; 1]; save a.mat X y; save -v7 b.mat X y;"
    subprocess.run([program("octave-cli"), "--eval", script], cwd=tmp_path, check=True)
    for name in "a.mat", "b.mat":
        data = read_data(tmp_path / name)
        assert (data.X.tolist(), data.y.tolist()) == (X.tolist(), [1, 10, 1])


OCTAVE_TEXT = """\
# Created by Octave 7.3.0
# name: X
# type: float matrix
# rows: 2
# columns: 2
 1.5 2
 3 4


# name: s
# type: scalar struct
# ndims: 2
 1 1
# length: 2
# name: c
# type: cell
# rows: 1
# columns: 1
# name: <cell-element>
# type: scalar
9


# name: X
# type: scalar
7


# name: y
# type: int32 matrix
# ndims: 2
 2 1
  5
  6
"""


def test_a_structs_fields_are_not_variables(read):
    data = read(OCTAVE_TEXT)
    assert (data.X.tolist(), data.y.tolist()) == ([[1.5, 2], [3, 4]], [5, 6])
