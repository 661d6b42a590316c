"""What every style has in common. A style knows how one course's code likes to be called."""

import builtins
import re
from collections import ChainMap
from collections.abc import Iterator, Sequence
from functools import cached_property
from inspect import ismodule
from typing import Any, ClassVar, Self

import numpy as np

from manual_bp.checker.recognise.exchange import LEARNING_RATE, Candidate, Form, Problem
from manual_bp.checker.recognise.program import Definition, Program
from manual_bp.checker.recognise.styles.roles import SIZE_ROLES, by_name, roles_of, size_values
from manual_bp.checker.recognise.styles.transcript import Transcript
from manual_bp.primitives import Array


class Misfit(Exception):
    """The code ran, but what it returned does not fit the network."""


class Style:
    """One function, read in one style. A subclass supplies `find`, `conventions` and `call`."""

    style: ClassVar[str]
    language: ClassVar[str] = "python"
    hidden: ClassVar[str] = "sigmoid"  # the likeliest; any other is tried too
    output: ClassVar[str] = "sigmoid"
    loss: ClassVar[str] = "cross_entropy"
    binary = "no excuse"
    transcript: ClassVar[type[Transcript]] = Transcript
    depths: Sequence[int] = (2, 3, 4, 5)
    penalised = False
    sure = True
    promise = 4  # of several functions, the most promising is judged

    def __init__(self, program: Program, function: Definition, owner: Definition | None = None):
        self.program, self.function, self.owner = program, function, owner
        self.name = f"{owner.name}.{function.name}" if owner else function.name

    @classmethod
    def find(cls, program: Program) -> Iterator[Self]:
        """Each function that might be of this style."""
        raise NotImplementedError

    def conventions(self) -> dict[str, dict[str, str]]:
        """What varies within the style: each choice's values, likeliest first, and in words."""
        raise NotImplementedError

    def call(self, form: Form, problem: Problem, transcript: Transcript) -> None:
        """Run the code on `problem`, and put what it gives in `transcript.answer`."""
        raise NotImplementedError

    def describe(self, index: int) -> Candidate:
        codes = self.program.reach(self.owner or self.function)
        declared = dict(inputs=400, hidden=25, outputs=10)  # the course's, unless the file says
        for name, value in self.program.constants.items():
            if type(value) is int and 0 < value < 1000 and (len(name) > 2 or name in self.borrowed):
                declared |= {role: value for role in roles_of(name)[:1] if role in declared}
        names = ", ".join(sorted(self.lent_names()))
        lent = {"globals": {"set": f"globals set: {names}" if names else ""}}
        return Candidate(
            index,
            self.name,
            self.style,
            self.language,
            self.conventions() | lent,
            self.hidden,
            self.output,
            self.loss,
            self.penalised,
            self.sure,
            self.sure and self.promise >= 3 + self.penalised,
            self.function.helper,
            list(self.depths),
            self.binary,
            list(declared.values()),
            sorted({c for code in codes for c in code.co_consts if type(c) is int and c < 10**6}),
        )

    @cached_property
    def borrowed(self) -> dict[str, str]:
        """The globals that the code reads in place of arguments, and their roles."""
        found = {}
        for name in self.program.globals_read(self.owner or self.function):
            roles = roles_of(name) if len(name) > 2 or name in ("m", "K", "X", "y", "Y") else []
            # `size` and `shape` may be NumPy's, through `import *`.
            value = ChainMap(self.program.constants, vars(np), vars(builtins)).get(name)
            if roles and "alpha" not in roles and not (callable(value) or ismodule(value)):
                found[name] = roles[0]
        return found

    def lent_names(self) -> list[str]:
        return [name for name, role in self.borrowed.items() if role in SIZE_ROLES]

    def lent(self, form: Form, problem: Problem) -> dict[str, Any]:
        """The values of those globals for this problem."""
        return {name: size_values(problem)[self.borrowed[name]] for name in self.lent_names()}

    def mentions(self, *names: str) -> bool:
        codes = self.program.reach(self.owner or self.function)
        return any(name in code.co_names for code in codes for name in names)

    def instance(self, transcript: Transcript, values: dict[str, Any], **named: Any) -> Any:
        """Construct the method's class from `values`, which are keyed by role."""
        assert self.owner
        names = self.owner.parameters
        values = {"alpha": LEARNING_RATE, "lam": 0.0} | values
        roles = by_name(self.owner, list(values))
        if roles is None:
            usual = {1: ["sizes"], 3: ["inputs", "hidden", "outputs"]}.get(self.owner.required)
            if usual is None:
                raise Misfit(f"it is not clear what {self.owner.name}({', '.join(names)}) takes")
            roles = dict(zip(names, usual, strict=False))
        given = {name: values[role] for name, role in roles.items()}
        given |= {name: value for name, value in named.items() if name in names}
        pairs = {
            name: (value, transcript.literal(value) if transcript.written else "")
            for name, value in given.items()
        }
        cls = self.program.get(self.owner.name)
        return transcript.call("net", self.owner.name, cls, names, **pairs)


def methods(program: Program, pattern: str) -> Iterator[tuple[Definition, Definition]]:
    """Each method with a matching name, and its class."""
    for owner in program.definitions.values():
        for method in owner.methods.values():
            if re.fullmatch(pattern, method.name, re.IGNORECASE):
                yield method, owner


def numbers(value: Any) -> Array | None:
    """A float64 copy of a number or an array of any library; None for anything else."""
    if value is None or isinstance(value, str | bytes | dict | tuple):
        return None
    try:
        array = np.asarray(value.detach() if hasattr(value, "detach") else value)
        if array.dtype.kind == "c":
            array = np.where(array.imag, np.nan, array.real)
        return array.astype(np.float64)
    except (TypeError, ValueError):
        return None


def joined(bias: Any, weights: Any, theta: Array, name: str, transposed: bool = False) -> Array:
    """∂J/∂Θ from its two parts. Weights are out × in, or in × out if `transposed`."""
    b, W = numbers(bias), numbers(weights)
    shape = theta[:, 1:].T.shape if transposed else theta[:, 1:].shape
    if W is None or W.size != theta[:, 1:].size:
        raise Misfit(f"the gradient of {name}'s weights {_found(W)}, but they have shape {shape}")
    if b is None or b.size not in (1, len(theta)):
        raise Misfit(f"the gradient of {name}'s {len(theta)} biases {_found(b)}")
    W = W.reshape(shape)
    return np.column_stack((np.broadcast_to(b.ravel(), len(theta)), W.T if transposed else W))


def named_parameters(problem: Problem, transposed: bool, letter: str = "W") -> dict[str, Array]:
    """W1, b1, W2, ...: W is out × in and b a column, or W is in × out and b is flat."""
    named = {}
    for l, theta in enumerate(problem.thetas, start=1):
        named[f"{letter}{l}"] = (theta[:, 1:].T if transposed else theta[:, 1:]).copy()
        named[f"b{l}"] = (theta[:, 0] if transposed else theta[:, :1]).copy()
    return named


def read_named(grads: Any, problem: Problem, transposed: bool, transcript: Transcript) -> None:
    """Read the dict called `grads`, whose keys are dW1, db1, ... or W1, b1, ..."""
    if not isinstance(grads, dict):
        if grads is None:
            return
        raise Misfit(f"the gradient is a {type(grads).__name__}, not a dict of dW1, db1, ...")
    keys = {str(k).lower().removeprefix("d"): k for k, v in grads.items() if v is not None}
    if not any(re.fullmatch(r"[wb]\d+", key) for key in keys):
        return
    layers, written = [], []
    for l, theta in enumerate(problem.thetas, start=1):
        b, W = keys.get(f"b{l}"), keys.get(f"w{l}")
        layers.append(joined(grads.get(b), grads.get(W), theta, f"layer {l}", transposed))
        written.append(f"np.c_[np.ravel(grads[{b!r}]), grads[{W!r}]{'.T' * transposed}]")
    transcript.answer.gradients["grads"] = layers
    transcript.answer.layers["grads"] = written


def _found(array: Array | None) -> str:
    return "is missing" if array is None else f"has shape {array.shape}"
