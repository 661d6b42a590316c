"""Arrays in nested lists, tuples and dicts, taken apart by name and put together again."""

from collections.abc import Iterator, Mapping
from copy import copy
from numbers import Number
from typing import Any


def leaves(tree: Any, name: str) -> Iterator[tuple[str, Any]]:
    """Whatever is neither None nor a branch, with its path, such as x['W'][0]."""
    if is_branch(tree):
        for key, label in _keys(tree):
            yield from leaves(tree[key], name + label)
    elif tree is not None:
        yield name, tree


def counterparts(tree: Any, gradient: Any, name: str) -> Iterator[Any]:
    """What stands in `gradient` in the place of each leaf of `tree`; None if None stands above."""
    if not is_branch(tree):
        yield gradient
        return
    listed = isinstance(gradient, list | tuple) or getattr(gradient, "ndim", 0) > 0
    if not (
        gradient is None or isinstance(tree, Mapping) or (listed and len(gradient) == len(tree))
    ):
        raise ValueError(f"{name} is {brief(tree)}, but its gradient is {brief(gradient)}.")
    for key, label in _keys(tree):
        if tree[key] is None:
            continue
        found = key
        if isinstance(tree, Mapping) and gradient is not None:
            keys = [k for k in (key, f"d{key}") if isinstance(gradient, Mapping) and k in gradient]
            if not keys:
                raise ValueError(
                    f"{name} has the key {key!r}, but its gradient is {brief(gradient)}."
                )
            found = keys[0]
        part = None if gradient is None else gradient[found]
        yield from counterparts(tree[key], part, name + label)


def rebuild(tree: Any, new_leaves: Iterator[Any]) -> Any:
    """A tree of the same form, with other leaves."""
    if not is_branch(tree):
        return None if tree is None else next(new_leaves)
    if isinstance(tree, Mapping):
        rebuilt = copy(tree) if isinstance(tree, dict) else {}
        rebuilt.update({key: rebuild(child, new_leaves) for key, child in tree.items()})
        return rebuilt
    children = [rebuild(child, new_leaves) for child in tree]
    return type(tree)(*children) if hasattr(tree, "_fields") else type(tree)(children)


def is_branch(node: Any) -> bool:
    """A list of plain numbers, or of equally long such lists, is an array and not a branch."""
    if isinstance(node, list | tuple):
        return _list_shape(node) is None
    return isinstance(node, Mapping)


def brief(node: Any) -> str:
    if isinstance(node, Mapping):
        return f"a dict with the keys {list(node)}"
    if isinstance(node, list | tuple):
        return f"a {type(node).__name__} of length {len(node)}"
    return f"an array of shape {tuple(node.shape)}" if hasattr(node, "shape") else repr(node)


def _keys(branch: Any) -> list[tuple[Any, str]]:
    """Each child's key, and how a path spells it."""
    if hasattr(branch, "_fields"):
        return [(i, f".{field}") for i, field in enumerate(branch._fields)]
    keys = branch if isinstance(branch, Mapping) else range(len(branch))
    return [(key, f"[{key!r}]") for key in keys]


def _list_shape(node: Any) -> tuple[int, ...] | None:
    if not isinstance(node, list | tuple) or hasattr(node, "_fields"):
        return () if isinstance(node, Number) else None
    shapes = set(map(_list_shape, node))
    inner = shapes.pop() if len(shapes) == 1 else None
    return None if inner is None else (len(node), *inner)
