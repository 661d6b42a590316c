"""jax.grad for small networks of any shape, with a single compilation.

Each network is set into one of fixed size. Spare units have zero weights, spare layers pass z on
untouched, and spare examples and outputs have no weight in the loss.
"""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from manual_bp_reference import LAYERS, ROWS, WIDTH, Array, Derivatives, Thetas, Variant, autodiff
from manual_bp_reference.autodiff import ACTIVATIONS, LOSSES


@jax.jit
@partial(jax.value_and_grad, argnums=(0, 1))
def _cost(thetas: jax.Array, nudges: jax.Array, data: jax.Array, settings: jax.Array) -> jax.Array:
    X, Y, counted = data
    lam, m, depth, hidden, loss = settings

    def layer(before: jax.Array, step: tuple[jax.Array, ...]) -> tuple[jax.Array, None]:
        index, theta, nudge = step
        a = jax.lax.switch(hidden.astype(int), list(ACTIVATIONS.values()), before)
        z = jnp.where(index == 0, before, a) @ theta[:, 1:].T + theta[:, 0] + nudge
        return jnp.where(index < depth, z, before), None

    z, _ = jax.lax.scan(layer, X, (jnp.arange(LAYERS - 1), thetas, nudges))
    z = jnp.where(counted > 0, z, -1e150)  # so that a spare output takes no share of a softmax
    losses = jax.lax.switch(loss.astype(int), list(LOSSES.values()), z, Y)
    return (jnp.sum(counted * losses) + lam / 2 * jnp.sum(jnp.square(thetas[:, :, 1:]))) / m


def differentiate(thetas: Thetas, X: Array, Y: Array, lam: float, variant: Variant) -> Derivatives:
    """The result of `autodiff.differentiate`, which a network too large to embed is handed to."""
    (m, inputs), depth = X.shape, len(thetas)
    if depth >= LAYERS or m > ROWS or max(inputs, *map(len, thetas)) > WIDTH:
        return autodiff.differentiate(thetas, X, Y, lam, variant)
    padded = np.zeros((LAYERS - 1, WIDTH, WIDTH + 1))
    data = np.zeros((3, ROWS, WIDTH))
    for frames, arrays in ((padded, thetas), (data, (X, Y, np.ones_like(Y)))):
        for frame, array in zip(frames, arrays, strict=False):
            frame[: array.shape[0], : array.shape[1]] = array
    kinds = list(ACTIVATIONS).index(variant[0]), list(LOSSES).index(variant[1:])
    settings = np.array([lam, m, depth, *kinds], dtype=np.float64)
    with autodiff.double_precision():
        J, results = _cost(padded, np.zeros((LAYERS - 1, ROWS, WIDTH)), data, settings)
    grads, by_z = map(np.array, results)
    return Derivatives(
        float(J),
        [grads[i, : theta.shape[0], : theta.shape[1]] for i, theta in enumerate(thetas)],
        [m * by_z[i, :m, : len(theta)] for i, theta in enumerate(thetas)],
    )
