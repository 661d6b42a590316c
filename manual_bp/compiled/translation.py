"""equations.py and variants.py, handed to Numba as they are."""

import operator
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np
from numba.extending import overload, overload_method

from manual_bp import equations, variants
from manual_bp.compiled import elementary, loops, matrices
from manual_bp.compiled.matrices import Matrix
from manual_bp.compiled.structs import INTERNAL, Struct, define, internal, struct
from manual_bp.substitution import defined_functions, substitute

# A compiled Units is a row number of variants.UNITS, so that one compilation serves them all.
Units = struct("Units", "row")
_Layers = struct("Layers", "slots")

_ELEMENTARY = {
    name: getattr(elementary, name) for name in ("exp", "log", "log1p", "maximum", "tanh")
}
_on_lanes = substitute(**_ELEMENTARY)

# These look along a row, so they run on whole matrices. Every other unit is a formula in lanes.
_ROW_WISE = ("softmax", "softmax_cross_entropy")


@cache
def _on_matrices(dtype: str) -> SimpleNamespace:
    """Every function of the two files. Only an empty `Layers()` needs to be told the dtype."""
    real = np.dtype(dtype)

    def Layers() -> Any:
        slots = [Matrix((np.empty((0, 0), real), False))]  # only to give the list its type
        slots.clear()
        return _Layers((slots,))

    Layers.__qualname__ = f"Layers_{dtype}"  # cached code is linked by name
    copy = substitute(
        Layers=internal(Layers),
        exp=internal(lambda z: _exp_or_log(np.intp(0), z)),
        log=internal(lambda z: _exp_or_log(np.intp(1), z)),
        hstack=matrices.hstack,
        total=matrices.total,
        row_max=matrices.along_rows(max),
        row_sum=matrices.along_rows(operator.add),
    )
    for name in defined_functions():
        setattr(copy, name, internal(getattr(copy, name)))
    return copy


_exp_or_log = matrices.entrywise("exp_or_log", elementary.exp, elementary.log)


def _dtype(layers: Struct) -> str:
    return str(layers.fields["slots"].dtype.fields["array"].dtype)


@overload(equations.backprop, jit_options=INTERNAL, strict=False)
def _backprop(Theta, X, Y, units):  # type: ignore[no-untyped-def]
    return _on_matrices(_dtype(Theta)).backprop.py_func


@overload(equations.cost, jit_options=INTERNAL, strict=False)
def _cost(loss, Theta, lam, m):  # type: ignore[no-untyped-def]
    return _on_matrices(_dtype(Theta)).cost.py_func


def layers_of(like: Any) -> Any:
    """An empty Layers, for matrices of the dtype of `like`."""
    raise NotImplementedError("layers_of exists in compiled code only")


@overload(layers_of, jit_options=INTERNAL, strict=False)
def _new_layers(like):  # type: ignore[no-untyped-def]
    Layers = _on_matrices(str(like.dtype)).Layers
    return lambda like: Layers()


def _define_unit(field: str) -> None:
    """`units.<field>(...)` runs the function that the row of variants.UNITS has in that field."""
    names = [getattr(units, field).__name__ for units in variants.UNITS.values()]
    formulas = [None if name in _ROW_WISE else getattr(_on_lanes, name) for name in names]
    entrywise = matrices.entrywise(field, *formulas)
    row_wise_rows = tuple(formula is None for formula in formulas)

    @overload_method(Struct, field, jit_options=INTERNAL, strict=False)
    def _(units: Any, *arguments: Any) -> Any:
        if not any(row_wise_rows):
            return lambda units, *arguments: entrywise(units.row, *arguments)
        (name,) = set(names).intersection(_ROW_WISE)
        row_wise = getattr(_on_matrices("float64"), name)  # it makes no Layers, so any will do
        return lambda units, *arguments: (
            row_wise(*arguments) if row_wise_rows[units.row] else entrywise(units.row, *arguments)
        )


for _field in equations.Units._fields:
    _define_unit(_field)


@define(operator.setitem, "Layers", None, "Matrix")
def _put(layers: Any, l: int, matrix: Any) -> None:
    while len(layers.slots) < l:  # layer l has slot l − 1
        layers.slots.append(matrix)
    layers.slots[l - 1] = matrix


define(operator.getitem, "Layers", None)(lambda layers, l: layers.slots[l - 1])
define(len, "Layers")(lambda layers: len(layers.slots))


# E8 for a run of entries: choice 0 if they are in the bias column, and 1 if they are not.
gradient = loops.store(
    substitute(zero_first_column=lambda Theta: Theta.like(0)).gradient,
    substitute(zero_first_column=lambda Theta: Theta).gradient,
)
