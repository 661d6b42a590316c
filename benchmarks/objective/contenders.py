"""Each contender prepares its own data, and returns two functions: `run`, which is timed, and
`answer`, which turns what `run` returns into J and a gradient for each Θ."""

import numpy as np

import manual_bp as mb


class Unsupported(Exception):
    """The library has no such network."""


def objective(net, X, Y, lam):
    evaluate, flat = mb.Objective(net, X, Y, lam), net.unroll()
    return lambda: evaluate(flat), lambda J, grad: (J, net.reshape(grad))


def plain(net, X, Y, lam):
    return lambda: mb.cost_and_gradient(net, X, Y, lam), lambda J, grads: (J, grads)


def jax_jit(net, X, Y, lam):
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", X.dtype == np.float64)
    g = {"sigmoid": jax.nn.sigmoid, "tanh": jnp.tanh, "relu": jax.nn.relu}[net.hidden]
    loss = {
        ("sigmoid", "cross_entropy"): lambda z, y: jax.nn.softplus(z) - y * z,
        ("softmax", "cross_entropy"): lambda z, y: -y * jax.nn.log_softmax(z),
        ("sigmoid", "squared"): lambda z, y: (jax.nn.sigmoid(z) - y) ** 2 / 2,
        ("linear", "squared"): lambda z, y: (z - y) ** 2 / 2,
    }[net.variant[1:]]

    def cost(layers, a, y):
        for W, b in layers[:-1]:
            a = g(a @ W + b)
        W, b = layers[-1]
        penalty = sum(jnp.sum(W * W) for W, _ in layers)
        return (loss(a @ W + b, y).sum() + lam / 2 * penalty) / len(y)

    layers = [(theta[:, 1:].T.copy(), theta[:, 0].copy()) for theta in net.thetas]
    arguments = jax.block_until_ready(jax.device_put((layers, X, Y)))
    step = jax.jit(jax.value_and_grad(cost))

    def run():
        result = step(*arguments)
        result[0].block_until_ready()  # the outputs of one computation are ready together
        return result

    return run, lambda J, grads: (J, [np.column_stack([b, W.T]) for W, b in grads])


def torch_eager(net, X, Y, lam, compiled=False):
    import torch
    from torch.nn import functional as F

    g = getattr(torch, net.hidden)
    loss = {
        ("sigmoid", "cross_entropy"): F.binary_cross_entropy_with_logits,
        ("softmax", "cross_entropy"): F.cross_entropy,
        ("sigmoid", "squared"): lambda z, y, **sum: F.mse_loss(z.sigmoid(), y, **sum) / 2,
        ("linear", "squared"): lambda z, y, **sum: F.mse_loss(z, y, **sum) / 2,
    }[net.variant[1:]]
    weights = [torch.tensor(theta[:, 1:].copy(), requires_grad=True) for theta in net.thetas]
    biases = [torch.tensor(theta[:, 0].copy(), requires_grad=True) for theta in net.thetas]
    x, y = torch.from_numpy(X), torch.from_numpy(Y)

    def cost(a, y):
        for W, b in zip(weights[:-1], biases, strict=False):
            a = g(F.linear(a, W, b))
        z = F.linear(a, weights[-1], biases[-1])
        penalty = sum(W.square().sum() for W in weights)
        return (loss(z, y, reduction="sum") + lam / 2 * penalty) / len(y)

    if compiled:
        cost = torch.compile(cost, fullgraph=True, dynamic=False)

    def run():
        J = cost(x, y)
        return J, torch.autograd.grad(J, biases + weights)

    def answer(J, grads):
        pairs = zip(grads, grads[len(biases) :], strict=False)
        return J.item(), [torch.column_stack(pair).numpy() for pair in pairs]

    return run, answer


def torch_compile(net, X, Y, lam):
    return torch_eager(net, X, Y, lam, compiled=True)


def scikit_learn(net, X, Y, lam):
    """The method that `fit` calls for each gradient, on buffers that it keeps between calls."""
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    if net.variant[1:] == ("sigmoid", "squared"):
        raise Unsupported
    names = {"sigmoid": "logistic", "linear": "identity"}
    kind = MLPRegressor if net.output == "linear" else MLPClassifier
    mlp = kind(activation=names.get(net.hidden, net.hidden), alpha=lam)
    mlp.n_layers_, mlp.out_activation_ = len(net.sizes), names.get(net.output, net.output)
    mlp.coefs_ = [theta[:, 1:].T.copy() for theta in net.thetas]
    mlp.intercepts_ = [theta[:, 0].copy() for theta in net.thetas]
    blank = [None] * len(net.thetas)
    buffers = [X, *blank], [*blank], [*blank], [*blank]

    def answer(J, weights, biases):
        if net.output == "linear":  # it averages this loss over the outputs, but not its gradient
            penalty = lam / 2 / len(X) * sum((W**2).sum() for W in mlp.coefs_)
            J = (J - penalty) * Y.shape[1] + penalty
        return J, [np.column_stack([b, W.T]) for W, b in zip(weights, biases, strict=True)]

    return lambda: mlp._backprop(X, Y, None, *buffers), answer


OURS = {"Objective": objective, "plain": plain}
PEERS = {
    "JAX": jax_jit,
    "PyTorch": torch_eager,
    "torch.compile": torch_compile,
    "scikit-learn": scikit_learn,
}
