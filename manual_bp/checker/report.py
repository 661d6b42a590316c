"""What a check found."""

import math
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

from manual_bp.checker.recognise.exchange import Failure

if TYPE_CHECKING:
    from rich.console import RenderableType

_STATUS = {"correct": 0, "wrong": 1, "unfinished": 1, "error": 2, "undecided": 2}


@dataclass(frozen=True)
class Mistake:
    id: str
    equation: str
    formula: str
    where: str
    what: str
    cure: str


@dataclass(frozen=True)
class Counterexample:
    sizes: tuple[int, ...]
    m: int
    lam: float
    quantity: str  # "J" or a layer's gradient; empty if the numbers are right
    expected: list[list[float]]
    actual: list[list[float]]
    digits: int  # enough to tell them apart
    test: str  # empty if the network is too large to write out


@dataclass(frozen=True)
class FaultyLine:
    """Where a program goes wrong, in its own names."""

    where: str
    text: str
    weights: list[str]  # whose updates it spoils
    right: str = ""  # the last value that was still right
    wrong: str = ""  # the first that is not
    numbers: dict[str, list[float]] = field(default_factory=dict)
    mistake: str = ""


@dataclass(frozen=True, repr=False)
class Report:
    """`verdict` is "correct", "wrong", "unfinished", "error" or "undecided". Print to read."""

    file: str
    verdict: str
    mistakes: list[Mistake] = field(default_factory=list)
    message: str = ""
    where: str = ""  # the line of an error, or of the first fault
    source: str = ""  # for an error, the text of that line; for a fault, the file of `lines`
    function: str = ""
    style: str = ""
    assumed: list[str] = field(default_factory=list)
    blocks: dict[str, dict[str, bool]] = field(default_factory=dict)  # True where it is right
    counterexample: Counterexample | None = None
    notes: list[str] = field(default_factory=list)
    faults: list[FaultyLine] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # the likeliest first
    fix: str | None = None  # a unified diff, after which the program passed
    mended: bytes | None = None  # the file with that fix
    call: Any = None  # for a recognised network, one call on which its fault shows

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Report":
        """The inverse of `to_dict`, for a report with no counterexample."""
        mistakes = [Mistake(**mistake) for mistake in fields["mistakes"]]
        faults = [FaultyLine(**fault) for fault in fields["faults"]]
        return replace(cls(**fields), mistakes=mistakes, faults=faults)

    @classmethod
    def stopped(cls, file: str, why: Failure, verdict: str = "error", name: str = "") -> "Report":
        return cls(file, verdict, [], why.message, why.where, why.source, name)

    @property
    def status(self) -> int:
        """The command's exit status."""
        return _STATUS[self.verdict]

    def assert_correct(self) -> None:
        """For pytest and nbgrader: raise AssertionError, with this report, unless it is correct."""
        __tracebackhide__ = True
        if self.verdict != "correct":
            raise AssertionError(f"\n{self}")

    def without_cures(self) -> "Report":
        hints = [replace(mistake, formula="", cure="") for mistake in self.mistakes]
        return replace(self, mistakes=hints, fix=None, mended=None)

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON, which has no NaN: None stands for it."""
        fields = asdict(self)
        del fields["mended"], fields["call"]
        if example := fields["counterexample"]:
            rows = example["actual"]
            example["actual"] = [[x if math.isfinite(x) else None for x in row] for row in rows]
        return fields

    def __bool__(self) -> bool:
        """So that `assert mb.check(f)` can fail."""
        return self.verdict == "correct"

    def __rich__(self) -> "RenderableType":
        from manual_bp.checker.rendering import page

        return page(self)

    def __repr__(self) -> str:
        from manual_bp.checker.rendering import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from manual_bp.checker.rendering import as_html

        return as_html(self)
