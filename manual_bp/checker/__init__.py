"""Judging anyone's backprop by its numbers, and naming the mistake.

loading/ reads the functions out of a file, styles/ knows how each course calls them, running/
hosts them, and judging/ compares and explains. exchange.py is all that the two sides share.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from manual_bp.checker.checking import check

__all__ = ["check"]


def __getattr__(name: str) -> Any:
    """A submission's process imports this package too, and must not get the judge with it."""
    if name != "check":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from manual_bp.checker.checking import check

    return check
