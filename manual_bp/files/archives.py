"""Files of named arrays: NumPy's .npz, MATLAB's .mat and Octave's text. Nothing is unpickled."""

import io
import math
import re
import struct
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

import numpy as np

from manual_bp.files.reading import require_memory
from manual_bp.primitives import Array

_MAT_MATRIX, _MAT_COMPRESSED, _MAT_TYPES = 14, 15, set(range(1, 19)) - {8, 10, 11}
_SAVE_AS_V7 = "Save it again with: save -v7 FILE.mat"
_OCTAVE_VARIABLE = re.compile(
    r"^# name: (.+)\n# type: (?:global )?(.+)\n((?:(?!# name: ).*\n?)*)", re.M
)
_OCTAVE_NUMBERS = re.compile(r"(bool|(float |u?int\d+ )?(matrix|scalar)|bool matrix)")


def read_archive(content: bytes) -> dict[str, Array] | None:
    """The arrays by name, or None for another kind of file. The content decides, not the suffix."""
    if content.startswith(b"PK\x03\x04"):
        return _npz(content)
    if content.startswith((b"MATLAB 7.3", b"Octave-1-", b"\x89HDF")):
        raise ValueError(f"This is an HDF5 or Octave binary file. {_SAVE_AS_V7}")
    if content.startswith(b"MATLAB 5"):
        return _mat(content)
    if content.startswith(b"# Created by Octave"):
        return _octave_text(content)
    if content.startswith(b"\x93NUMPY"):
        raise ValueError("A .npy file holds one unnamed array; use numpy.savez to name each.")
    return None


def zip_members(content: bytes) -> list[zipfile.ZipInfo]:
    with unless_damaged(".npz or .xlsx"):
        return zipfile.ZipFile(io.BytesIO(content)).infolist()


def _npz(content: bytes) -> dict[str, Array]:
    members = zip_members(content)
    if not all(member.filename.endswith(".npy") for member in members):
        raise ValueError("This is a zip file, but not a .npz. Unpack it first.")
    require_memory(2 * sum(member.file_size for member in members), "Unpacking it")
    with unless_damaged(".npz"):
        return dict(np.load(io.BytesIO(content), allow_pickle=False))


def _mat(content: bytes) -> dict[str, Array]:
    from scipy.io import loadmat, whosmat

    with unless_damaged(".mat"):
        shapes = [shape for _, shape, _ in whosmat(io.BytesIO(content))]
    require_memory(16 * sum(map(math.prod, shapes)), "Unpacking it")
    with unless_damaged(".mat"):
        _check_tags(memoryview(content)[128:], "<" if content[126:128] == b"IM" else ">")
        found = loadmat(io.BytesIO(content), spmatrix=False)
        return {name: _plain(value) for name, value in found.items() if name[:2] != "__"}


def _check_tags(data: memoryview, order: str) -> None:
    """SciPy trusts the type on each element of a .mat file, and a wrong one crashes the process."""
    while data:
        kind, size = struct.unpack_from(order + "II", data)
        if kind >> 16:  # a small element, packed into its tag
            kind, size = kind & 0xFFFF, 0
        if kind not in _MAT_TYPES or 8 + size > len(data):
            raise ValueError("an element has an unknown type or runs past the end")
        body = data[8 : 8 + size]
        if kind == _MAT_COMPRESSED:  # its checksum would only be seen after the crash
            stream = zlib.decompressobj()
            for start in range(0, size, 2**16):
                stream.decompress(body[start : start + 2**16])
        elif kind == _MAT_MATRIX:
            _check_tags(body, order)
        data = data[8 + size + (0 if kind == _MAT_COMPRESSED else -size % 8) :]


def _plain(value: Array) -> Array:
    """Sparse matrices as dense ones, and both of MATLAB's lists of strings as arrays of text."""
    if hasattr(value, "toarray"):
        return value.toarray()
    if value.dtype.kind == "U":
        return np.strings.rstrip(value)
    if value.dtype == object and all(np.asarray(cell).dtype.kind == "U" for cell in value.flat):
        return np.array(["".join(cell.flat) for cell in value.flat])
    return value


def _octave_text(content: bytes) -> dict[str, Array]:
    """What Octave's `save` writes unless told otherwise, whatever the file is called."""
    text = content.decode(errors="replace").replace("\r", "")
    variables = iter(_OCTAVE_VARIABLE.findall(text))
    arrays = {}
    for name, kind, body in variables:
        if _OCTAVE_NUMBERS.fullmatch(kind):
            with unless_damaged("Octave"):
                arrays[name] = _octave_matrix(body, np.float32 if "float" in kind else np.float64)
        elif kind.endswith("struct"):
            _skip_members(kind, body, variables)
        else:
            raise ValueError(f"{name} is a {kind}, and not read from Octave's text. {_SAVE_AS_V7}")
    return arrays


def _octave_matrix(body: str, dtype: type) -> Array:
    """A matrix is written by rows, but an array that gives its `ndims` by columns."""
    sizes = dict(re.findall(r"^# (\w+): (\d+)", body, re.M))
    cells = re.sub("#.*", "", body).replace("NA", "NaN").split()
    if rank := int(sizes.get("ndims", 0)):
        return np.array(cells[rank:], dtype).reshape([*map(int, cells[:rank])], order="F")
    return np.array(cells, dtype).reshape(int(sizes.get("rows", 1)), int(sizes.get("columns", 1)))


def _skip_members(kind: str, body: str, variables: Iterator[tuple[str, str, str]]) -> None:
    """A struct's fields and a cell's entries follow it, written just as variables are."""
    count = 0
    if kind.endswith("struct") and (length := re.search(r"^# length: (\d+)", body, re.M)):
        count = int(length[1])
    elif kind == "cell":
        count = math.prod(map(int, re.findall(r"\d+", re.sub("# ndims.*", "", body))))
    for _, inner, text in islice(variables, count):
        _skip_members(inner, text, variables)


@contextmanager
def unless_damaged(kind: str) -> Iterator[None]:
    """The parsers raise errors of a dozen types, and warn of variables that they cannot read."""
    try:
        with warnings.catch_warnings(action="error"):
            yield
    except Exception as error:
        if "allow_pickle" in str(error):
            raise ValueError(
                "It holds pickled objects, which could run code and are never read. Save plain "
                "arrays, such as X.astype(float) and y.astype(str)."
            ) from None
        raise ValueError(f"This {kind} file is damaged or cut short ({error}).") from None
