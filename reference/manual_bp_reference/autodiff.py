"""The cost in JAX, forward only. jax.grad does the rest, in float64."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from manual_bp_reference import Array, Derivatives, Thetas, Variant


def _bernoulli(z: jax.Array, y: jax.Array) -> jax.Array:
    # Each branch is the whole function, so the derivative is right at z = 0 too. Written with
    # abs and maximum, it would take on their conventions for the kink there.
    up = z >= 0
    return jnp.where(up, (1 - y) * z, -y * z) + jnp.log1p(jnp.exp(jnp.where(up, -z, z)))


ACTIVATIONS: dict[str, Callable[[jax.Array], jax.Array]] = {
    "sigmoid": jax.nn.sigmoid,
    "tanh": jnp.tanh,
    "relu": lambda z: jnp.where(z > 0, z, 0),
}

LOSSES: dict[tuple[str, str], Callable[[jax.Array, jax.Array], jax.Array]] = {
    ("sigmoid", "cross_entropy"): _bernoulli,
    ("softmax", "cross_entropy"): lambda z, y: -y * jax.nn.log_softmax(z),
    ("sigmoid", "squared"): lambda z, y: 0.5 * jnp.square(jax.nn.sigmoid(z) - y),
    ("linear", "squared"): lambda z, y: 0.5 * jnp.square(z - y),
}


@contextmanager
def double_precision() -> Iterator[None]:
    """float64 on the CPU, for this thread and this block only."""
    with (
        jax.enable_x64(True),
        jax.numpy_rank_promotion("allow"),
        jax.numpy_dtype_promotion("standard"),
        jax.default_device(jax.devices("cpu")[0]),
    ):
        yield


@partial(jax.jit, static_argnames="variant")
@partial(jax.value_and_grad, argnums=(0, 1))
def _cost(
    thetas: list[jax.Array],
    nudges: list[jax.Array],
    X: jax.Array,
    Y: jax.Array,
    lam: float,
    variant: Variant,
) -> jax.Array:
    """A nudge is a zero added to z, so the derivative by it is the derivative by z."""
    a = X
    for theta, nudge in zip(thetas, nudges, strict=True):
        z = jnp.concatenate([jnp.ones((len(a), 1)), a], axis=1) @ theta.T + nudge
        a = ACTIVATIONS[variant[0]](z)
    squares = sum(jnp.sum(jnp.square(theta[:, 1:])) for theta in thetas)
    return (jnp.sum(LOSSES[variant[1:]](z, Y)) + lam / 2 * squares) / len(X)


def differentiate(thetas: Thetas, X: Array, Y: Array, lam: float, variant: Variant) -> Derivatives:
    """J, each ∂J/∂Θ and each δ. JAX compiles anew for every shape."""
    X, Y, *weights = (np.asarray(array, dtype=np.float64) for array in (X, Y, *thetas))
    nudges = [np.zeros((len(X), len(theta))) for theta in weights]
    with double_precision():
        J, (grads, by_z) = _cost(weights, nudges, X, Y, float(lam), variant)
    return Derivatives(float(J), [*map(np.array, grads)], [len(X) * np.array(d) for d in by_z])
