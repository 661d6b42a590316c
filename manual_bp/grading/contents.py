"""What a file's text suggests. It decides what is judged first, and never a verdict."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from manual_bp.checker import SUFFIXES, read_source

_NAMED = re.compile(
    r"^[ \t]*(def |function\b[^(\n]{0,80}?)"
    r"(\w*(nn_?cost|back_?prop|model_backward|backward_p|and_grad)|backward\b|adapter|loss\(self)",
    re.IGNORECASE | re.MULTILINE,
)
# In any language, δ goes back through a product with a transpose, or weights take a step.
_TRANSPOSE = re.compile(r"\.T\b|transpose|outer|einsum")
_PRODUCT = re.compile(r"dot\(|matmul|outer|einsum|[\w)\]] ?@")
_STEP = re.compile(r"([-+]=|\b(\w+)\S{0,20} *= *[\w.]{0,20}?\2\S{0,20} *[-+]).{0,80}[^*\n]\*[^*]")
_OCTAVE_COST = re.compile(r"^[ \t]*function *\[ *\w+[ ,]+\w+ *\][^(]{0,80}\(([^,)]+,){4}", re.M)
_IMPORT = re.compile(r"^[ \t]*(?:from|import|%run)[ \t]+([^#\n]+)", re.MULTILINE)
_LOOKS_LIKE_PYTHON = re.compile(rb"^(import \w|from [\w.]+ import |(def|class) \w+[(:])", re.M)
_GLANCE = 2**16  # bytes of a .txt file in which to look for code


class Contents(NamedTuple):
    likely: bool  # to hold a backprop
    uses: frozenset[str]  # the names of files that it may import or call

    @classmethod
    def of(cls, file: Path) -> "Contents":
        try:
            source = read_source(file)
        except ValueError:  # it will be judged, so that its row says why
            return cls(True, frozenset())
        if source.language == "octave":
            text = re.sub(r"[%#].*", "", source.text)
            shaped = _OCTAVE_COST.search(text)
            uses = re.findall(r"\b(\w+) *\(", re.sub(r"(?m)^[ \t]*function\b.*", "", text))
        else:
            text = re.sub(r"#.*", "", source.text)
            shaped = (_TRANSPOSE.search(text) and _PRODUCT.search(text)) or _STEP.search(text)
            uses = re.findall(r"\w+", " ".join(_IMPORT.findall(text)))
        return cls(bool(shaped or _NAMED.search(text)), frozenset(uses) - {file.stem})


def is_code(file: Path) -> bool:
    return file.suffix.lower() in SUFFIXES


def disguised_as_text(file: Path) -> str | None:
    """The name that code saved as .txt should have had."""
    if file.suffix.lower() != ".txt":
        return None
    if is_code(Path(file.stem)):
        return file.stem
    with suppress(OSError), file.open("rb") as text:
        if _LOOKS_LIKE_PYTHON.search(text.read(_GLANCE)):
            return file.stem + ".py"
    return None
