"""equations.py and variants.py, handed to Numba as they are."""

from collections.abc import Callable
from functools import cache, wraps
from types import SimpleNamespace
from typing import Any

import numpy as np
from numba.extending import overload, overload_method

from manual_bp import equations, variants
from manual_bp.compiled import elementary, loops, matrices
from manual_bp.compiled.layers import new_layers
from manual_bp.compiled.structs import INTERNAL, Struct, struct, subroutine
from manual_bp.substitution import defined_functions, substitute

# A compiled Units is a row number of variants.UNITS, so that one compilation serves them all.
Units = struct("Units", "row")

_ELEMENTARY = {
    name: getattr(elementary, name) for name in ("exp", "log", "log1p", "maximum", "tanh")
}
_on_lanes = substitute(**_ELEMENTARY)

# These look along a row, so they run on whole matrices. Every other unit is a formula in lanes.
_ROW_WISE = ("softmax", "softmax_cross_entropy")


@cache
def _on_matrices(dtype: str) -> SimpleNamespace:
    """Every function of the two files. Only an empty `Layers()` needs to be told the dtype."""
    zero = np.dtype(dtype).type(0)

    def Layers() -> Any:
        return new_layers(zero)

    Layers.__qualname__ = f"Layers_{dtype}"  # cached code is linked by name
    copy = substitute(
        Layers=subroutine(Layers),
        exp=subroutine(lambda z: _exp_or_log(0, z)),
        log=subroutine(lambda z: _exp_or_log(1, z)),
        hstack=matrices.hstack,
        total=matrices.total,
        row_max=matrices.row_max,
        row_sum=matrices.row_sum,
    )
    for name in defined_functions():
        subroutine(getattr(copy, name))
    return copy


_exp_or_log = matrices.entrywise("exp_or_log", elementary.exp, elementary.log)


def _offer(name: str, dtype_of: Callable[..., Any]) -> None:
    """Let compiled code call the function of equations.py that has this name."""
    overload(getattr(equations, name), jit_options=INTERNAL, strict=False)(
        wraps(getattr(equations, name))(
            lambda *given: getattr(_on_matrices(str(dtype_of(*given))), name)
        )
    )


_offer("backprop", lambda Theta, *_: Theta.fields["zero"])
_offer("cost", lambda loss, Theta, *_: Theta.fields["zero"])
_offer("penalty", lambda Theta, *_: Theta.fields["array"].dtype)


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


# E8 for a run of entries: choice 0 if they are in the bias column, and 1 if they are not.
gradient = loops.store(
    substitute(zero_bias=lambda Theta: Theta.like(0)).gradient,
    substitute(zero_bias=lambda Theta: Theta).gradient,
)
