"""Run the very code of the equations with some of its names replaced.

This is how they are written only once. The derivations replace the primitives by SymPy's, the
compiled objective replaces them by its own, and a known mistake replaces a single step.
"""

from types import FunctionType, SimpleNamespace
from typing import Any

from manual_bp import equations, variants

_MODULES = (equations, variants)


def substitute(**replacements: Any) -> SimpleNamespace:
    """A private copy of equations.py and variants.py in which each given name has a new meaning.

    The result has every name of both files as an attribute, `UNITS` among them.

    >>> flipped = substitute(output_delta=lambda a, y: y - a)
    >>> flipped.UNITS["sigmoid", "sigmoid", "cross_entropy"].delta(0.25, 1)
    0.75
    """
    names = {name: value for module in _MODULES for name, value in vars(module).items()}
    if unknown := replacements.keys() - names.keys():
        raise ValueError(f"The equations use no name {', '.join(sorted(unknown))}.")
    copy = SimpleNamespace(**names)
    scope = vars(copy)
    for name in defined_functions():
        scope[name] = FunctionType(names[name].__code__, scope, name)
    scope.update(replacements)
    copy.UNITS = {
        variant: equations.Units(*(scope[step.__name__] for step in units))
        for variant, units in variants.UNITS.items()
    }
    return copy


def defined_functions() -> list[str]:
    """The names of the functions that the two files define themselves."""
    return [
        name
        for module in _MODULES
        for name, value in vars(module).items()
        if isinstance(value, FunctionType) and value.__module__ == module.__name__
    ]
