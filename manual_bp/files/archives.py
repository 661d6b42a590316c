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

import numpy as np

from manual_bp.files.reading import require_memory
from manual_bp.primitives import Array

_MAT_MATRIX, _MAT_COMPRESSED, _MAT_TYPES = 14, 15, set(range(1, 19)) - {8, 10, 11}
_SAVE_AS_V7 = "Save it again with: save -v7 FILE.mat"
_OCTAVE_MATRIX = re.compile(
    r"^# name: (\w+)\n# type: (?:bool )?matrix\n# rows: (\d+)\n# columns: (\d+)\n([^#]*)", re.M
)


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


def _npz(content: bytes) -> dict[str, Array]:
    with _unless_damaged(".npz"):
        members = zipfile.ZipFile(io.BytesIO(content)).infolist()
    if not all(member.filename.endswith(".npy") for member in members):
        raise ValueError("This is a workbook or a zip file, not a .npz. Save the table as CSV.")
    require_memory(2 * sum(member.file_size for member in members), "Unpacking it")
    with _unless_damaged(".npz"):
        return dict(np.load(io.BytesIO(content), allow_pickle=False))


def _mat(content: bytes) -> dict[str, Array]:
    from scipy.io import loadmat, whosmat

    with _unless_damaged(".mat"):
        shapes = [shape for _, shape, _ in whosmat(io.BytesIO(content))]
    require_memory(16 * sum(map(math.prod, shapes)), "Unpacking it")
    with _unless_damaged(".mat"):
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
    with _unless_damaged("Octave"):
        arrays = {
            name: np.array(cells.replace("NA", "NaN").split(), float).reshape(int(m), int(n))
            for name, m, n, cells in _OCTAVE_MATRIX.findall(text)
        }
    if re.search("^# type: .*(string|cell|matrix\n# ndims|sparse|range|diagonal)", text, re.M):
        raise ValueError(f"Only plain matrices are read from Octave's text format. {_SAVE_AS_V7}")
    return arrays


@contextmanager
def _unless_damaged(kind: str) -> Iterator[None]:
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
