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
from manual_bp.checker.recognise.program import Definition, Definitions
from manual_bp.checker.recognise.styles.results import Misfit
from manual_bp.checker.recognise.styles.roles import SIZE_ROLES, by_name, roles_of, size_values
from manual_bp.checker.recognise.styles.transcript import Given, Transcript

# Names of functions that are not backprop, and that might take long or do harm if called.
OTHER = (
    r"check|numer|num_?grad|approx|finite|test|debug|train|fit|descent|optim|minimi|fmin|predict"
    r"|accura|plot|display|show|visuali|main|run|^print|^sgd|curve|^lr|logistic|linear|one_?vs|^__"
)
_EXERCISE_4: dict[str, set[float]] = {"sizes": {400, 401, 10025}, "m": {5000, 1 / 5000}}


class Style:
    """One function, read in one style. A subclass supplies `find`, `conventions` and `call`."""

    style: ClassVar[str]
    language: ClassVar[str] = "python"
    transcript: ClassVar[type[Transcript]] = Transcript
    units: Sequence[str] = ("sigmoid", "sigmoid", "cross_entropy")  # these are as in Candidate
    required: Sequence[str] = ("cost", "penalty")
    binary = "no excuse"
    depths: Sequence[int] = (2, 3, 4, 5)
    penalised = False
    sure = True
    promise = 7  # of several functions, the most promising is judged; at 0, only if it is named

    def __init__(self, program: Definitions, function: Definition, owner: Definition | None = None):
        self.program, self.function, self.owner = program, function, owner
        self.name = f"{owner.name}.{function.name}" if owner else function.name

    @classmethod
    def find(cls, program: Definitions) -> Iterator[Self]:
        """Each function that might be of this style."""
        raise NotImplementedError

    def conventions(self) -> dict[str, dict[str, str]]:
        """What varies within the style: each choice's values, likeliest first, and in words."""
        raise NotImplementedError

    def call(self, form: Form, problem: Problem, transcript: Transcript) -> None:
        """Run the code on `problem`, and put what it gives in `transcript.answer`."""
        raise NotImplementedError

    def describe(self, index: int) -> Candidate:
        declared = dict(inputs=400, hidden=25, outputs=10)  # the course's, unless the file says
        for name, value in self.program.objects.items():
            if type(value) is int and 0 < value < 1000 and (len(name) > 2 or name in self.borrowed):
                declared |= {role: value for role in roles_of(name)[:1] if role in declared}
        names = ", ".join(sorted(self.lent_names()))
        shared = ("name", "style", "language", "units", "required", "penalised", "sure", "binary")
        return Candidate(
            index=index,
            conventions=self.conventions() | {"globals": {"": names and f"globals set: {names}"}},
            promising=self.sure and self.promise >= 3 + self.penalised,
            helper=(self.owner or self.function).helper,
            depths=list(self.depths),
            declared=list(declared.values()),
            fixes=[what for what, numbers in _EXERCISE_4.items() if numbers & self.words],
            **{name: getattr(self, name) for name in shared},
        )

    @cached_property
    def words(self) -> set[Any]:
        """The names and constants in the code, and in all that it calls."""
        return {word for d in self.program.reach(self.owner or self.function) for word in d.words}

    @cached_property
    def borrowed(self) -> dict[str, str]:
        """The globals that the code reads in place of arguments, and their roles."""
        found = {}
        for name in self.program.globals_read(self.owner or self.function):
            roles = roles_of(name) if len(name) > 2 or name in ("m", "K", "X", "y", "Y") else []
            # `size` and `shape` may be NumPy's, through `import *`.
            value = ChainMap(self.program.objects, vars(np), vars(builtins)).get(name)
            if roles and "alpha" not in roles and not (callable(value) or ismodule(value)):
                found[name] = roles[0]
        return found

    def lent_names(self) -> list[str]:
        return [name for name, role in self.borrowed.items() if role in SIZE_ROLES]

    def values(self, form: Form, problem: Problem) -> dict[str, Any]:
        """A fresh value for each role."""
        return size_values(problem.sizes, problem.m)

    def lent(self, form: Form, problem: Problem) -> dict[str, Any]:
        """The values of those globals for this problem."""
        return {name: self.values(form, problem)[self.borrowed[name]] for name in self.lent_names()}

    def instance(self, transcript: Transcript, values: dict[str, Any], **named: Any) -> Any:
        """Construct the method's class from `values`, which are keyed by role."""
        assert self.owner
        name, names = self.owner.name, self.owner.parameters
        values = {"alpha": LEARNING_RATE, "lam": 0.0} | values
        usual = {1: ["sizes"], 3: ["inputs", "hidden", "outputs"]}.get(self.owner.required, [])
        roles = by_name(self.owner, list(values)) or dict(zip(names, usual, strict=False))
        if len(roles) < self.owner.required:
            raise Misfit(f"it is not clear what {name}({', '.join(names)}) takes")
        chosen = {key: values[role] for key, role in roles.items()}
        chosen |= {key: value for key, value in named.items() if key in names}
        given = {
            k: (v, transcript.literal(v) if transcript.written else "") for k, v in chosen.items()
        }
        return transcript.call(f"net = {name}", self.program.objects[name], self.owner, given)

    def invoke(
        self, target: str, net: Any, given: dict[str, Given], problem: Problem, to: Transcript
    ) -> Any:
        """Call the function, or the method of `net`: again, unless it has another to reset it."""
        name = self.function.name
        f = getattr(net, name) if self.owner else self.program.objects[name]
        resets = self.owner and re.search("zero|reset|clear", " ".join(self.owner.methods))
        for _ in range(1 if resets else problem.calls):
            result = to.call(
                f"{target} = {'net.' * bool(self.owner)}{name}", f, self.function, given
            )
        return result


def methods(program: Definitions) -> list[tuple[Definition, Definition]]:
    """Each method, and its class."""
    return [(m, owner) for owner in program.definitions.values() for m in owner.methods.values()]
