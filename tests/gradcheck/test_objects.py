"""Objects with forward and backward: their parameters are found, and they are left as they were."""

import pickle
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest

import manual_bp as mb

X, W = np.random.default_rng(0).normal(size=(2, 3, 3))
B = np.array([0.5, -1, 2])


def verdicts(layer, *inputs):
    return {block.name: block.verdict for block in mb.check_layer(layer, *inputs or [X]).blocks}


class Dense:
    """`spoil` multiplies the weights' gradient. Subclasses keep the same things elsewhere."""

    def __init__(self, spoil=1, dtype=float):
        self.spoil = spoil
        self.keep(W.astype(dtype), B.astype(dtype))

    def keep(self, w, b):
        self.W, self.b = w, b

    def read(self):
        return self.W, self.b

    def store(self, dw, db):
        self.dW, self.db = dw, db

    def forward(self, x):
        w, b = self.read()
        self.x, self.y = x, np.tanh(x @ w + b)
        return self.y

    def backward(self, dout):
        self.delta = dout * (1 - self.y**2)
        self.dx = self.delta @ self.read()[0].T
        self.store(self.spoil * self.x.T @ self.delta, self.delta.sum(axis=0))
        return self.dx


class InDicts(Dense):
    def keep(self, w, b):
        self.params, self.grads = {"W": w, "b": b}, {}

    def read(self):
        return self.params["W"], self.params["b"]

    def store(self, dw, db):
        self.grads = {"db": db, "dW": dw}


class InLists(Dense):
    def keep(self, w, b):
        self.params, self.grads = [w, b], [np.zeros_like(w), np.zeros_like(b)]

    def read(self):
        return self.params

    def store(self, dw, db):
        self.grads[0][...], self.grads[1][...] = dw, db


@dataclass(slots=True)
class Held:
    value: np.ndarray
    grad: np.ndarray | None = None


class InHolders(Dense):
    def keep(self, w, b):
        self.W, self.b = Held(w), Held(b)

    def read(self):
        return self.W.value, self.b.value

    def store(self, dw, db):
        self.W.grad, self.b.grad = dw, db


class ByInitials(Dense):
    def keep(self, w, b):
        self.weights, self.bias = w, b

    def read(self):
        return self.weights, self.bias


class Lazy(Dense):
    def keep(self, w, b):
        self.W = None

    def read(self):
        if self.W is None:
            self.W, self.b = np.random.default_rng().normal(size=(3, 3)), np.zeros(3)
        return self.W, self.b


class ThroughAView(Dense):
    def keep(self, w, b):
        self.W, self.b = w, b
        self.read = lambda: (w.T.T, self.b)


class Returning(Dense):
    def store(self, dw, db):
        self.both = dw, db

    def backward(self, dout):
        return super().backward(dout), *vars(self).pop("both")


class Storing(Dense):
    def forward(self, x):
        self.output = super().forward(x)

    def backward(self, dout):
        super().backward(dout)


class Updating(Dense):
    def backward(self, dout, learning_rate):
        self.rate = learning_rate / len(dout)
        return super().backward(dout)

    def store(self, dw, db):
        self.W -= self.rate * dw
        self.b = self.b - self.rate * db


@pytest.mark.parametrize(
    "kind", [Dense, InDicts, InLists, InHolders, ByInitials, Lazy, ThroughAView, Storing, Updating]
)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_parameters_and_their_gradients_are_found(kind, dtype):
    assert list(verdicts(kind(1, dtype), X.astype(dtype)).values()) == ["correct"] * 3
    assert mb.check_layer(kind(1, dtype), X.astype(dtype)).verdict == "correct"
    spoilt = verdicts(kind(np.array([[1], [1], [2]]), dtype), X.astype(dtype))
    assert list(spoilt.values()) == ["correct", "wrong", "correct"]


def test_a_gradient_matched_only_by_shape_is_never_called_wrong():
    assert verdicts(Returning()) == {"x": "correct", "self.W": "correct", "self.b": "correct"}
    assert verdicts(Returning(2))["self.W"] == "undecided"


@pytest.mark.parametrize("kind", [Dense, InLists, InHolders, Lazy, Updating])
@pytest.mark.parametrize("used", [False, True])
def test_the_object_is_left_as_it_was(kind, used):
    layer = kind(1, np.float32)
    if used:
        y = layer.forward(X)
        layer.backward(y, 0.1) if kind is Updating else layer.backward(y)
    before, attributes = pickle.dumps(vars(layer), protocol=2), dict(vars(layer))
    assert len(mb.assert_layer(layer, X).blocks) == 3
    assert pickle.dumps(vars(layer), protocol=2) == before
    assert all(value is attributes[name] for name, value in vars(layer).items())


def test_the_faulty_line_of_a_method():
    assert "self.store(self.spoil * self.x.T" in mb.check_layer(Dense(2), X).source[0].text


def test_layers_within_layers():
    class Sequence:
        def __init__(self, *layers):
            self.layers = list(layers)

        def forward(self, x):
            for layer in self.layers:
                x = layer.forward(x)
            return x

        def backward(self, dout):
            for layer in reversed(self.layers):
                dout = layer.backward(dout)
            return dout

    found = verdicts(Sequence(Dense(), InDicts(2), Dense()))
    assert len(found) == 7
    assert [name for name in found if found[name] != "correct"] == ["self.layers[1].params['W']"]


def test_a_gradient_that_is_never_stored():
    class Forgetful(Dense):
        def store(self, dw, db):
            self.dW = dw

    layer = Forgetful()
    assert verdicts(layer)["self.b"] == "undecided"
    assert mb.check_layer((layer.forward, layer.backward), X)
    layer.db = None
    assert verdicts(layer)["self.b"] == "wrong"


def test_a_constant_is_listed_as_not_checked():
    layer = SimpleNamespace(table=W)
    layer.forward, layer.backward = lambda x: x + layer.table, lambda dout: dout
    assert "no gradient for them: self.table" in mb.assert_layer(layer, X).notes[0]


def test_a_loss_with_a_target():
    class Squared:
        def forward(self, prediction, target):
            self.error = prediction - target
            return np.sum(self.error**2) / 2

        def backward(self):
            return self.error

    assert verdicts(Squared(), X, W) == {"prediction": "correct"}


def test_a_loss_whose_upstream_gradient_defaults_to_one():
    class Total:
        def forward(self, x):
            return x.sum()

        def backward(self, dout=1):
            return np.ones((3, 3))

    assert "no upstream gradient" in mb.assert_layer(Total(), X).notes[0]


def test_sending_the_gradient_through_updated_weights():
    class TooEarly(Updating):
        def backward(self, dout, learning_rate):
            super().backward(dout, learning_rate)
            return self.delta @ self.W.T

    assert verdicts(TooEarly()) == {"x": "wrong", "self.W": "correct", "self.b": "correct"}


def test_an_update_that_climbs_or_is_no_plain_step():
    class Climbing(Updating):
        def store(self, dw, db):
            super().store(-dw, -db)

    class BySign(Updating):
        def store(self, dw, db):
            super().store(np.sign(dw), np.sign(db))

    assert verdicts(Climbing())["self.W"] == "wrong"
    assert verdicts(BySign()) == {"x": "correct", "self.W": "undecided", "self.b": "undecided"}


class Accumulating(Dense):
    def keep(self, w, b):
        self.W, self.b, self.dW, self.db = w, b, np.ones_like(w), np.ones_like(b)

    def store(self, dw, db):
        self.dW += dw
        self.db += db


class Zeroing(Accumulating):
    def zero_grad(self):
        self.dW[...] = self.db[...] = 0


class RunningMean(Dense):
    def forward(self, x):
        self.stats = getattr(self, "stats", SimpleNamespace(mean=0))
        self.stats.mean = 0.9 * self.stats.mean + 0.1 * x.mean(axis=0)
        return super().forward(x)


class Recurrent(Dense):
    y = 0

    def forward(self, x):
        return super().forward(x + self.y)


class Stale(Dense):
    def forward(self, x):
        first = getattr(self, "x", x)
        super().forward(x)
        self.x = first
        return self.y


@pytest.mark.parametrize(
    ("kind", "verdict", "words"),
    [
        (Zeroing, "correct", "in self.dW and self.db from one call to the next, until self.zero_"),
        (RunningMean, "correct", "in self.stats.mean from one call to the next, which changes no"),
        (Accumulating, "undecided", "right only if these are zeroed"),
        (Recurrent, "undecided", "a second call does not repeat the first"),
        (Stale, "wrong", "in a second call, the gradient for self.W is wrong"),
    ],
)
def test_state_between_calls_is_named(kind, verdict, words):
    report = mb.check_layer(kind(), X)
    assert [block.verdict for block in report.blocks] == ["correct"] * 3
    assert [(effect.kind, effect.verdict) for effect in report.side_effects] == [("state", verdict)]
    assert words in report.side_effects[0].text
    assert report.verdict == verdict


def test_an_overwritten_attribute_is_named():
    class Square:
        def forward(self, x):
            self.slope = 2 * x
            return x * x

        def backward(self, dout):
            self.slope *= dout
            return self.slope

    assert "cache (self.slope)" in mb.check_layer(Square(), X).side_effects[0].text


def test_an_objects_own_generator_is_held_fixed():
    class Dropout:
        def __init__(self):
            self.rng, self.p = np.random.default_rng(), 0.25

        def forward(self, x, training=True):
            self.mask = (self.rng.random(x.shape) > self.p) / (1 - self.p) if training else 1
            return x * self.mask

        def backward(self, dout):
            return dout * self.mask

    report = mb.assert_layer(Dropout(), X, True)
    assert report.notes == report.side_effects == ()


def test_a_class_is_not_its_instance():
    with pytest.raises(ValueError, match="Pass an instance"):
        mb.check_layer(Dense, X)
