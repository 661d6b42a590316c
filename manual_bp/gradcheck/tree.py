"""Arrays in nested lists, tuples and dicts, taken apart into blocks and put together again."""

import sys
from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from itertools import repeat
from numbers import Number
from typing import Any

import numpy as np

from manual_bp.core.arrays import real_array, require_finite
from manual_bp.primitives import Array


@dataclass(frozen=True, eq=False)
class Leaf:
    """One array of x, and its place among all the entries."""

    name: str
    original: Any
    shape: tuple[int, ...]
    span: slice

    def like(self, flat: Array, widen: bool) -> Any:
        """This leaf's part of `flat`, of the user's type. `widen` asks for float64."""
        array, original = flat[self.span].reshape(self.shape), self.original
        keep = not widen and is_narrow(original)
        if _is_instance(original, "torch", "Tensor"):
            tensor = sys.modules["torch"].from_numpy(array)
            tensor = tensor.to(original.device, original.dtype if keep else None)
            return tensor.requires_grad_(original.requires_grad)
        if keep:
            array = array.astype(original.dtype)
        if _is_instance(original, "jax", "Array"):
            return sys.modules["jax"].numpy.asarray(array)
        if hasattr(original, "axes"):  # pandas
            return type(original)(array, *original.axes)
        if isinstance(original, np.matrix):
            return array.view(np.matrix)
        return array[()] if isinstance(original, Number) else array


class Tree:
    """The structure of x. `flat` holds all its entries, leaf after leaf, in float64."""

    def __init__(self, x: Any) -> None:
        self.skeleton = _rebuild(x, repeat(...))  # x, with each array left out
        self.leaves: list[Leaf] = []
        arrays, end = [], 0
        for name, original in _walk(self.skeleton, x, "x"):
            array = to_array(original, name)
            require_finite(array, name)
            self.leaves.append(Leaf(name, original, array.shape, slice(end, end + array.size)))
            arrays.append(array.ravel())
            end += array.size
        if end == 0:
            raise ValueError("x holds no numbers, so there is no gradient to check.")
        self.flat = np.concatenate(arrays)

    def build(self, flat: Array, widen: bool) -> Any:
        """A new x, which takes over the memory of `flat`."""
        return _rebuild(self.skeleton, (leaf.like(flat, widen) for leaf in self.leaves))

    def read(self, gradient: Any) -> tuple[Array, set[str]]:
        """A gradient's entries, and the leaves whose shape had to be transposed to match."""
        if gradient is None:
            raise ValueError("grad returned None; it must return the gradient.")
        flat, transposed = np.zeros_like(self.flat), set()
        for leaf, (_, part) in zip(self.leaves, _walk(self.skeleton, gradient, "x"), strict=True):
            if part is None:  # PyTorch's word for a parameter that f does not use
                continue
            if _has_same_labels(part, leaf.original):
                part = part.reindex_like(leaf.original)
            array = to_array(part, f"The gradient for {leaf.name}")
            if array.squeeze().shape != tuple(n for n in leaf.shape if n != 1):
                if array.T.shape != leaf.shape:
                    raise ValueError(
                        f"{leaf.name} has shape {leaf.shape}, but its gradient has shape "
                        f"{array.shape}; grad must return one number for each entry of x."
                    )
                array = array.T
                transposed.add(leaf.name)
            flat[leaf.span] = array.ravel()
        return flat, transposed

    def has_halves(self, gradient: Any) -> bool:
        """Whether any of a gradient's arrays holds 16-bit floats."""
        parts = (part for _, part in _walk(self.skeleton, gradient, "x"))
        return any(is_narrow(part) and part.dtype.itemsize == 2 for part in parts)


def to_array(value: Any, name: str) -> Array:
    """A number, a list of numbers, or any library's array, in float64."""
    if _is_instance(value, "torch", "Tensor") and not value.is_complex():
        value = value.detach().cpu().to_dense().double().numpy()
    elif isinstance(value, list | tuple) and any(_is_instance(v, "torch", "Tensor") for v in value):
        value = [to_array(item, name) for item in value]
    elif is_narrow(value):
        value = np.asarray(value, dtype=np.float64)
    return real_array(value, name).astype(np.float64, copy=False)


def is_narrow(value: Any) -> bool:
    """Whether this is an array of floats shorter than float64."""
    dtype = getattr(value, "dtype", None)
    return getattr(dtype, "itemsize", 8) < 8 and "float" in str(dtype)


def _is_instance(value: Any, library: str, name: str) -> bool:
    return library in sys.modules and isinstance(value, getattr(sys.modules[library], name))


def _has_same_labels(a: Any, b: Any) -> bool:
    """Whether these are pandas objects whose labels differ only in their order."""
    if not (hasattr(a, "axes") and hasattr(b, "axes")) or a.shape != b.shape:
        return False
    return all(p.is_unique and set(p) == set(q) for p, q in zip(a.axes, b.axes, strict=True))


def _is_branch(node: Any) -> bool:
    """A list of plain numbers, or of equally long such lists, is an array and not a branch."""
    if isinstance(node, Mapping) or hasattr(node, "_fields"):
        return True
    return isinstance(node, list | tuple) and _list_shape(node) is None


def _list_shape(node: Any) -> tuple[int, ...] | None:
    if not isinstance(node, list | tuple) or hasattr(node, "_fields"):
        return () if isinstance(node, Number) else None
    shapes = set(map(_list_shape, node))
    inner = shapes.pop() if len(shapes) == 1 else None
    return None if inner is None else (len(node), *inner)


def _walk(node: Any, twin: Any, name: str) -> Iterator[tuple[str, Any]]:
    """The name of each leaf of a skeleton, and what stands in its place in `twin`."""
    if node is None:
        return
    if node is ...:
        yield name, twin
    elif isinstance(node, Mapping):
        for key, child in node.items():
            spellings = [k for k in (key, f"d{key}") if isinstance(twin, Mapping) and k in twin]
            if not spellings:
                raise ValueError(f"{name} has the key {key!r}, but its gradient is {_brief(twin)}.")
            yield from _walk(child, twin[spellings[0]], f"{name}[{key!r}]")
    else:
        listed = isinstance(twin, list | tuple) or getattr(twin, "ndim", 0) > 0
        if not listed or len(twin) != len(node):
            raise ValueError(f"{name} is {_brief(node)}, but its gradient is {_brief(twin)}.")
        labels = [f".{field}" for field in getattr(node, "_fields", ())]
        for i, (child, other) in enumerate(zip(node, twin, strict=True)):
            yield from _walk(child, other, name + (labels[i] if labels else f"[{i}]"))


def _rebuild(node: Any, leaves: Iterator[Any]) -> Any:
    if node is None:
        return None
    if not _is_branch(node):
        return next(leaves)
    if isinstance(node, Mapping):
        rebuilt = copy(node) if isinstance(node, dict) else {}
        rebuilt.update({key: _rebuild(child, leaves) for key, child in node.items()})
        return rebuilt
    children = [_rebuild(child, leaves) for child in node]
    return type(node)(*children) if hasattr(node, "_fields") else type(node)(children)


def _brief(node: Any) -> str:
    if isinstance(node, Mapping):
        return f"a dict with the keys {list(node)}"
    if isinstance(node, list | tuple):
        return f"a {type(node).__name__} of length {len(node)}"
    return f"an array of shape {tuple(node.shape)}" if hasattr(node, "shape") else repr(node)
