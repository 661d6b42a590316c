"""A network: its weights, and what its units compute."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from manual_bp.core.arrays import real_array, require_finite, working_dtype
from manual_bp.equations import Layers, Units
from manual_bp.primitives import Array
from manual_bp.variants import HIDDEN, OUTPUTS, UNITS


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Network:
    """An immutable network. `thetas[0]` is Θ^(1), of shape (s_2, s_1 + 1), its bias in column 0.

    `hidden` is "sigmoid", "tanh" or "relu". `output` is "sigmoid", "softmax" or "linear".
    `loss` is "cross_entropy" (the default) or "squared" (the default for a linear output).

    >>> Network([[[-1.5, 1, 1]]])
    Network(2-1, hidden='sigmoid', output='sigmoid', loss='cross_entropy', float64)
    """

    thetas: tuple[Array, ...]
    hidden: str
    output: str
    loss: str

    def __init__(
        self,
        thetas: Iterable[ArrayLike],
        hidden: str = "sigmoid",
        output: str = "sigmoid",
        loss: str | None = None,
    ) -> None:
        loss = _checked_loss(hidden, output, loss)
        vars(self).update(thetas=_frozen(thetas), hidden=hidden, output=output, loss=loss)

    @classmethod
    def random(
        cls,
        sizes: Sequence[int],
        seed: "int | np.random.Generator | None" = None,
        *,
        hidden: str = "sigmoid",
        output: str = "sigmoid",
        loss: str | None = None,
        dtype: DTypeLike = np.float64,
    ) -> "Network":
        """Weights uniform in ±√(6 / (s_l + s_{l+1})). Equal weights would stay equal for ever."""
        if (
            np.ndim(sizes) != 1
            or len(sizes) < 2
            or not all(isinstance(size, Integral) and size >= 1 for size in sizes)
        ):
            raise ValueError(
                "sizes must be two or more whole numbers, each at least 1, such as "
                f"[400, 25, 10], but it is {sizes!r}."
            )
        rng = np.random.default_rng(seed)
        thetas = [
            (rng.uniform(-1, 1, (outputs, inputs + 1)) * np.sqrt(6 / (inputs + outputs)))
            for inputs, outputs in pairwise(map(int, sizes))
        ]
        return cls([theta.astype(dtype) for theta in thetas], hidden, output, loss)

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """s_1, ..., s_L, not counting bias units."""
        return (self.thetas[0].shape[1] - 1, *(len(theta) for theta in self.thetas))

    @cached_property
    def n_params(self) -> int:
        return sum(theta.size for theta in self.thetas)

    @cached_property
    def dtype(self) -> np.dtype:
        return self.thetas[0].dtype

    @property
    def variant(self) -> tuple[str, str, str]:
        return self.hidden, self.output, self.loss

    @property
    def Theta(self) -> Layers:
        """The weights as the equations number them: `Theta[1]` is `thetas[0]`."""
        return dict(enumerate(self.thetas, start=1))

    @cached_property
    def units(self) -> Units:
        return UNITS[self.variant]

    def unroll(self) -> Array:
        """All weights in one new vector, in Octave's order."""
        return unroll(self.thetas)

    def with_params(self, flat: ArrayLike) -> "Network":
        """The same architecture with the weights of an unrolled vector; the inverse of `unroll`."""
        return Network(self.reshape(flat), *self.variant)

    def reshape(self, flat: ArrayLike) -> list[Array]:
        """An unrolled vector, such as a gradient, as matrices in the shapes of `thetas`."""
        ends = np.cumsum([theta.size for theta in self.thetas])
        pieces = np.split(parameter_vector(self, flat), ends[:-1])
        return [p.reshape(t.shape, order="F") for p, t in zip(pieces, self.thetas, strict=True)]

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Network)
            and (self.sizes, self.variant) == (other.sizes, other.variant)
            and all(map(np.array_equal, self.thetas, other.thetas))
        )

    def __hash__(self) -> int:
        return hash((self.sizes, self.variant))

    def __reduce__(self) -> tuple[Any, ...]:
        return Network, (self.thetas, *self.variant)  # so that a copy is read-only too

    def __repr__(self) -> str:
        return (
            f"Network({dashed(self.sizes)}, hidden={self.hidden!r}, output={self.output!r}, "
            f"loss={self.loss!r}, {self.dtype})"
        )


def unroll(matrices: Iterable[ArrayLike]) -> Array:
    """Each matrix column by column, as Octave's `[Theta1(:); Theta2(:)]`.

    >>> unroll([[[1, 2], [3, 4]], [[5, 6, 7]]])
    array([1, 3, 2, 4, 5, 6, 7])
    """
    return np.concatenate([np.asarray(matrix).ravel(order="F") for matrix in matrices])


def dashed(sizes: Iterable[int]) -> str:
    """Layer sizes as people write them: 400-25-10."""
    return "-".join(map(str, sizes))


def parameter_vector(net: Network, flat: ArrayLike) -> Array:
    """`flat` as a vector of the length that `net` needs. A single row or column will do."""
    vector = real_array(flat, "The parameter vector")
    if vector.size != net.n_params or vector.size not in vector.shape:
        raise ValueError(
            f"A {dashed(net.sizes)} network has {net.n_params} parameters, biases included, but "
            f"the parameter vector has shape {vector.shape}; start from net.unroll()."
        )
    return vector.reshape(-1)


def _checked_loss(hidden: str, output: str, loss: str | None) -> str:
    if hidden not in list(HIDDEN):
        raise ValueError(f"hidden must be one of {', '.join(HIDDEN)}, but it is {hidden!r}.")
    losses = [known for kind, known in OUTPUTS if kind == output]
    if not losses:
        outputs = ", ".join(dict(OUTPUTS.keys()))
        raise ValueError(f"output must be one of {outputs}, but it is {output!r}.")
    if loss is not None and loss not in losses:
        raise ValueError(f"A {output} output takes the loss {' or '.join(losses)}, not {loss!r}.")
    return loss or losses[0]


def _frozen(thetas: Iterable[ArrayLike]) -> tuple[Array, ...]:
    """Read-only copies of matrices that chain."""
    listed = "thetas must be a list of matrices, one for each layer, such as [Theta1, Theta2]"
    if not isinstance(thetas, Iterable) or isinstance(thetas, str | dict):
        raise ValueError(f"{listed}, but it is a {type(thetas).__name__}.")
    arrays = [real_array(theta, f"Theta{l}") for l, theta in enumerate(thetas, start=1)]
    if not arrays:
        raise ValueError(f"{listed}, but it is empty.")
    for l, theta in enumerate(arrays, start=1):
        if theta.ndim != 2:
            raise ValueError(f"{listed}, but Theta{l} has shape {theta.shape}.")
        if theta.shape[0] < 1 or theta.shape[1] < 2:
            raise ValueError(
                f"Theta{l} has shape {theta.shape}, but it needs a row for each unit, and a bias "
                "column followed by a column for each input."
            )
        require_finite(theta, f"Theta{l}")
    for l, (before, after) in enumerate(pairwise(arrays), start=1):
        _require_chain(l, before, after)
    dtype = working_dtype(*(theta.dtype for theta in arrays))
    copies = tuple(np.array(theta, dtype=dtype, order="C") for theta in arrays)
    for copy in copies:
        copy.flags.writeable = False
    return copies


def _require_chain(l: int, before: Array, after: Array) -> None:
    units = len(before)
    if after.shape[1] == units + 1:
        return
    if after.shape[1] == units:
        cure = "Its bias column seems to be missing."
    elif len(after) in (units + 1, before.shape[1] + 1):
        cure = "It may be transposed: each unit has a row."
    else:
        cure = "Check the order of the matrices."
    raise ValueError(
        f"Theta{l} has {units} rows, so Theta{l + 1} needs {units + 1} columns (the bias and one "
        f"for each unit), but it has shape {after.shape}. {cure}"
    )
