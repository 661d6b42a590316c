"""Backprop in each style, written as learners write it, with slots where it can go wrong.

A slot is `<name: right code>`. A mistake, or another convention, fills some slots differently.
None of this shares code with the checker.
"""

from typing import NamedTuple

Edit = dict[str, str | None]


class Template(NamedTuple):
    suffix: str
    text: str
    conventions: list[list[Edit]]  # one edit is taken from each list
    mistakes: list[tuple[str, Edit]]


_SIGMOID = """
import numpy as np

def sigmoid(z):
    return 1 / (1 + np.exp(-z))

def sigmoid_gradient(z):
    return <slope: sigmoid(z) * (1 - sigmoid(z))>
"""

NG = Template(
    ".py",
    _SIGMOID
    + """
n_hidden, n_labels = 4, 3

def <name: nnCostFunction>(<arguments: params, n_in, n_hidden, n_labels, X, y, lam>):
    <prepare: pass>
    m = len(y)
    a1 = <a1: np.c_[np.ones(m), X]>
    cut = n_hidden * a1.shape[1]
    Theta1 = params[:cut].reshape(n_hidden, -1, order=<order: "C">)
    Theta2 = params[cut:].reshape(n_labels, n_hidden + 1, order=<order: "C">)
    Y = <Y: np.eye(n_labels)[y - 1]>
    z2 = a1 @ Theta1.T
    a2 = np.c_[np.ones(m), sigmoid(z2)]
    h = sigmoid(a2 @ Theta2.T)
    squares = sum(np.sum(<penalised: T[:, 1:]> ** 2) for T in (Theta1, Theta2))
    loss = <loss: -Y * np.log(h) - (1 - Y) * np.log(1 - h)>
    J = np.sum(loss) <cost_mean: / m> + <cost_penalty: lam / (2 * m)> * squares
    D1, D2 = np.zeros(Theta1.shape), np.zeros(Theta2.shape)
    for t in range(m):
        d3 = <d3: h[t] - Y[t]>
        d2 = (Theta2.T @ d3)<drop: [1:]> <times: * sigmoid_gradient(z2[t])>
        D1 <add: +=> np.outer(d2, a1[t])
        D2 <add: +=> np.outer(d3, a2[t])
    G1, G2 = <G1: D1 / m>, <G2: D2 / m>
    for G, T in ((G1, Theta1), (G2, Theta2)):
        G += <penalty: lam / m> * <pull: np.c_[np.zeros(len(T)), T[:, 1:]]>
        <after: pass>
    grad = np.concatenate([G.ravel(<unroll: "C">) for G in (G1, G2)])
    return <result: J, grad>
""",
    [
        [{}, {"order": '"F"', "unroll": '"F"'}],
        [
            {},
            {"Y": "np.eye(n_labels)[y.ravel()]"},
            {"Y": "y"},
            {"Y": "1.0 * (y == np.arange(1, n_labels + 1))"},
            {"Y": "np.eye(y.max())[y[:, 0] - 1]"},
        ],
        [{}, {"a1": "X"}],
        [
            {},
            {"name": "backprop", "arguments": "params, X, y, lam"},
            {"name": "cost_grad", "arguments": "params, X, y, lam, n_in, n_hidden, n_labels"},
        ],
        [{}, {"result": "np.matrix(J), grad[:, None]"}, {"result": "grad, J"}],
    ],
    [
        ("missing-mean", {"G1": "D1", "G2": "D2"}),
        ("missing-mean", {"cost_mean": ""}),
        ("missing-mean", {"G1": "D1"}),
        ("missing-mean", {"G1": "D1", "G2": "D2", "cost_mean": ""}),
        ("mean-twice", {"G1": "D1 / m / m"}),
        ("wrong-sign", {"d3": "Y[t] - h[t]"}),
        ("wrong-sign", {"loss": "Y * np.log(h) + (1 - Y) * np.log(1 - h)"}),
        ("wrong-scale", {"G2": "D2 / (2 * m)"}),
        ("wrong-scale", {"G1": "D1 / m * (1 + 1e-9)"}),
        ("bias-regularised", {"pull": "T"}),
        ("bias-regularised", {"penalised": "T"}),
        ("bias-regularised", {"pull": "T", "penalised": "T"}),
        ("first-row-exempt", {"pull": "np.r_[0 * T[:1], T[1:]]", "penalised": "T[1:]"}),
        ("bias-gets-lambda", {"pull": "np.c_[np.ones(len(T)), T[:, 1:]]"}),
        ("missing-regularisation", {"penalty": "0", "pull": None}),
        (
            "missing-regularisation",
            {"penalty": "0", "cost_penalty": "0", "pull": None, "penalised": None},
        ),
        ("regularisation-scale", {"cost_penalty": "lam / 2 * m"}),
        ("regularisation-scale", {"penalty": "lam / (2 * m)"}),
        ("regularisation-scale", {"penalty": "2 * lam / m", "cost_penalty": "lam / m"}),
        ("derivative-of-activation", {"times": "* sigmoid_gradient(a2[t, 1:])", "slope": None}),
        ("missing-derivative", {"times": "", "slope": None}),
        ("wrong-derivative", {"slope": "z * (1 - z)"}),
        ("extra-output-derivative", {"d3": "(h[t] - Y[t]) * h[t] * (1 - h[t])"}),
        ("missing-output-derivative", {"loss": "(h - Y) ** 2 / 2", "d3": None}),
        ("wrong-bias-column", {"drop": "[:-1]"}),
        ("transposed-gradient", {"unroll": '"CF".replace(<order: "C">, "")'}),
        ("last-example-only", {"add": "="}),
        ("missing-bias-gradient", {"after": "G[:, 0] = 0", "pull": None}),
        ("mutates-input", {"after": "T[:, 0] = 0"}),
    ],
)

OCTAVE = Template(
    ".m",
    """function [J grad] = nnCostFunction(nn_params, input_layer_size, ...
                                   hidden_layer_size, num_labels, X, y, lambda)
cut = hidden_layer_size * (input_layer_size + 1);
Theta1 = reshape(nn_params(1:cut), hidden_layer_size, []);
Theta2 = reshape(nn_params(cut + 1:end), num_labels, []);
m = size(X, 1)<semicolon: ;>
Y = <Y: eye(num_labels)(y, :)>;
a1 = [ones(m, 1) X];
z2 = a1 * Theta1';
a2 = [ones(m, 1) sigmoid(z2)];
h = sigmoid(a2 * Theta2');
squares = <squares: sumsq(Theta1(:, 2:end)(:)) + sumsq(Theta2(:, 2:end)(:))>;
J = -sum(sum(Y .* log(h) + (1 - Y) .* log(1 - h))) / m + <cost_penalty: lambda / (2 * m)> * squares;
d3 = <d3: h - Y>;
d2 = (d3 * Theta2)<drop: (:, 2:end)> <times: .* sigmoid(z2) .* (1 - sigmoid(z2))>;
<spare: Theta1(:, 1) = 0; Theta2(:, 1) = 0;>
G1 = d2' * a1 <mean: / m> + lambda / m * Theta1;
G2 = d3' * a2 <mean: / m> + lambda / m * Theta2;
grad = <grad: [G1(:); G2(:)]>;
end

function g = sigmoid(z)
g = 1 ./ (1 + exp(-z));
end
""",
    [[{}, {"Y": "y == 1:num_labels"}], [{}, {"semicolon": ""}]],
    [
        ("missing-mean", {"mean": ""}),
        ("wrong-sign", {"d3": "Y - h"}),
        ("bias-regularised", {"spare": "", "squares": "sumsq(nn_params)"}),
        ("first-row-exempt", {"spare": "Theta1(1, :) = 0; Theta2(1, :) = 0;"}),
        ("bias-gets-lambda", {"spare": "Theta1(:, 1) = 1; Theta2(:, 1) = 1;"}),
        ("regularisation-scale", {"cost_penalty": "lambda / 2 * m"}),
        ("missing-derivative", {"times": ""}),
        ("wrong-derivative", {"times": ".* z2 .* (1 - z2)"}),
        ("extra-output-derivative", {"d3": "(h - Y) .* h .* (1 - h)"}),
        ("wrong-bias-column", {"drop": "(:, 1:end - 1)"}),
        ("transposed-gradient", {"grad": "[G1'(:); G2'(:)]"}),
    ],
)

_LAYERED = (
    _SIGMOID
    + """
def {header}:
    m, a, z = len(X), [X], [None]
    for T in thetas:
        z.append(np.c_[np.ones(m), a[-1]] @ T.T)
        a.append(sigmoid(z[-1]))
    first = delta = <delta: a[-1] - Y>
    grads, new = [], [T.copy() for T in thetas]
    for l in reversed(range(len(thetas))):
        G = delta.T @ np.c_[np.ones(m), a[l]] <mean: / m>
        G<columns: [:, 1:]> += lam / m * thetas[l]<columns: [:, 1:]>
        grads.insert(0, G)
        {update}
        if l:
            delta = (<source: delta> @ <through: thetas>[l])<drop: [:, 1:]>
            delta = delta <times: * sigmoid_gradient(z[l])>
    {ending}
"""
)
_LAYERED_MISTAKES = [
    ("missing-mean", {"mean": ""}),
    ("mean-twice", {"times": "* sigmoid_gradient(z[l]) / m", "slope": None}),
    ("wrong-sign", {"delta": "Y - a[-1]"}),
    ("wrong-scale", {"mean": "/ m * (1 + 1e-9 * (l == 0))"}),
    ("bias-regularised", {"columns": "[:]"}),
    ("derivative-of-activation", {"times": "* sigmoid_gradient(a[l])", "slope": None}),
    ("wrong-derivative", {"slope": "1 - np.tanh(z) ** 2"}),
    ("wrong-bias-column", {"drop": "[:, :-1]"}),
    ("output-delta-reused", {"source": "first"}),
]

NATIVE = Template(
    ".py",
    _LAYERED.format(
        header="cost_and_gradient(<weights: thetas>, X, Y, lam=0.0)",
        update="",
        ending="J = -np.sum(Y * np.log(a[-1]) + (1 - Y) * np.log(1 - a[-1])) / m\n"
        "    return J + lam / (2 * m) * sum(np.sum(T[:, 1:] ** 2) for T in thetas), grads",
    ).replace("    m, a, z =", "    <unpack: pass>\n    m, a, z ="),
    [[{}, {"weights": "net", "unpack": "thetas = net.thetas"}]],
    _LAYERED_MISTAKES,
)

STEP = Template(
    ".py",
    _LAYERED.format(
        header="train_step(thetas, X, Y, lam, alpha)",
        update="new[l] -= alpha * G",
        ending="<ending: return new>",
    ),
    [[{}, {"ending": "thetas[:] = new"}]],
    [*_LAYERED_MISTAKES, ("updated-too-early", {"through": "new"})],
)

DEEPLEARNING_AI = Template(
    ".py",
    """
import numpy as np

def L_model_forward(X, parameters):
    caches, A, L = [], X, len(parameters) // 2
    for l in range(1, L + 1):
        W, b = parameters["W" + str(l)], parameters["b" + str(l)]
        Z = W @ A + b
        caches.append((A, W, Z))
        A = <g: np.maximum(Z, 0)> if l < L else 1 / (1 + np.exp(-Z))
    return A, caches

def compute_cost(AL, Y):
    logs = Y * np.log(AL <epsilon: >) + (1 - Y) * np.log(1 - AL <epsilon: >)
    return np.squeeze(-np.sum(logs) <cost_mean: / Y.shape[1]>)

def slope(Z):
    return <slope: 1.0 * (Z != np.minimum(Z, 0))>

def L_model_backward(AL, Y, caches):
    grads, m = {}, Y.shape[1]
    dZ = <dZ: AL - Y>
    for l in reversed(range(len(caches))):
        A, W, _ = caches[l]
        grads["dW" + str(l + 1)] = <dW: dZ @ A.T / m>
        grads["db" + str(l + 1)] = <db: np.sum(dZ, axis=1, keepdims=True) / m>
        if l:
            dZ = W.T @ dZ <times: * slope(caches[l - 1][2])>
    return grads
""",
    [
        [{}, {"g": "np.tanh(Z)", "slope": "1 - np.tanh(Z) ** 2"}],
        [{}, {"epsilon": "+ 1e-8"}],
        [{}, {"dZ": "-(Y / AL - (1 - Y) / (1 - AL)) * AL * (1 - AL)"}],
    ],
    [
        ("missing-mean", {"db": "np.sum(dZ, axis=1, keepdims=True)"}),
        ("missing-mean", {"cost_mean": ""}),
        ("mean-twice", {"db": "np.mean(dZ, axis=1, keepdims=True) / m"}),
        ("wrong-sign", {"dZ": "Y - AL"}),
        ("wrong-scale", {"dW": "dZ @ A.T / m * (2 if l == 1 else 1)"}),
        ("missing-derivative", {"times": "", "slope": None}),
        ("wrong-derivative", {"slope": "np.exp(-Z) / (1 + np.exp(-Z)) ** 2"}),
        ("extra-output-derivative", {"dZ": "(AL - Y) * AL * (1 - AL)"}),
        ("missing-bias-gradient", {"db": "np.zeros((len(W), 1))"}),
        ("transposed-gradient", {"dW": "A @ dZ.T / m"}),
    ],
)

NIELSEN = Template(
    ".py",
    _SIGMOID
    + """
class Cost:
    @staticmethod
    def fn(a, y):
        return <fn: np.sum((a - y) ** 2) / 2>

class Network:
    def __init__(self, sizes):
        self.num_layers = len(sizes)
        self.biases = [np.random.randn(n, 1) for n in sizes[1:]]
        self.weights = [np.random.randn(n, k) for k, n in zip(sizes, sizes[1:])]
        <cost: pass>

    def feedforward(self, a):
        for b, w in zip(self.biases, self.weights):
            a = sigmoid(w @ a + b)
        return a

    def backprop(self, x, y):
        a, z = [x], []
        for b, w in zip(self.biases, self.weights):
            z.append(w @ a[-1] + b)
            a.append(sigmoid(z[-1]))
        first = delta = <error: (a[-1] - y)> <output_slope: * sigmoid_gradient(z[-1])>
        nabla_b, nabla_w = [], []
        for l in range(1, self.num_layers):
            nabla_b.insert(0, <db: delta>)
            nabla_w.insert(0, <dw: delta @ a[-l - 1].T>)
            if l + 1 < self.num_layers:
                delta = self.weights[-l].T @ <source: delta> <times: * sigmoid_gradient(z[-l - 1])>
        return nabla_b, nabla_w
""",
    [
        [{}, {"output_slope": "", "fn": "-np.sum(y * np.log(a) + (1 - y) * np.log(1 - a))"}],
        [{}, {"cost": "self.cost = Cost"}],
    ],
    [
        ("wrong-sign", {"error": "(y - a[-1])"}),
        ("wrong-scale", {"db": "3 * delta"}),
        ("derivative-of-activation", {"times": "* sigmoid_gradient(a[-l - 1])", "slope": None}),
        ("missing-derivative", {"times": "", "slope": None}),
        ("wrong-derivative", {"slope": "z * (1 - z)"}),
        ("output-delta-reused", {"source": "first"}),
        ("missing-bias-gradient", {"db": "0 * delta"}),
        (
            "missing-output-derivative",
            {"output_slope": "", "fn": "np.sum((a - y) ** 2) / 2", "cost": "self.cost = Cost"},
        ),
    ],
)

CS231N = Template(
    ".py",
    """
import numpy as np

class TwoLayerNet:
    def __init__(self, input_size, hidden_size, output_size, std=1e-4):
        self.params = {
            "W1": std * np.random.randn(input_size, hidden_size), "b1": np.zeros(hidden_size),
            "W2": std * np.random.randn(hidden_size, output_size), "b2": np.zeros(output_size),
        }

    def loss(self, X, y=None, reg=0.0):
        W1, b1, W2, b2 = (self.params[key]<cast: > for key in ("W1", "b1", "W2", "b2"))
        N, c = len(X), <c: 0.5>
        hidden = np.maximum(0, X @ W1 + b1)
        e = np.exp(hidden @ W2 + b2)
        p = e / e.sum(axis=1, keepdims=True)
        loss = -np.log(p[range(N), y]).mean()
        loss += <cost_penalty: c * reg> * (np.sum(W1**2) + np.sum(W2**2))
        p[range(N), y] -= 1
        d = <d: p / N>
        dh = d @ W2.T <times: * (hidden != 0)>
        grads = {
            "W2": hidden.T @ d + <penalty: 2 * c * reg> * W2,
            "b2": <b2: d.sum(axis=0)> + <bias: 0> * b2,
            "W1": X.T @ dh + <penalty: 2 * c * reg> * W1, "b1": dh.sum(axis=0) + <bias: 0> * b1,
        }
        <after: pass>
        return loss, grads
""",
    [[{}, {"c": "1"}], [{}, {}, {"cast": ".astype(np.float32)"}]],
    [
        ("missing-mean", {"d": "p"}),
        ("mean-twice", {"b2": "d.mean(axis=0)", "d": None}),
        ("wrong-sign", {"d": "-p / N"}),
        ("bias-regularised", {"bias": "2 * c * reg", "penalty": None}),
        ("missing-regularisation", {"penalty": "0"}),
        ("missing-regularisation", {"cost_penalty": "0"}),
        ("regularisation-scale", {"penalty": "c * reg", "cost_penalty": None}),
        ("missing-derivative", {"times": ""}),
        ("mutates-input", {"after": 'self.params["W2"] *= 0.5'}),
    ],
)

TEMPLATES = {
    "ng": NG,
    "octave": OCTAVE,
    "native": NATIVE,
    "step": STEP,
    "deeplearning.ai": DEEPLEARNING_AI,
    "nielsen": NIELSEN,
    "cs231n": CS231N,
}
