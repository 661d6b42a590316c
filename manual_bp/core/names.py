"""Columns, and finding them by name."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple
from unicodedata import normalize


class Columns(NamedTuple):
    """The table that a model was trained on.

    `layout` has a letter for each of its columns: x for an input, y for a target, - if ignored.
    """

    inputs: tuple[str, ...] | None = None
    targets: tuple[str, ...] | None = None
    layout: str | None = None

    @property
    def input_names(self) -> tuple[str, ...]:
        return self.inputs or self._numbered("x")

    @property
    def target_names(self) -> tuple[str, ...]:
        return self.targets or self._numbered("y")

    def _numbered(self, role: str) -> tuple[str, ...]:
        return tuple(f"column {j}" for j, own in enumerate(self.layout or "", 1) if own == role)


def column_names(X: Any) -> tuple[str, ...] | None:
    """The names of a data frame's columns, if they are words."""
    names = tuple(getattr(X, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def positions(wanted: Sequence[str], names: Sequence[str], noun: str = "column") -> list[int]:
    """Where each wanted column stands among `names`. Case counts only where it has to."""
    exact: dict[str, list[int]] = defaultdict(list)
    loose: dict[str, list[int]] = defaultdict(list)
    for j, name in enumerate(names):
        exact[name].append(j)
    for name in exact.keys() - set(wanted):
        loose[loosely(name)] += exact[name]
    found: list[int] = []
    for name in wanted:
        matches = exact.get(name) or loose.pop(loosely(name), [])
        if len(matches) > 1:
            raise ValueError(f"{len(matches)} {noun}s are called {name!r}; rename all but one.")
        if not matches:
            raise ValueError(f"There is no {noun} called {name!r} among {listing(names)}.")
        found += matches
    return found


def loosely(name: str) -> str:
    """A name without the differences that retyping brings: case, spacing and Unicode form."""
    return "_".join(normalize("NFKC", name).casefold().split())


def listing(items: Sequence[Any], limit: int = 10, quote: bool = True) -> str:
    """The first few items, for a message."""
    return ", ".join(map(repr if quote else str, items[:limit])) + ", ..." * (len(items) > limit)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
