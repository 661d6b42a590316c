"""A report on one screen. Whatever came from a submission is shown as text, never as markup."""

import io
import re
from collections.abc import Iterator

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

from manual_bp.checker.report import Counterexample, FaultyLine, Mistake, Report
from manual_bp.core.network import dashed

_COLOURS = {"correct": "green", "wrong": "red", "error": "red"}
_WIDTH = 100


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def printable(text: str) -> str:
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", str(text))


def verdict(report: Report) -> Text:
    return Text(report.verdict, f"bold {_COLOURS.get(report.verdict, 'yellow')}")


def summary(report: Report) -> str:
    """The report in a few words, for a row of a table."""
    if report.mistakes:
        return ", ".join(mistake.id for mistake in report.mistakes)
    if report.faults:
        return printable(report.faults[0].where)
    if report.verdict == "correct":
        return ""
    return printable(f"{report.where}: {report.message}" if report.where else report.message)


def page(report: Report) -> RenderableType:
    title = plain(report.file, "bold") + plain(
        f": {report.function} is " if report.function else ": " * bool(report.file)
    )
    if report.function and report.verdict == "error":
        title = plain(report.file, "bold") + plain(f": {report.function} ends in an ")
    rows = Table.grid(padding=(0, 2))
    rows.add_column(style="bold", no_wrap=True)
    rows.add_column(overflow="fold")
    for label, content in _rows(report):
        rows.add_row(label, plain(content) if isinstance(content, str) else content)
    parts: list[RenderableType] = [_Unwrapped(title + verdict(report)), "", rows]
    if report.fix:
        parts += ["", plain("With this edit it passes:", "bold"), _Unwrapped(_coloured(report.fix))]
    if report.counterexample and report.counterexample.test:
        parts += ["", _Unwrapped(plain(report.counterexample.test))]
    return Group(*parts)


def _coloured(diff: str) -> Text:
    colours = {"-": "red", "+": "green", "@": "dim"}
    return Text("\n").join(plain(line, colours.get(line[:1], "")) for line in diff.splitlines())


class _Unwrapped:
    """Code and paths must reach the clipboard as they are, however narrow the terminal."""

    def __init__(self, text: Text) -> None:
        self.text = text

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield from self.text.render(console, end="\n")


def _rows(report: Report) -> Iterator[tuple[str, RenderableType]]:
    if report.verdict != "wrong":
        yield "Result", report.message
        if report.where:
            yield "At", f"{report.where}\n{report.source}"
    for label, right in (("Right", True), ("Wrong", False)):
        if parts := _parts(report.blocks, right):
            yield label, plain(parts, "green" if right else "red")
    unplaced = {mistake.id: mistake for mistake in report.mistakes}
    for fault in report.faults:
        yield from _fault(fault)
        if mistake := unplaced.pop(fault.mistake, None):
            yield from _mistake(mistake)
    for mistake in unplaced.values():
        yield "", ""
        yield from _mistake(mistake)
    if report.verdict == "wrong" and report.message:
        yield "", ""
        yield "Unknown", report.message
    if report.verdict == "wrong" and (report.assumed or report.notes):
        yield "", ""
    if report.assumed:
        yield "Assumed", f"{report.style} style: " * bool(report.style) + ", ".join(report.assumed)
    for note in report.notes:
        yield "Note", note
    if example := report.counterexample:
        examples = f"{example.m} example{'s' * (example.m != 1)}"
        network = f"a {dashed(example.sizes)} network, {examples}, λ = {example.lam:g}"
        yield "Fails on", network + "; biases in column 0" * ("Θ" in example.quantity)
        if example.quantity:
            yield "", _side_by_side(example)


def _fault(fault: FaultyLine) -> Iterator[tuple[str, RenderableType]]:
    yield "", ""
    yield "Fault", plain(fault.where, "bold") + plain(f"\n    {fault.text}", "red")
    if words := " ".join(filter(None, (fault.right, fault.wrong))):
        yield "", words
    if fault.numbers:
        table = Table.grid(padding=(0, 2))
        for label, numbers in fault.numbers.items():
            table.add_row(
                plain(label, "dim"), *(Text(f"{x:#.4g}", justify="right") for x in numbers)
            )
        yield "", table


def _mistake(mistake: Mistake) -> Iterator[tuple[str, RenderableType]]:
    where = f", in {mistake.where}" if mistake.where else ""
    yield "Mistake", Text.assemble((mistake.id, "bold red"), f"{where}\n{mistake.what}")
    if mistake.equation:
        yield "Breaks", f"{mistake.equation}  {mistake.formula}"
    if mistake.cure:
        yield "Cure", mistake.cure


def _parts(blocks: dict[str, dict[str, bool]], right: bool) -> str:
    """'cost: data term; Θ1, Θ2: bias, weights'"""
    grouped: dict[tuple[str, str], list[str]] = {}
    for part, checks in blocks.items():
        names = [name.replace("data", "data term") for name in checks if checks[name] == right]
        if names:
            kind = "the cost" if part == "cost" else "the gradient of "
            grouped.setdefault((kind, ", ".join(names)), []).extend([part] * (part != "cost"))
    said = (f"{kind}{', '.join(ls)} ({names})" for (kind, names), ls in grouped.items())
    return "; ".join(part.removesuffix(" (gradient)") for part in said)


def _side_by_side(example: Counterexample) -> Table:
    table = Table.grid(padding=(0, 4))
    heading = f"expected {example.quantity}"
    table.add_row(plain(heading, "dim"), plain("yours", "dim"))
    for expected, actual in zip(example.expected, example.actual, strict=True):
        ours, theirs = ([f"{x: .{example.digits}f}" for x in row] for row in (expected, actual))
        marked = [Text(a, "" if a == e else "bold red") for e, a in zip(ours, theirs, strict=True)]
        table.add_row("  ".join(ours), Text("  ").join(marked))
    return table


def _recorded(report: Report) -> Console:
    console = Console(file=io.StringIO(), width=_WIDTH, record=True, force_jupyter=False)
    console.print(page(report), crop=False)
    return console


def as_text(report: Report) -> str:
    return "\n".join(line.rstrip() for line in _recorded(report).export_text().splitlines())


def as_html(report: Report) -> str:
    frame = '<pre style="white-space:pre;overflow-x:auto;line-height:1.3">{code}</pre>'
    return _recorded(report).export_html(inline_styles=True, code_format=frame)
