"""Finding the costs and gradients in whatever a function returns, and looking at its update."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from manual_bp.checker.recognise.exchange import Answer, Problem
from manual_bp.primitives import Array


class Misfit(Exception):
    """The code ran, but what it returned does not fit the network."""


def numbers(value: Any) -> Array | None:
    """A float64 copy of a number or an array of any library; None for anything else."""
    if value is None or isinstance(value, str | bytes | dict | tuple):
        return None
    try:
        array = np.asarray(value.detach() if hasattr(value, "detach") else value)
        if array.dtype.kind == "c":
            array = np.where(array.imag, np.nan, array.real)
        return array.astype(np.float64)
    except (TypeError, ValueError):
        return None


def read(result: Any, problem: Problem, order: Any, answer: Answer) -> None:
    """Every number is a possible cost, and all that has the right size a possible gradient."""
    leaves = list(_leaves(result, "result"))
    shapes = [(len(theta), theta.shape[1] - (not problem.biases)) for theta in problem.thetas]
    counts = [rows * columns for rows, columns in shapes]
    ends, taken = np.cumsum([0, *counts]), 0
    for i, (path, array) in enumerate(leaves):
        run = leaves[i : i + len(shapes)]
        if array.size == ends[-1]:
            run = [(f"np.ravel({path})[{a}:{b}]", array.ravel()[a:b]) for a, b in pairwise(ends)]
        elif i >= taken and [part.size for _, part in run] == counts:
            taken = i + len(run)
        else:
            answer.costs |= {path: array.item()} if array.size == 1 else {}
            continue
        answer.gradients[path], answer.layers[path] = [], []
        for (text, part), shape in zip(run, shapes, strict=True):
            if part.shape != shape:
                part = part.ravel().reshape(shape, order=order)
                text = text if text.startswith("np.") else f"np.ravel({text})"
                text += f".reshape{shape}".replace(")", ', order="F")' if order == "F" else ")")
            if not problem.biases:
                part, text = np.insert(part, 0, 0, axis=1), f"np.insert({text}, 0, 0, axis=1)"
            answer.gradients[path].append(part)
            answer.layers[path].append(text)
    if not answer.gradients and (odd := [a.shape for _, a in leaves if a.size > 1]):
        raise Misfit(
            f"it returns arrays of shape {', '.join(map(str, odd[:4]))}, but the gradient of this "
            f"network has {ends[-1]} entries, in matrices {', '.join(map(str, shapes))}"
        )


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Array]]:
    array = numbers(value)
    is_list = isinstance(value, list) or getattr(value, "dtype", None) == np.dtype(object)
    if isinstance(value, dict):
        for key in sorted(
            value, key=lambda key: (len(str(key)) * str(key)[-1:].isdigit(), str(key))
        ):
            yield from _leaves(value[key], f"{path}[{key!r}]")
    elif isinstance(value, tuple) or (is_list and (array is None or array.ndim > 1 < array.size)):
        for i, item in enumerate(value):
            yield from _leaves(item, f"{path}[{i}]")
    elif array is not None:
        yield path, array


def joined(bias: Any, weights: Any, problem: Problem, l: int, transposed: bool = False) -> Array:
    """∂J/∂Θ^(l) from its two parts. Weights are out × in, or in × out if `transposed`."""
    b, W, own = numbers(bias if problem.biases else 0), numbers(weights), problem.thetas[l - 1]
    shape = own[:, 1:].T.shape if transposed else own[:, 1:].shape
    if W is None or b is None or W.size != own[:, 1:].size or b.size not in (1, len(own)):
        found = " and ".join("none" if x is None else str(x.shape) for x in (W, b))
        raise Misfit(f"layer {l} has {shape} weights and {len(own)} biases, and gradients {found}")
    W = W.reshape(shape)
    return np.column_stack((np.broadcast_to(b.ravel(), len(own)), W.T if transposed else W))


def named_parameters(problem: Problem, transposed: bool, letter: str = "W") -> dict[str, Array]:
    """W1, b1, W2, ...: W is out × in and b a column, or W is in × out and b is flat."""
    named = {}
    for l, theta in enumerate(problem.thetas, start=1):
        named[f"{letter}{l}"] = (theta[:, 1:].T if transposed else theta[:, 1:]).copy()
        if problem.biases:
            named[f"b{l}"] = (theta[:, 0] if transposed else theta[:, :1]).copy()
    return named


def read_named(grads: Any, problem: Problem, transposed: bool, answer: Answer) -> dict[str, str]:
    """Read `grads`, a dict of dW1, db1, ... or W1, b1, ...; return its keys, under w1, b1, ..."""
    if grads is not None and not isinstance(grads, dict):
        raise Misfit(f"the gradient is a {type(grads).__name__}, not a dict of dW1, db1, ...")
    grads = grads or {}
    keys = {str(k).lower().removeprefix("d"): k for k, v in grads.items() if v is not None}
    if any(re.fullmatch(r"[wb]\d+", key) for key in keys):
        layers, written = [], []
        for l, theta in enumerate(problem.thetas, start=1):
            b, W = keys.get(f"b{l}"), keys.get(f"w{l}")
            layers.append(joined(grads.get(b), grads.get(W), problem, l, transposed))
            bias = f"np.resize(grads[{b!r}], {len(theta)})" if b else f"np.zeros({len(theta)})"
            weights, own = f"grads[{W!r}]", theta[:, 1:].T if transposed else theta[:, 1:]
            if np.shape(grads[W]) != own.shape:
                weights = f"np.reshape({weights}, {own.shape})"
            written.append(f"np.c_[{bias}, {weights}{'.T' if transposed else ''}]")
        answer.gradients["grads"], answer.layers["grads"] = layers, written
    return keys


def flaw_of_update(before: Any, after: Any, grad: Any) -> str:
    """The mistake that one parameter's update shows, if it shows one."""
    if np.size(after) > np.size(before):
        return "gradient-broadcasts"
    step, slope = np.ravel(after) - np.ravel(before), np.ravel(grad)
    if step.size != slope.size or np.abs(slope).max() < 1e-9:  # too little to move it
        return ""
    if not step.any():
        return "never-updated"
    return "update-climbs" * bool(step @ slope > 0.99 * np.sqrt((step @ step) * (slope @ slope)))
