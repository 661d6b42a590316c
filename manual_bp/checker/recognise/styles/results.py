"""Finding the costs and gradients in whatever a function returns."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from manual_bp.checker.recognise.exchange import Answer, Problem
from manual_bp.checker.recognise.styles.base import numbers
from manual_bp.primitives import Array


def read(result: Any, problem: Problem, order: Any, answer: Answer) -> None:
    """Every number is a possible cost, and all that has the right size a possible gradient."""
    leaves = list(_leaves(result, "result"))
    shapes = [theta.shape for theta in problem.thetas]
    counts = [theta.size for theta in problem.thetas]
    ends = np.cumsum([0, *counts])
    taken = 0
    for i, (path, array) in enumerate(leaves):
        run = leaves[i : i + len(shapes)]
        if array.size == 1:
            answer.costs[path] = array.item()
            continue
        if array.size == ends[-1] and (array.size in array.shape or len(shapes) > 1):
            pieces = np.split(array.ravel(), ends[1:-1])
            written = [f"np.ravel({path})[{a}:{b}]" for a, b in pairwise(ends)]
        elif i >= taken and [part.size for _, part in run] == counts:
            pieces, written = [part for _, part in run], [name for name, _ in run]
            taken = i + len(run)
        else:
            continue
        answer.gradients[path], answer.layers[path] = [], []
        for piece, text, shape in zip(pieces, written, shapes, strict=True):
            if piece.shape != shape:
                piece = piece.ravel().reshape(shape, order=order)
                text = text if text.startswith("np.") else f"np.ravel({text})"
                text += f".reshape({shape[0]}, {shape[1]}" + (
                    ', order="F")' if order == "F" else ")"
                )
            answer.gradients[path].append(piece)
            answer.layers[path].append(text)
    if not answer.gradients and (odd := [a.shape for _, a in leaves if a.size > 1]):
        answer.misfit = (
            f"it returns arrays of shape {', '.join(map(str, odd[:4]))}, but the gradient of this "
            f"network has {ends[-1]} entries, in matrices {', '.join(map(str, shapes))}"
        )


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Array]]:
    if isinstance(value, dict):
        for key in sorted(value, key=str):
            yield from _leaves(value[key], f"{path}[{key!r}]")
    elif _holds_arrays(value):
        for i, item in enumerate(value):
            yield from _leaves(item, f"{path}[{i}]")
    elif (array := numbers(value)) is not None:
        yield path, array


def _holds_arrays(value: Any) -> bool:
    if isinstance(value, list) or getattr(value, "dtype", None) == np.dtype(object):
        array = numbers(value)
        return np.iterable(value) and (array is None or array.size not in array.shape)
    return isinstance(value, tuple)
