"""From a table's columns to the network's inputs: one for a number, one for each category."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from manual_bp.core.arrays import working_dtype
from manual_bp.core.frames import Frame, Kind
from manual_bp.core.names import counted, listing, loosely
from manual_bp.primitives import Array

MOST_CATEGORIES = 100  # in a column; each costs an input
_DATE = re.compile(r"(\d{4}-\d\d?-\d\d?|\d\d?[./-]\d\d?[./-]\d\d(\d\d)?)([ T].*)?|")


class Encoding(NamedTuple):
    """An empty cell among numbers, and an unknown category, count as the training average."""

    kinds: tuple[Kind, ...]  # for each column
    means: Array  # for each of the network's inputs

    @property
    def spans(self) -> list[slice]:
        """The network's inputs that each column gives."""
        ends = np.cumsum([1 if isinstance(kind, str) else len(kind) for kind in self.kinds])
        return list(map(slice, [0, *ends[:-1].tolist()], ends.tolist()))

    @property
    def indicators(self) -> Array:
        """Which of the network's inputs stand for a category."""
        widths = [span.stop - span.start for span in self.spans]
        return np.repeat([isinstance(kind, tuple) for kind in self.kinds], widths)

    @property
    def has_categories(self) -> bool:
        return tuple in map(type, self.kinds)

    def input_names(self, columns: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(
            name
            for column, kind in zip(columns, self.kinds, strict=True)
            for name in ([column] if isinstance(kind, str) else [f"{column}={c}" for c in kind])
        )

    def apply(self, frame: Frame) -> Array:
        X = self._with_holes(frame)
        if X.dtype.kind == "f" and (holes := np.isnan(X)).any():
            return np.where(holes, self.means.astype(X.dtype), X)
        return X

    def notes(self, frame: Frame) -> Iterator[str]:
        """Sentences on the cells for which the average will stand in."""
        names, empty = frame.columns.input_names, np.isnan(frame.values).sum(axis=0)
        if filled := [f"{names[j]!r} ({empty[j]:,})" for j in np.flatnonzero(empty)]:
            yield f"Empty cells count as the training average in {listing(filled, quote=False)}."
        yield from self.unlearned(frame)

    def unlearned(self, frame: Frame) -> Iterator[str]:
        """A sentence for each column that has categories too rare or too new to be known."""
        names = frame.columns.input_names
        for j, (known, found) in enumerate(zip(self.kinds, frame.kinds, strict=True)):
            if isinstance(known, tuple) and isinstance(found, tuple):
                codes = frame.values[:, j].astype(int)
                if len(new := codes[_places(found, known)[codes] < 0]):
                    words = listing([found[k] for k in np.unique(new)], 3)
                    yield (
                        f"{names[j]!r} counts as its training average in "
                        f"{counted(len(new), 'row')} whose category was not learned: {words}."
                    )

    def _with_holes(self, frame: Frame) -> Array:
        if not self.has_categories:
            return frame.values
        X = np.empty((len(frame), len(self.means)), working_dtype(frame.values.dtype))
        for j, (known, span) in enumerate(zip(self.kinds, self.spans, strict=True)):
            if isinstance(known, str):
                X[:, span.start] = frame.values[:, j]
            else:
                places = _places(frame.kinds[j], known)[frame.values[:, j].astype(int)]
                X[:, span] = places[:, None] == np.arange(len(known))
                X[places < 0, span] = np.nan
        return X


def learn_encoding(frame: Frame, rows: Array | slice) -> tuple[Frame, Encoding]:
    """The frame's usable columns and their encoding, both judged on these rows alone."""
    seen, kinds, reasons = frame.values[rows], [], {}
    totals = seen.sum(axis=0, dtype=float) / len(seen)
    means: list[float] = []
    for j, kind in enumerate(frame.kinds):
        if isinstance(kind, str):
            filled = totals[j : j + 1] if totals[j] == totals[j] else seen[~np.isnan(seen[:, j]), j]
            if not len(filled):
                reasons[j] = "empty"
                continue
            means.append(filled.mean())
        else:
            counts = np.bincount(seen[:, j].astype(int), minlength=len(kind))
            common = [
                k for k in np.argsort(-counts, kind="stable")[:MOST_CATEGORIES] if counts[k] > 1
            ]
            if reason := _why_unusable(kind, counts, common):
                reasons[j] = reason
                continue
            common.sort(key=kind.__getitem__)
            means += (counts[common] / counts[common].sum()).tolist()
            kind = tuple(kind[k] for k in common)
        kinds.append(kind)
    frame = frame.without(reasons)
    if not kinds:
        raise ValueError(f"No column can be an input: {with_reasons(frame.left_out)}.")
    return frame, Encoding(tuple(kinds), np.array(means, float))


def with_reasons(left_out: Mapping[str, str]) -> str:
    return listing([f"{name!r} ({why})" for name, why in left_out.items()], 20, quote=False)


def _why_unusable(words: tuple[str, ...], counts: Array, common: list[int]) -> str | None:
    """A category has to come again to be learned, and names and remarks do not."""
    filled = np.where(np.array(list(map(bool, words))), counts, 0)
    if not filled.any():
        return "empty"
    if all(map(_DATE.fullmatch, words)):
        return "dates"
    if (
        np.count_nonzero(filled) > max(3, filled.sum() / 2)
        or 2 * filled[common].sum() < filled.sum()
    ):
        return "free text"
    return None


def _places(found: Kind, known: tuple[str, ...]) -> Array:
    """Each word's place among the categories, or −1. Case and a full stop count if they must."""

    def plain(word: str) -> str:
        return loosely(word).removesuffix(".")

    exact = {word: k for k, word in enumerate(known)}
    loose: dict[str, int] = {}
    for word, k in exact.items():
        loose[plain(word)] = -1 if plain(word) in loose else k
    return np.array([exact[w] if w in exact else loose.get(plain(w), -1) for w in found])
