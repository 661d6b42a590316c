"""Edits that move, indent or add whole lines. Each answers one mistake in the flow of data."""

import ast
import re
from collections.abc import Callable, Iterator

from manual_bp.checker.judging.structure import Finding
from manual_bp.checker.mending.context import Edit, File

Changes = dict[int, str | None]


def statement_edits(file: File, finding: Finding, updates: list[ast.stmt]) -> Iterator[Edit]:
    """`updates` are the statements of this file that update weights, in order."""
    span = finding.sites[0].span
    statement = file.statement(span.statement) if span.file == file.name else None
    if not (statement and updates):
        return
    ways: dict[str, Callable[..., Iterator[tuple[int, Changes, str]]]] = {
        "updated-too-early": _reading_first,
        "accumulator-not-reset": _resetting,
        "update-outside-loop": _indenting,
        "never-updated": _updating,
        "update-not-stored": _storing,
    }
    for line, changes, mistake in ways.get(finding.mistake, _none)(
        file, statement, updates, finding
    ):
        yield Edit(0, file.name, line, changes, mistake or finding.mistake)


def untruncated(file: File) -> Iterator[Changes]:
    """Each loop such as `range(max(0, t - 4), t)`, made to go all the way back in time."""
    for loop in (node for node in file.parents if isinstance(node, ast.For)):
        for call in ast.walk(loop.iter):
            match call:
                case ast.Call(ast.Name("max"), [a, b]):
                    window, limit = (a, b) if isinstance(a, ast.BinOp) else (b, a)
                    if isinstance(window, ast.BinOp) and isinstance(window.op, ast.Sub):
                        yield file.replacing(call, file.text(limit))


def _none(*_: object) -> Iterator[tuple[int, Changes, str]]:
    return iter(())


def _reading_first(
    file: File, reader: ast.stmt, updates: list[ast.stmt], finding: Finding
) -> Iterator[tuple[int, Changes, str]]:
    update = file.statement(finding.sites[1].span.statement)
    if update is None or finding.sites[1].span.file != file.name:
        return
    while reader in file.parents and not _holds(file.block(reader), update):
        reader = file.parents[reader]  # type: ignore[assignment]
    if reader not in file.parents:
        return
    line, block = finding.sites[0].span.line, file.block(reader)
    first = next(node for node in block if any(_holds([node], u) for u in updates))
    mine = next(node for node in block if _holds([node], update))
    if mine.lineno < reader.lineno:
        moved = [
            node
            for node in block
            if node.lineno < reader.lineno and any(_holds([node], u) for u in updates)
        ]
        if isinstance(reader, ast.Return) and reader.value:
            early = f"{_indent(file, reader)}passed_back = {file.text(reader.value)}"
            yield (
                line,
                _before(file, first, early) | file.replacing(reader.value, "passed_back"),
                "",
            )
        else:
            yield line, _moving(file, [reader], before=first), ""
            yield line, _moving(file, [reader], before=mine), ""
            yield line, _moving(file, moved, after=reader), ""
    # The update may belong to an earlier turn of the loop: keep a copy of the weights.
    read = [
        n
        for n in ast.walk(reader)
        if isinstance(n, ast.Subscript) and _base(file, n) == _base(file, _target(update))
    ]
    loop = file.enclosing(update, ast.For, ast.While)
    if read and isinstance(loop, ast.stmt):
        name = read[0].value
        copy = f"{_indent(file, loop)}before = [w.copy() for w in {file.text(name)}]"
        yield line, _before(file, loop, copy) | file.replacing(name, "before"), ""


def _resetting(
    file: File, total: ast.stmt, updates: list[ast.stmt], _: Finding
) -> Iterator[tuple[int, Changes, str]]:
    block = file.block(updates[0])
    if isinstance(file.parents[updates[0]], ast.For | ast.While) and updates[0] is not block[0]:
        tail = block[block.index(updates[0]) :]
        yield (
            tail[0].lineno,
            _indented(file, tail, file.parents[tail[0]]),
            "update-inside-accumulation",
        )
    sums = [n for n in file.block(total) if isinstance(n, ast.AugAssign) and n not in updates]
    yield (
        total.lineno,
        _merged(file.replacing(n, f"{file.text(n.target)} = {file.text(n.value)}") for n in sums),
        "",
    )
    resets = [f"{_indent(file, updates[-1])}{file.text(n.target)} *= 0" for n in sums]
    yield total.lineno, _after(file, updates[-1], "\n".join(resets)), ""


def _indenting(
    file: File, update: ast.stmt, updates: list[ast.stmt], _: Finding
) -> Iterator[tuple[int, Changes, str]]:
    block = file.block(update)
    loops = [n for n in block if isinstance(n, ast.For | ast.While) and n.lineno < update.lineno]
    if loops:
        last = max(block.index(node) for node in updates if node in block)
        tail = block[block.index(loops[-1]) + 1 : last + 1]
        yield update.lineno, _indented(file, tail, loops[-1].body[0]), "update-outside-loop"


def _updating(
    file: File, _: ast.stmt, updates: list[ast.stmt], finding: Finding
) -> Iterator[tuple[int, Changes, str]]:
    """The update may have slipped out of the loop. Or it is missing, and is like another."""
    name = finding.weights[0]
    for node in (n for n in file.parents if isinstance(n, ast.Assign | ast.AugAssign)):
        if node.lineno > updates[0].lineno and file.text(_target(node)) == name:
            yield from _indenting(file, node, [node], finding)
    short = name.rpartition(".")[2]
    gradients = [t for t in file.values if re.search(rf"(d|grad)\w*{re.escape(short)}$", t)]
    for update in updates[::-1]:
        target = _target(update)
        owner = f"{file.text(target.value)}." if isinstance(target, ast.Attribute) else ""
        steps = [
            n for n in ast.walk(update) if isinstance(n, ast.BinOp) and isinstance(n.op, ast.Mult)
        ]
        terms = [file.text(step.left) for step in steps[:1]]
        terms += [
            f"{file.text(step.left)} * {owner}{g.rpartition('.')[2]}"
            for step in steps[-1:]
            for g in gradients
        ]
        for term in terms:
            for sign in "-+":
                added = f"{_indent(file, update)}{owner}{short} {sign}= {term}"
                yield update.lineno, _after(file, update, added), ""


def _storing(file: File, update: ast.stmt, *_: object) -> Iterator[tuple[int, Changes, str]]:
    match update:
        case ast.Assign([target], ast.BinOp(old, ast.Add() | ast.Sub() as op, change)):
            sign = "+" if isinstance(op, ast.Add) else "-"
            yield (
                update.lineno,
                file.replacing(update, f"{file.text(old)} {sign}= {file.text(change)}"),
                "",
            )
            yield update.lineno, file.replacing(target, file.text(old)), ""


def _target(statement: ast.stmt) -> ast.AST:
    return (
        statement.targets[0]
        if isinstance(statement, ast.Assign)
        else getattr(statement, "target", statement)
    )


def _base(file: File, part: ast.AST) -> str:
    return file.text(part.value) if isinstance(part, ast.Subscript) else ""


def _holds(block: list[ast.stmt], statement: ast.stmt) -> bool:
    return block[0].lineno <= statement.lineno <= (block[-1].end_lineno or 0)


def _span(statement: ast.stmt) -> range:
    return range(statement.lineno, (statement.end_lineno or 0) + 1)


def _indent(file: File, statement: ast.AST) -> str:
    line = file.lines[statement.lineno - 1]  # type: ignore[attr-defined]
    return line[: len(line) - len(line.lstrip())]


def _indented(file: File, statements: list[ast.stmt], like: ast.AST) -> Changes:
    old, new = _indent(file, statements[0]), _indent(file, like)
    return {n: new + file.lines[n - 1].removeprefix(old) for s in statements for n in _span(s)}


def _before(file: File, statement: ast.stmt, text: str) -> Changes:
    return {statement.lineno: f"{text}\n{file.lines[statement.lineno - 1]}"}


def _after(file: File, statement: ast.stmt, text: str) -> Changes:
    last = _span(statement)[-1]
    return {last: f"{file.lines[last - 1]}\n{text}"}


def _moving(
    file: File,
    statements: list[ast.stmt],
    before: ast.stmt | None = None,
    after: ast.stmt | None = None,
) -> Changes:
    lines = [n for statement in statements for n in _span(statement)]
    text = "\n".join(file.lines[n - 1] for n in lines)
    placed = _before(file, before, text) if before else _after(file, after or statements[0], text)
    return {**dict.fromkeys(lines), **placed}


def _merged(parts: Iterator[Changes]) -> Changes:
    return {line: text for part in parts for line, text in part.items()}
