"""All that passes between the judge and a submission: questions one way, numbers the other.

Across a process boundary these travel as JSON. None of them holds an expected value.
"""

import base64
import json
from dataclasses import dataclass, field, is_dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from manual_bp.primitives import Array

Variant = tuple[str, str, str]  # hidden, output, loss
Form = dict[str, str]  # one way to call a function: a value for each of its style's conventions

ADAPTER = "adapter"  # the name of a function that was written for us to call
LEARNING_RATE = 0.5  # the α given to a function that updates


class Stopped(Exception):
    """The submission can answer no more questions; the message says why."""


@dataclass(frozen=True, eq=False)
class Problem:
    """A network and its examples, in the notation of equations.py."""

    thetas: list[Array]
    X: Array
    Y: Array
    lam: float
    variant: Variant
    biases: bool = True  # if not, column 0 of each Θ is zero, and the code never sees it
    integers: bool = False  # X is passed as integers
    calls: int = 1  # how often one instance is asked; the last answer counts

    @property
    def sizes(self) -> tuple[int, ...]:
        return (self.X.shape[1], *map(len, self.thetas))

    @property
    def m(self) -> int:
        return len(self.X)

    def matrices(self) -> list[Array]:
        """The Θ as the code is given them, and `inputs` its X: copies."""
        return [(theta if self.biases else theta[:, 1:]).copy() for theta in self.thetas]

    def inputs(self) -> Array:
        return self.X.astype(int if self.integers else float)


@dataclass(frozen=True)
class Candidate:
    """A function that may be the backprop, and the ways in which it might want to be called."""

    index: int
    name: str
    style: str
    language: str
    conventions: dict[str, dict[str, str]]  # convention -> value -> the same in words
    units: list[str]  # its course's hidden, output and loss; "" where the course has several
    required: list[str]  # "cost" and "penalty", if its course asks for them
    penalised: bool  # it takes λ
    sure: bool  # every argument was recognised
    promising: bool  # and its name says that it computes a gradient or a cost
    helper: bool  # it may give the cost, but is not itself to be judged
    depths: list[int]  # how many Θ it might take
    binary: str  # that it handles only one output is "likely", "possible" or "no excuse"
    declared: list[int]  # the sizes that it would fix, if it fixes them
    fixes: list[str]  # "sizes" and "m", if exercise 4's are written in it


@dataclass(frozen=True)
class Failure:
    """Why code did not run, at which of the user's lines."""

    message: str
    where: str = ""
    source: str = ""
    certain: bool = False  # no other way of calling would avoid it


class Assignment(NamedTuple):
    """A line of the user's, and a value that it gave to a variable."""

    line: int
    where: str
    text: str
    value: Array


@dataclass
class Answer:
    """What one call gave. Each cost and gradient is under the expression that reaches it."""

    costs: dict[str, float] = field(default_factory=dict)
    gradients: dict[str, list[Array]] = field(default_factory=dict)
    h: Array | None = None
    failure: Failure | None = None
    misfit: str = ""  # arrays came back, but not in the shape of a gradient
    flaws: dict[str, str] = field(default_factory=dict)  # mistakes seen on the spot, and a test
    script: list[str] = field(default_factory=list)  # the call, as a user would write it
    layers: dict[str, list[str]] = field(default_factory=dict)  # expressions for each ∂J/∂Θ
    assigned: list[Assignment] = field(default_factory=list)  # Octave's, in order


class Submission(Protocol):
    """Someone's code, wherever it runs."""

    def candidates(self) -> list[Candidate]: ...

    def run(self, index: int, form: Form, problem: Problem, script: bool = False) -> Answer: ...


def dumps(message: Any) -> bytes:
    return json.dumps(message, default=_plain).encode()


def loads(line: bytes) -> Any:
    return json.loads(line, object_hook=_restored)


def _plain(value: Any) -> dict[str, Any]:
    if is_dataclass(value):
        return vars(value)
    data = base64.b64encode(np.ascontiguousarray(value, dtype=np.float64).tobytes())
    return {"shape": value.shape, "float64": data.decode()}


def _restored(value: dict[str, Any]) -> Any:
    if "float64" in value:
        return np.frombuffer(base64.b64decode(value["float64"])).reshape(value["shape"])
    return value
