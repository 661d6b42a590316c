"""Octave and MATLAB files: syntax.py reads them, session.py runs them, style.py calls them."""

from manual_bp.checker.recognise.octave.session import octave_file

__all__ = ["octave_file"]
