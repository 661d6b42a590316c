"""From a table's bytes to lines of text, and from lines to cells."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any
from unicodedata import normalize

import numpy as np

from manual_bp.primitives import Array

_UNICODE = ["ascii", "utf_8", "utf_16", "utf_32"]
_WESTERN = "cp1252"
# What Excel writes elsewhere. A few words cannot tell these apart, so the user is shown each.
_CODE_PAGES = ["gbk", "cp1251", "shift_jis", "cp949", "big5", "cp1250", "cp1254", _WESTERN]
# Western words have their accents among plain letters. Other scripts, read as Western, do not.
_GARBLED = re.compile(
    r"""(?<![a-zA-Z]) [À-ÿ][^\0-\x7f] | [^\0-\x7f]{3} | [À-ÿ][¡-¿] | [¢-¯±-¾][À-ÿ]  # CJK, Cyrillic
    | [a-zA-Z][£¥³¹¿¾¼][a-z] | [ýþðÝÞÐ]  # Polish, Czech, Turkish""",
    re.VERBOSE,
)


def decode(content: bytes, asked: str | None, learned: str | None) -> tuple[str, str | None]:
    """The text, and its encoding unless that is Unicode."""
    if asked:
        try:
            return content.decode(asked).removeprefix("\ufeff"), asked
        except (LookupError, UnicodeError) as error:
            raise ValueError(f"It cannot be read with --encoding {asked}: {error}.") from None
    if content.isascii() and b"\0" not in content:  # most files, which need no search
        return content.decode(), None
    from charset_normalizer import from_bytes

    matches = from_bytes(content, threshold=np.inf, cp_isolation=_UNICODE)
    match = min(matches, key=lambda match: _UNICODE.index(match.encoding), default=None)
    encoding = None if match else learned or _WESTERN
    text = content.decode(encoding, "replace") if encoding else str(match)
    if "\0" in text:
        raise ValueError(
            "It has NUL bytes, so it is not a table in text; nor is it a workbook, .mat or .npz. "
            "If it is UTF-16 with no byte-order mark, use --encoding utf-16-le."
        )
    if (encoding and "\ufffd" in text) or (encoding == _WESTERN and _GARBLED.search(text)):
        raise ValueError(_which_encoding(content))
    return text, encoding


def _which_encoding(content: bytes) -> str:
    words = (word[0] for word in re.finditer(rb"[^\0-@]+", content) if not word[0].isascii())
    sample, readings = b" ".join(dict.fromkeys(islice(words, 3))), []
    for encoding in _CODE_PAGES:
        with suppress(UnicodeError):
            content.decode(encoding)
            readings.append(f"{encoding} gives {sample.decode(encoding, 'replace')[:30]!r}")
    return f"It is not UTF-8. Name its encoding with --encoding: {'; '.join(readings)}."


def as_lines(text: str) -> list[str]:
    text = text.removesuffix("\x1a")  # as DOS ends a file
    return io.StringIO(normalize("NFC", text), newline=None).readlines()


def split(lines: Iterable[str], separator: str, dtype: Any = object, **options: Any) -> Array:
    """Rows of cells. A space as the separator stands for any run of spaces and tabs."""
    delimiter = separator.strip(" ") or None
    return np.loadtxt(
        lines, dtype, comments=None, delimiter=delimiter, quotechar='"', ndmin=2, **options
    )


def cells_of(lines: str | Iterator[str], separator: str) -> list[str]:
    """The cells of one row, trimmed. It takes no more of the lines than that row."""
    source = [lines] if isinstance(lines, str) else lines
    return [cell.strip() for cell in split(source, separator, max_rows=1)[0]]
