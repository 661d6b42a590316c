"""check_layer beside PyTorch's and JAX's checks, on the same NumPy layers."""

from collections import Counter

import jax
import numpy as np
import torch
from jax.test_util import check_grads

import manual_bp as mb
from benchmarks.gradcheck.planted import EDITS, edited, in_float32, inputs, right, scaled
from benchmarks.gradcheck.tables import seconds, table, timed

SEED, WIDTH = 200, 10  # a seed that development did not use
# Each kind of arithmetic: its inputs' type, what makes its layers, and the small error planted.
PRECISIONS = {
    "float64": (np.float64, lambda layer: layer, 1e-6),
    "float32": (np.float32, lambda layer: layer, 1e-4),
    "float32 only": (np.float32, in_float32, 1e-2),
}
LARGE = {"dense": 72, "swiglu": 58, "cross_entropy": 100, "lstm": 70, "attention": 58}


def as_vjp(layer, given):
    """The layer as a function of its float inputs, which gives its outputs and their pullback."""
    forward, backward = layer

    def vjp(*arrays):
        arguments = (*map(np.asarray, arrays), *given[len(arrays) :])
        result = forward(*arguments)
        out, rest = (result[0], result[1:]) if isinstance(result, tuple) else (result, arguments)

        def pull_back(*upstream):
            upstream = tuple(map(np.asarray, upstream))
            found = backward(upstream if isinstance(out, tuple) else upstream[0], *rest)
            return found if isinstance(found, tuple) else (found,)

        return tuple(map(np.asarray, out if isinstance(out, tuple) else (out,))), pull_back

    return vjp, [array for array in given if array.dtype.kind == "f"]


def as_function(vjp):
    class Function(torch.autograd.Function):
        @staticmethod
        def forward(context, *tensors):
            outputs, context.pull_back = vjp(*(tensor.detach().numpy() for tensor in tensors))
            return tuple(map(torch.tensor, outputs))

        @staticmethod
        def backward(context, *upstream):
            return tuple(map(torch.tensor, context.pull_back(*upstream)))

    return Function


def pytorch(layer, given, fast=False):
    vjp, arrays = as_vjp(layer, given)
    tensors = [torch.tensor(array, requires_grad=True) for array in arrays]
    torch.manual_seed(0)
    apply = as_function(vjp).apply
    passed = torch.autograd.gradcheck(apply, tensors, raise_exception=False, fast_mode=fast)
    return "correct" if passed else "wrong"


def jax_check_grads(layer, given):
    vjp, arrays = as_vjp(layer, given)

    def forward(*arrays):
        outputs, pull_back = vjp(*arrays)
        return outputs, jax.tree_util.Partial(pull_back)

    function = jax.custom_vjp(lambda *arrays: vjp(*arrays)[0])
    function.defvjp(forward, lambda pull_back, upstream: pull_back(*upstream))
    try:
        with jax.enable_x64(arrays[0].dtype == np.float64):
            check_grads(function, arrays, order=1, modes=["rev"])
    except AssertionError:
        return "wrong"
    return "correct"


CHECKERS = {
    "check_layer": lambda layer, given: mb.check_layer(layer, *given).verdict,
    "PyTorch": pytorch,
    "PyTorch, fast": lambda layer, given: pytorch(layer, given, fast=True),
    "JAX": jax_check_grads,
}


def versions(name, error):
    """Each kind of version of a layer, and the versions of that kind."""
    yield "right", [right(name)]
    yield "an edit", [edited(name, *edit)[0] for edit in EDITS[name]]
    yield f"one gradient off by {error:g}", [scaled(name, error)]
    yield f"one entry off by {error:g}", [scaled(name, error, one_entry=True)]


def verdicts():
    rows, times, undecided = [], [], []
    for precision, (dtype, make, error) in PRECISIONS.items():
        cases, good = Counter(), Counter()
        for name in EDITS:
            given = inputs(name, WIDTH, np.random.default_rng(SEED), dtype)
            trusted = set(CHECKERS)  # one that fails the right layer has caught nothing in it
            for kind, layers in versions(name, error):
                cases[kind] += len(layers)
                for layer in map(make, layers):
                    for checker in sorted(trusted):
                        verdict, taken = timed(CHECKERS[checker], layer, given)
                        good[kind, checker] += verdict == (
                            "correct" if kind == "right" else "wrong"
                        )
                        if kind == "right" and verdict == "wrong":
                            trusted.remove(checker)
                        if checker == "check_layer":
                            times.append(taken)
                            undecided += [f"{name}, {precision}, {kind}"] * (verdict == "undecided")
        rows += [
            [precision, kind, n, *(good[kind, c] for c in CHECKERS)] for kind, n in cases.items()
        ]
    table("Right verdicts", ["Arithmetic", "Backward pass", "Cases", *CHECKERS], rows)
    print(f"\ncheck_layer left undecided: {'; '.join(undecided) or 'none'}.")
    print(f"Its median time was {np.median(times):.2f} s, and its longest {max(times):.2f} s.")


def lines():
    ranks = []
    for name, edits in EDITS.items():
        given = inputs(name, WIDTH, np.random.default_rng(SEED))
        for layer, line in (edited(name, *edit) for edit in edits):
            found = mb.check_layer(layer, *given).lines
            ranks.append(found.index(line) if line in found else np.inf)
    counts = [sum(rank < limit for rank in ranks) for limit in (1, 3, np.inf)]
    header = ["Edits", "First", "Among the three shown", "In report.lines"]
    table("Where check_layer puts the edited line", header, [[len(ranks), *counts]])


def speed():
    def as_torch(layer, given):
        vjp, arrays = as_vjp(layer, given)
        return mb.check_layer(as_function(vjp), *map(torch.tensor, arrays)).verdict

    rows, checkers = [], {"check_layer, as a Function": as_torch, **CHECKERS}
    for name, width in LARGE.items():
        given = inputs(name, width, np.random.default_rng(SEED))
        size = sum(array.size for array in given if array.dtype.kind == "f")
        cells = [seconds(check, (right(name), given), "correct") for check in checkers.values()]
        rows.append([name, f"{size:,}", *cells])
    table("Time for a right layer in float64", ["Layer", "Entries", *checkers], rows)
