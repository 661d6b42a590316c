"""What a user can say in place of a guess, and the limits that a file runs under."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from os.path import isfile

from manual_bp.checker.recognise.exchange import Variant
from manual_bp.checker.recognise.styles import STYLES
from manual_bp.checker.recognise.styles.roles import ROLES
from manual_bp.variants import UNITS

CHOICES = {
    "style": tuple(style.style for style in STYLES),
    "order": ("rows", "columns"),
    "labels": ("1..K", "0..K-1", "one-hot"),
    "inputs": ("rows", "ones", "ones-counted", "columns", "ones-columns", "flat", "ones-flat"),
    "penalty": ("half", "whole"),
}


@dataclass(frozen=True)
class Options:
    """None means "work it out". docs/courses.md describes each field."""

    function: str | None = None
    cost: str | None = None
    style: str | None = None
    arguments: str | None = None
    order: str | None = None
    labels: str | None = None
    inputs: str | None = None
    penalty: str | None = None
    hidden: str | None = None
    output: str | None = None
    loss: str | None = None
    sizes: Sequence[int] | None = None
    adapter: str | PathLike[str] | None = None
    strict: bool = False
    hint: bool = False
    brief: bool = False
    seed: int = 0
    seconds: float = 30
    megabytes: float = 2048

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if (given := getattr(self, name)) not in (None, *choices):
                raise ValueError(f"{name} must be one of {', '.join(choices)}, not {given!r}.")
        if not self.allowed():
            known = "; ".join(" + ".join(variant[1:]) for variant in UNITS if variant[0] == "relu")
            raise ValueError(
                f"No network has hidden={self.hidden!r}, output={self.output!r} and "
                f"loss={self.loss!r}. Hidden units are sigmoid, tanh or relu; outputs are {known}."
            )
        if unknown := set((self.arguments or "").split(",")) - {"", *ROLES}:
            raise ValueError(f"arguments has {unknown.pop()!r}; the roles are {', '.join(ROLES)}.")
        if self.adapter and not isfile(self.adapter):
            raise ValueError(f"The adapter {self.adapter} is not a file.")
        if self.sizes is not None and (len(self.sizes) < 2 or min(self.sizes) < 1):
            raise ValueError(f"sizes must be like 400,25,10, but it is {self.sizes!r}.")
        if not (self.seconds > 0 and self.megabytes > 0 and self.seed >= 0):
            raise ValueError("The limits must be above zero, and the seed zero or more.")

    def allowed(self, course: Sequence[str] = ("", "", "")) -> list[Variant]:
        """The variants to try, those of the `course` first; if `strict`, those alone."""
        wanted = (self.hidden, self.output, self.loss)
        found = [v for v in UNITS if all(w in (None, x) for w, x in zip(wanted, v, strict=True))]
        odd = {v: sum(c not in ("", x) for c, x in zip(course, v, strict=True)) for v in found}
        found.sort(key=odd.__getitem__)
        return [v for v in found if not self.strict or odd[v] == odd[found[0]]]
