"""Plain structs for Numba. Unlike a named tuple, one has no operators until we give it some."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    make_attribute_wrapper,
    models,
    overload,
    register_jitable,
    register_model,
)

# Only compiled code calls these functions, so they need no wrapper for Python.
INTERNAL = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
subroutine = register_jitable(**INTERNAL)

_exposed: set[str] = set()


class Struct(types.Type):
    def __init__(self, kind: str, fields: dict[str, types.Type]) -> None:
        self.kind, self.fields = kind, fields
        super().__init__(f"{kind}({', '.join(map(str, fields.values()))})")


@register_model(Struct)
class _Model(models.StructModel):
    def __init__(self, manager: Any, struct: Struct) -> None:
        super().__init__(manager, struct, list(struct.fields.items()))


def struct(kind: str, *names: str) -> Any:
    """The compiled constructor of a struct. It takes the fields as one tuple."""
    for name in set(names) - _exposed:
        make_attribute_wrapper(Struct, name, name)
        _exposed.add(name)

    @intrinsic
    def construct(_: Any, fields: Any) -> Any:
        result = Struct(kind, dict(zip(names, map(types.unliteral, fields), strict=True)))

        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            context.nrt.incref(builder, signature.args[0], arguments[0])
            return cgutils.make_anonymous_struct(
                builder, cgutils.unpack_tuple(builder, arguments[0])
            )

        return result(types.Tuple(list(result.fields.values()))), emit

    return construct


def kind_of(numba_type: Any) -> str:
    """A struct's kind; for Numba's own types, the name of the class, such as 'Array'."""
    return numba_type.kind if isinstance(numba_type, Struct) else type(numba_type).__name__


def define(function: Any, *kinds: str | None) -> Callable[[Callable[..., Any]], Any]:
    """Decorator: what `function` does, compiled, on arguments of these kinds (None for any)."""

    def register(body: Callable[..., Any]) -> Callable[..., Any]:
        def select(*given: Any) -> Any:
            fits = len(given) == len(kinds) and all(
                kind in (None, kind_of(argument))
                for kind, argument in zip(kinds, given, strict=True)
            )
            return body if fits else None

        overload(function, jit_options=INTERNAL, strict=False)(select)
        return body

    return register
