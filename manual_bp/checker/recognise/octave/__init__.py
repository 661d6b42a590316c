"""Octave and MATLAB files: syntax.py reads them, session.py runs them, style.py calls them."""

from pathlib import Path
from typing import Any


def octave_file(path: Path, folder: Path, options: Any) -> Any:
    """A context manager for the file as a Submission, working in the scratch `folder`."""
    from manual_bp.checker.recognise.octave.session import opened

    return opened(path, folder, options)
