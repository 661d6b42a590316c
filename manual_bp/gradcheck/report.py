"""What the check found, as data, as text and as HTML."""

import math
import textwrap
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple, TypeVar

from manual_bp.gradcheck.comparing import VAGUE
from manual_bp.gradcheck.tape.passes import SourceLine

Verdict = Literal["correct", "wrong", "undecided"]

_SHOWN_ENTRIES = 5
_SHOWN_BLOCKS = 24
_SHOWN_NAMES = 4
_SHOWN_LINES = 3
_SUSPECTS = "Where it goes wrong, the likeliest line first:"
_RANKS = {"wrong": 0, "undecided": 1, "correct": 2}
_COLOURS = {"correct": "#1a7f37", "wrong": "#cf222e", "undecided": "#9a6700"}


class Terms(NamedTuple):
    """What a report calls the function, its claimed gradient and the point."""

    f: str = "f"
    grad: str = "grad"
    x: str = "x"


@dataclass(frozen=True)
class Entry:
    """A wrong entry: what grad claims, and the slope of f, measured to within ±error."""

    index: tuple[int, ...]
    claimed: float
    measured: float
    error: float


@dataclass(frozen=True)
class Block:
    """The verdict on one array of x."""

    name: str
    shape: tuple[int, ...]
    verdict: Verdict
    tolerance: float = math.inf  # no entry is off by more than this; infinite if wrong
    precision: float = math.inf  # grad and f agree to this, relative to the block's gradient
    difference: float | None = None  # if they measurably differ, roughly how much, relatively
    pattern: str | None = None
    factor: float | None = None  # grad ÷ truth, for the patterns "sign" and "factor"
    entries: tuple[Entry, ...] = ()  # the worst first
    notes: tuple[str, ...] = ()

    @property
    def vanishes(self) -> bool:
        """Whether it is correct in being zero, so that no relative precision applies."""
        return self.verdict == "correct" and self.precision > VAGUE

    @property
    def summary(self) -> str:
        if self.difference:
            return f"off by about {_relative(self.difference)}"
        if math.isinf(self.tolerance):
            return ""
        if self.precision >= 1:
            return f"to within ±{self.tolerance:.0e}"
        only = "only " if self.verdict == "undecided" else ""
        return f"{only}to {_relative(self.precision)}, each entry to ±{self.tolerance:.0e}"

    def _details(self, terms: Terms) -> list[str]:
        """A line for each of the worst entries, with enough digits to show the difference."""
        lines = []
        for entry in self.entries[:_SHOWN_ENTRIES]:
            ratio = abs(entry.measured / (entry.claimed - entry.measured))
            digits = 4 + (int(math.log10(ratio)) if 1 < ratio < math.inf else 0)
            place = f"[{', '.join(map(str, entry.index))}]" if entry.index else ""
            measured = entry.measured if abs(entry.measured) > entry.error else 0
            lines.append(
                f"{self.name}{place}: {terms.grad} gives {entry.claimed + 0:.{digits}g}, "
                f"but {terms.f} has slope {measured:.{digits}g} ± {entry.error:.0e}"
            )
        return lines


@dataclass(frozen=True, repr=False)
class GradientReport:
    """True if the gradient is correct. Print it, or leave it at the end of a notebook's cell."""

    blocks: tuple[Block, ...]
    calls: int  # of f and grad together
    notes: tuple[str, ...] = ()

    terms: ClassVar = Terms()

    @property
    def verdict(self) -> Verdict:
        return min(self.blocks, key=lambda block: _RANKS[block.verdict]).verdict

    def __bool__(self) -> bool:
        return self.verdict == "correct"

    def __repr__(self) -> str:
        shown, notes = self._shown()
        names = max(len(block.name) for block in shown)
        shapes = max(len(str(block.shape)) for block in shown)
        verdicts = max(len(block.verdict) for block in shown)
        lines = [self._headline()]
        for block in shown:
            row = f"{block.name:{names}}  {block.shape!s:{shapes}}  {block.verdict:{verdicts}}"
            lines.append(f"  {row}  {block.summary}".rstrip())
            lines += [line for note in block.notes for line in _wrapped(note, 6)]
            lines += [" " * 6 + line for line in block._details(self.terms)]
        if quotes := self._quotes():
            lines += [_SUSPECTS, *quotes]
        return "\n".join(lines + [line for note in notes for line in _wrapped(note, 0)])

    def _repr_html_(self) -> str:
        shown, notes = self._shown()
        cell = '<td style="text-align:left;vertical-align:top;padding:.3em .7em">{}</td>'
        rows = []
        for block in shown:
            findings = [escape(text) for text in (block.summary, *block.notes) if text]
            findings += [f"<code>{escape(line)}</code>" for line in block._details(self.terms)]
            verdict = f'<b style="color:{_COLOURS[block.verdict]}">{block.verdict}</b>'
            cells = (
                f"<code>{escape(block.name)}</code>",
                block.shape,
                verdict,
                "<br>".join(findings),
            )
            rows.append(f"<tr>{''.join(map(cell.format, cells))}</tr>")
        code = escape("\n".join(self._quotes()))
        quotes = f"<p>{_SUSPECTS}</p><pre>{code}</pre>" if code else ""
        return (
            f'<div><p><b style="color:{_COLOURS[self.verdict]}">{escape(self._headline())}</b></p>'
            f"<table>{''.join(rows)}</table>{quotes}"
            f"{''.join(f'<p>{escape(note)}</p>' for note in notes)}</div>"
        )

    def _quotes(self) -> list[str]:
        """Suspect lines of the user's code."""
        return []

    def _headline(self) -> str:
        count = sum(block.verdict == self.verdict for block in self.blocks)
        where = f" in {count} of {len(self.blocks)} blocks" if count < len(self.blocks) else ""
        return f"The gradient is {self.verdict}{where}."

    def _shown(self) -> tuple[list[Block], tuple[str, ...]]:
        """The blocks that fit on a screen, which are the worst, and the closing notes."""
        worst = sorted(self.blocks, key=lambda block: (_RANKS[block.verdict], -block.precision))
        if len(worst) > _SHOWN_BLOCKS:
            doubtful = sum(block.verdict != "correct" for block in worst)
            worst = worst[: min(doubtful + 3, _SHOWN_BLOCKS)]
        hidden = len(self.blocks) - len(worst)
        more = (f"{hidden} more blocks, none worse, are in report.blocks.",) if hidden else ()
        chosen = set(map(id, worst))
        return [block for block in self.blocks if id(block) in chosen], more + self.notes


@dataclass(frozen=True)
class SideEffect:
    """Something that a layer does besides computing, and the best verdict that it leaves."""

    kind: str  # "input", "upstream" or "cache" for what it overwrites; "state", "random", "outputs"
    verdict: Verdict
    text: str


@dataclass(frozen=True, repr=False)
class LayerReport(GradientReport):
    """True if the backward pass is correct. It has a block for each input and parameter."""

    side_effects: tuple[SideEffect, ...] = ()
    source: tuple[SourceLine, ...] = ()  # where NumPy code goes wrong, the likeliest first

    terms: ClassVar = Terms("forward", "backward", "the input")

    @property
    def lines(self) -> list[int]:
        return [place.line for place in self.source]

    @property
    def verdict(self) -> Verdict:
        verdicts = [super().verdict, *(effect.verdict for effect in self.side_effects)]
        return min(verdicts, key=_RANKS.__getitem__)

    def _headline(self) -> str:
        names = [block.name for block in self.blocks if block.verdict == self.verdict]
        if not names:
            return f"The backward pass is {self.verdict}, because of a side effect."
        where = f" for {in_brief(names)}" if self.verdict != "correct" else ""
        return f"The backward pass is {self.verdict}{where}."

    def _quotes(self) -> list[str]:
        shown = self.source[:_SHOWN_LINES]
        places = [f"{Path(file).name}:{line}" for file, line, _ in shown]
        width = max(map(len, places), default=0)
        return [
            f"  {place:{width}}  {line.text}" for place, line in zip(places, shown, strict=True)
        ]

    def _shown(self) -> tuple[list[Block], tuple[str, ...]]:
        blocks, notes = super()._shown()
        return blocks, (*(effect.text for effect in self.side_effects), *notes)


def in_brief(names: list[str]) -> str:
    """'a, b and c', or the first few and how many more."""
    if len(names) > _SHOWN_NAMES + 1:
        names = [*names[:_SHOWN_NAMES], f"{len(names) - _SHOWN_NAMES} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


AnyReport = TypeVar("AnyReport", bound=GradientReport)


def assert_correct(report: AnyReport) -> AnyReport:
    __tracebackhide__ = True
    if not report:
        raise AssertionError(str(report))
    return report


def _relative(ratio: float) -> str:
    return f"{float(f'{ratio:.0e}'):.0%}" if ratio >= 0.01 else f"{ratio:.0e} (relative)"


def _wrapped(text: str, indent: int) -> list[str]:
    return textwrap.wrap(text, 88, initial_indent=" " * indent, subsequent_indent=" " * indent)
