"""The ways to write a layer as two functions, and what else they may get wrong."""

import random
import re

import numpy as np
import pytest

import manual_bp as mb

X, W = np.random.default_rng(0).normal(size=(2, 3, 3))
LABELS = np.array([0, 2, 2])


def verdicts(layer, *inputs, **keywords):
    report = mb.check_layer(layer, *inputs, **keywords)
    return {block.name: block.verdict for block in report.blocks}


def negated(backward):
    def wrong(*arguments, **keywords):
        gradient = backward(*arguments, **keywords)
        return (-gradient[0], *gradient[1:]) if isinstance(gradient, tuple) else -gradient

    wrong.__wrapped__ = backward
    return wrong


FORMS = {
    "ufunc": (np.sin, lambda g, x: g * np.cos(x), X),
    "cache named x": (lambda x: (x**2, x), lambda g, x: 2 * g * x, X),
    "cache of None": (lambda x: (2 * x, None), lambda g, c: 2 * g, X),
    "cache first": (lambda x: (np.exp(x),) * 2, lambda cache, g: cache * g, X),
    "two outputs": (lambda x: (np.sin(x), x**2), lambda g, x: g[0] * np.cos(x) + 2 * g[1] * x, X),
    "an upstream each": (lambda x: (x**2, 3 * x, x), lambda a, b, c: 2 * a * c + 3 * b, X),
    "dict of outputs": (lambda x: {"y": 2 * x, "n": 3}, lambda g, x: 2 * g["y"], X),
    "indices out": (lambda x: (x.max(0), x.argmax(0)), lambda g, x: g[0] * (x == x.max(0)), X),
    "any inputs": (lambda *xs: xs[0] * xs[1], lambda g, *xs: (g * xs[1], g * xs[0]), X, W),
    "a gain named g": (lambda x, g: x * g, lambda g, x, gain: (g * gain, g * x), X, W),
    "some inputs, by name": (lambda x, b: x**2 + b, lambda g, x: (2 * g * x, g), X, W),
    "upstream last": (lambda x: x**2, lambda x, g: 2 * g * x, X),
    "upstream alone": (lambda x: x.T, lambda g: g.T, X),
    "a loss without upstream": (lambda x: np.sum(x**2), lambda x: 2 * x, X),
    "Python floats": (lambda a, b: a * b, lambda g, a, b: (g * b, g * a), 2.0, 3.0),
    "a list of floats": (lambda x: x**2, lambda g, x: 2 * g * x, [0.5, 2]),
    "a float setting": (lambda x, p: x**p, lambda g, x, p: g * p * x ** (p - 1), X, 2.0),
    "None for the rest": (lambda x, i: x[i], lambda g, x, i: (np.eye(3)[i].T @ g, None), X, LABELS),
    "an infinite mask": (lambda x, m: np.exp(x + m), lambda g, x, m: (g * np.exp(x + m),) * 2, X,
                         np.where(np.eye(3), -np.inf, 0)),
    "infinite outputs": (lambda x: np.where(W > 0, x, -np.inf), lambda g, x: g * (W > 0), X),
}  # fmt: skip


@pytest.mark.parametrize("name", FORMS)
def test_each_form_is_read(name):
    forward, backward, *inputs = FORMS[name]
    assert mb.check_layer((forward, backward), *inputs).verdict == "correct"
    assert mb.check_layer((forward, negated(backward)), *inputs).verdict == "wrong"


def test_other_arguments_pass_through_untouched():
    settings, mask = {"mode": "train", "eps": 0.1, "mean": np.zeros(3)}, W > 0

    def forward(x, keep, size, given, *, scale):
        assert (keep is mask, size, given is settings) == (True, (2, 2), True)
        given["mean"] += x.mean(axis=0)
        return scale * x * keep, keep

    def backward(g, cache, scale):
        return scale * g * cache

    assert verdicts((forward, backward), X, mask, (2, 2), settings, scale=W) == {"x": "correct"}
    assert not settings["mean"].any()


def test_nested_inputs_are_named_by_their_paths():
    def forward(params, xs):
        return (xs[0] * xs[1]) @ params["W"] * params["n"]

    def backward(g, params, xs):
        dx = 2 * g @ params["W"].T
        return {"dW": 2 * (xs[0] * xs[1]).T @ g}, [dx * xs[1], dx]

    found = verdicts((forward, backward), {"W": W, "n": 2}, [X, X])
    assert found == {"params['W']": "correct", "xs[0]": "correct", "xs[1]": "wrong"}


def test_none_for_an_array_that_matters_is_undecided():
    layer = (lambda x, y: x * y), (lambda g, x, y: (g * y, None))
    assert verdicts(layer, X, W) == {"x": "correct", "y": "undecided"}
    assert mb.check_layer((layer[0], lambda g, x, y: g * y), X, y=W)
    assert verdicts((layer[0], lambda g, x, y: (None, None)), X, W) == {"x": "wrong", "y": "wrong"}


def test_a_gradient_of_the_wrong_shape_is_named():
    x, b = mb.check_layer((lambda x, b: x + b, lambda g, x, b: (g, g)), X, W[0]).blocks
    assert (x.verdict, b.verdict, b.notes) == ("correct", "wrong", ("backward has shape (3, 3).",))


def test_complex_gradients_in_either_convention():
    z, c = X + 1j * W, 2 - 3j

    def check(backward):
        return mb.check_layer((lambda z: c * z * z, backward), z)

    assert check(lambda g, z: g * np.conj(2 * c * z)).notes == ()
    assert "JAX's" in check(lambda g, z: g * 2 * c * z).notes[0]
    assert check(lambda g, z: g * 2 * c * z).verdict == "correct"
    wrong = check(lambda g, z: g * 2 * c * np.conj(z))
    assert [(b.name, b.verdict) for b in wrong.blocks] == [("z.real", "wrong"), ("z.imag", "wrong")]


def test_a_real_input_needs_a_real_gradient():
    assert mb.check_layer((np.fft.fft, lambda g, a: 3 * np.fft.ifft(g).real), X)
    assert "real part" in str(mb.check_layer((np.fft.fft, lambda g, a: 3 * np.fft.ifft(g)), X))


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda g: np.clip(g, -5, 5), "clipped"),
        (np.abs, "not linear"),
        (lambda g: g + 0.01, "not zero"),
        (np.ones_like, "ignores the upstream"),
    ],
)
def test_backward_must_be_linear_in_the_upstream_gradient(spoil, words):
    (block,) = mb.check_layer((np.exp, lambda g, x: spoil(g) * np.exp(x)), X).blocks
    assert (block.verdict, block.pattern) == ("wrong", "nonlinear")
    assert words in block.notes[0]


GENERATOR = np.random.default_rng(1)


@pytest.mark.parametrize(
    "draw",
    [
        lambda: np.random.rand(3, 3),  # noqa: NPY002
        lambda: GENERATOR.random((3, 3)),
        lambda: np.random.default_rng().random((3, 3)),
        lambda: np.array([random.random() for _ in range(3)]),
    ],
    ids=["global", "generator", "unseeded", "random"],
)
def test_random_draws_are_held_fixed_and_left_as_found(draw):
    def state():
        legacy = np.random.get_state()  # noqa: NPY002
        return legacy[1].tolist(), legacy[2], GENERATOR.bit_generator.state, random.getstate()

    def forward(x):
        noise = draw()
        return x * noise, {"noise": noise}

    before = state()
    assert mb.check_layer((forward, lambda g, cache: g * cache["noise"]), X)
    report = mb.check_layer((forward, lambda g, cache: g * draw()), X)
    assert report.verdict == "wrong"
    assert "draws random numbers" in str(report)
    assert state() == before
    assert np.random.default_rng().random() != np.random.default_rng().random()


def test_noise_that_cannot_be_held_fixed_is_undecided():
    noise = random.SystemRandom()
    report = mb.check_layer((lambda x: x * noise.random(), lambda g, x: g / 2), X)
    assert report.verdict == "undecided"
    assert "different values" in str(report)


def scaling_its_upstream(g, x):
    g *= 2 * x
    return g


def scaling_the_input(g, x):
    x *= 2
    return g * x


def scaling_the_cache(g, cache):
    cache["copy"] *= 2
    return g * cache["copy"]


def scaling_the_output(g, cache):
    cache *= g
    return cache


@pytest.mark.parametrize(
    ("forward", "backward", "kind", "words"),
    [
        (np.square, scaling_its_upstream, "upstream", "overwrites its upstream gradient"),
        (lambda x: np.negative(x, out=x), lambda g, x: -g, "input", "overwrites its input x"),
        (lambda x: x * x, scaling_the_input, "input", "backward overwrites the input x"),
        (lambda x: (x * x, {"copy": +x}), scaling_the_cache, "cache", "cache['copy']"),
        (lambda x: (np.exp(x),) * 2, scaling_the_output, "cache", "forward's output"),
    ],
)  # fmt: skip
def test_what_is_overwritten_is_named(forward, backward, kind, words):
    x = X.copy()
    report = mb.check_layer((forward, backward), x)
    assert (report.verdict, report.blocks[0].verdict) == ("undecided", "correct")
    assert [effect.kind for effect in report.side_effects] == [kind]
    assert words in report.side_effects[0].text
    np.testing.assert_array_equal(x, X)


def test_an_accumulator_that_is_never_reset():
    total = np.zeros((3, 3))

    def backward(g, x, w):
        total[...] += x.T @ g
        return g @ w.T, total

    report = mb.check_layer((lambda x, w: x @ w, backward), X, W)
    assert report.verdict == "wrong"
    assert "keeps state in total" in str(report)
    assert "the gradient for w is wrong" in report.side_effects[0].text
    assert not total.any()


def test_a_cache_that_all_calls_share():
    shared = {}

    def forward(x):
        shared["y"] = np.exp(x)
        return shared["y"], shared

    report = mb.check_layer((forward, lambda g, cache: g * cache["y"]), X)
    assert report.verdict == "undecided"
    assert "forward is called twice" in report.side_effects[0].text
    assert shared == {}


@pytest.mark.parametrize(
    ("layer", "inputs", "message"),
    [
        (np.sin, [X], "layer must be a pair (forward, backward)"),
        ((np.sin, None), [X], "layer must be a pair"),
        ((lambda x: x, lambda g, x: g), [X, W], "cannot take these inputs"),
        ((lambda x: None, lambda g, x: g), [X], "forward returned None"),
        ((lambda x: x > 0, lambda g, x: 0 * x), [X], "forward must return floating-point numbers"),
        ((lambda x: x, lambda a, b, c: a), [X], "must take (upstream, cache)"),
        ((lambda x: x, lambda g, x: None), [X], "but it returned None"),
        ((lambda x, w: x * w, lambda g, x, w: g * w), [X, W], "in order (x, w)"),
        ((lambda x: x, lambda g, x: (g, g)), [X], "a tuple of length 2"),
        ((lambda x: 2.0 * x, lambda g, x: 2 * g), [LABELS], "write 2.0 for 2"),
        ((lambda x: x, lambda g, x: g), [np.array([1, np.nan])], "x[1] is nan"),
    ],
)
def test_bad_input_names_its_cause(layer, inputs, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        mb.check_layer(layer, *inputs)


def test_the_layers_own_exception_reaches_the_user():
    with pytest.raises(KeyError, match="typo"):
        mb.check_layer((lambda x: (x, {}), lambda g, cache: cache["typo"]), X)


def test_nan_in_the_output_is_undecided():
    report = mb.check_layer((np.log, lambda g, x: g / x), X)
    assert report.verdict == "undecided"
    assert "NaN" in str(report)
