"""Inputs for the layers, and the faults that are planted in them."""

import inspect
import linecache

import numpy as np

from benchmarks.gradcheck import layers

# For each layer, edits to its source: what is right, and what is written in its place.
EDITS = {
    "dense": [("dout @ w.T", "dout @ w"), ("dout.sum(axis=0)", "dout.mean(axis=0)")],
    "relu_block": [("(h > 0)", "(h >= 0)"), ("dout + dz @", "dz @")],
    "convolution": [
        ("w[:, :, ::-1, ::-1]", "w"),
        (
            "dout, [(0, 0), (0, 0), (1, 1), (1, 1)]",
            "dout, [(0, 0), (0, 0), (1, 1), (1, 1)], 'edge'",
        ),
    ],
    "max_pool": [
        ("mask / mask.sum(axis=(3, 5), keepdims=True, dtype=dout.dtype)", "mask"),
        ("windows == windows.max(axis=(3, 5)", "windows == windows.max(axis=(3,)"),
    ],
    "average_pool": [("/ 4", "/ 2"), ("dout.repeat(2, axis=2)", "np.tile(dout, (1, 1, 2, 1))")],
    "layer_norm": [("dunit = dout * gamma", "dunit = dout"), (" - along)", ")")],
    "batch_norm": [
        ("/ len(dout)", "/ (len(dout) - 1)"),
        ("1 / np.sqrt(variance + 1e-5)", "1 / np.sqrt(variance + 1e-3)"),
    ],
    "rms_norm": [
        ("(dout * gain * unit).mean", "(dout * unit).mean"),
        ("(dout * unit).sum", "(dout * unit * rms).sum"),
    ],
    "softmax": [
        ("(dout - (dout * p).sum(axis=1, keepdims=True))", "dout * (1 - p)"),
        ("(dout * p).sum(axis=1", "(dout * p).sum(axis=0"),
    ],
    "cross_entropy": [("dout * error", "error"), ("error / len(labels)", "error / error.size")],
    "gelu": [("0.134145", "0.044715"), ("0.134145", "0.134")],
    "swiglu": [("(s + a * s * (1 - s))", "s"), ("db @ v.T", "db @ w.T")],
    "dropout": [
        ("dout * keep / 0.8", "dout * keep"),
        ("(keep,) = cache", "keep = rng.random(dout.shape) < 0.8"),
    ],
    "embedding": [("np.add.at(dtable, tokens, dout)", "dtable[tokens] += dout")],
    "rnn": [
        ("hs[t].T @ dz", "hs[t + 1].T @ dz"),
        ("(dout[t] + dh)", "np.clip(dout[t] + dh, -50, 50)"),
    ],
    "lstm": [
        ("dc = dc * f", "dc = dc * 0"),
        ("dc * before * f", "dc * c * f"),
        ("dxs, dh, dw, db = [], 0, 0, 0", "dxs, dh, dw, db, dc = [], 0, 0, 0, 0"),
    ],
    "gru_cell": [("dn * r]", "dn]"), ("(h - n)", "(n - h)")],
    "attention": [("True)) * scale", "True))"), ("dscores.mT @ q", "dscores @ q")],
    "rotary": [("db * cos - da * sin", "db * cos + da * sin")],
    "linear_solve": [("solve(a.T, dout)", "solve(a, dout)"), ("-db @ x.T", "-x @ db.T")],
}


def inputs(name, n, rng, dtype=np.float64):
    """Inputs of an even width n."""

    def data(*shape):
        return rng.normal(size=shape).astype(dtype)

    def weights(*shape):
        return data(*shape) / n**0.5

    image = max(n // 4 * 2, 4)
    return {
        "dense": lambda: (data(n, n), weights(n, n), data(n)),
        "relu_block": lambda: (data(n, n), weights(n, n), weights(n, n)),
        "convolution": lambda: (data(2, 3, image, image), weights(4, 3, 3, 3), data(4)),
        "max_pool": lambda: (np.maximum(data(2, 3, image, image) - 0.5, 0),),  # after a ReLU
        "average_pool": lambda: (data(2, 3, image, image),),
        "layer_norm": lambda: (data(n, n), np.ones(n, dtype), np.zeros(n, dtype)),  # as created
        "batch_norm": lambda: (data(n, n), data(n), data(n)),
        "rms_norm": lambda: (data(n, n), data(n)),
        "cross_entropy": lambda: (data(n, n), rng.integers(n, size=n)),
        "swiglu": lambda: (data(n, n), weights(n, n), weights(n, n)),
        "embedding": lambda: (data(n, n), rng.integers(n, size=(4, n // 2))),
        "rnn": lambda: (data(5, 3, n), data(3, n), weights(n, n), weights(n, n)),
        "lstm": lambda: (data(5, 3, n // 2), weights(n, 2 * n), data(2 * n)),
        "gru_cell": lambda: (data(3, n), data(3, n), weights(n, 3 * n), weights(n, 3 * n)),
        "attention": lambda: tuple(data(2, n, n // 2) for _ in "qkv"),
        "linear_solve": lambda: (weights(n, n) + 3 * np.eye(n, dtype=dtype), data(n, n)),
    }.get(name, lambda: (data(n, n),))()


def right(name):
    return getattr(layers, name)()


def edited(name, before, after):
    """The layer with one edit, and the number of the edited line."""
    source = inspect.getsource(getattr(layers, name))
    assert source.count(before) == 1, f"{before!r} must occur once in {name}"
    line, source = source[: source.index(before)].count("\n") + 1, source.replace(before, after)
    file, namespace = f"<{name} with {after}>", dict(vars(layers))
    linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
    exec(compile(source, file, "exec"), namespace)
    return namespace[name](), line


def scaled(name, error, one_entry=False):
    """The layer with a relative error in its last gradient, or in that one's largest entry."""
    forward, backward = right(name)

    def spoilt(*arguments):
        gradients = backward(*arguments)
        *others, last = gradients if isinstance(gradients, tuple) else (gradients,)
        factors = np.full(last.shape, 1 if one_entry else 1 + error, last.dtype)
        factors[np.unravel_index(abs(last).argmax(), last.shape)] = 1 + error
        return *others, last * factors

    spoilt.__signature__ = inspect.signature(backward)
    return forward, spoilt


def in_float32(layer):
    """The layer, made to compute in float32 whatever it is given, as a compiled kernel would."""
    forward, backward = layer

    def short(value):
        if isinstance(value, tuple):
            return tuple(map(short, value))
        return np.float32(value) if getattr(value, "dtype", None) == np.float64 else value

    def short_forward(*inputs):
        return forward(*short(inputs))

    def short_backward(*arguments):
        return backward(*short(arguments))

    short_forward.__signature__ = inspect.signature(forward)
    short_backward.__signature__ = inspect.signature(backward)
    return short_forward, short_backward
