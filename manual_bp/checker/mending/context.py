"""A suspect statement, with what an edit of it may use."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from manual_bp.checker.running.source import Source
from manual_bp.gradcheck import Node, ancestors

Shape = tuple[int, ...]
_LATEST = 8  # times that an expression ran
_VARIABLES = (ast.Name, ast.Attribute, ast.Subscript)


class Edit(NamedTuple):
    cost: float  # the cheapest are tried first
    file: str
    line: int  # that it blames
    changes: dict[int, str | None]
    mistake: str = ""


class File:
    """A source, with the values that a run gave to its expressions."""

    def __init__(self, name: str, source: Source, nodes: Iterable[Node]) -> None:
        self.name, self.lines = name, source.text.split("\n")
        self.tree = ast.Module(source.statements(), [])
        self.parents = {c: node for node in ast.walk(self.tree) for c in ast.iter_child_nodes(node)}
        self.values: dict[str, Node] = {}  # by the text of a variable
        self.shapes: dict[str, set[Shape]] = defaultdict(set)  # in a loop it has several
        by_place: dict[tuple[int, ...], list[Node]] = defaultdict(list)
        for node in nodes:
            if node.site.span.file == name and node.kind not in ("gather", "list"):
                by_place[node.site.span.line, *node.site.span.columns].append(node)
                self._note(node.name, node)
        self._nodes = {place: found[-1] for place, found in by_place.items()}
        for expression in (e for e in self.parents if self.node(e)):
            place = expression.lineno, expression.col_offset, expression.end_col_offset  # type: ignore[attr-defined]
            for node in by_place[place][-_LATEST:]:
                operands = _operands(expression, len(node.arguments))
                for operand, argument in zip(operands, node.arguments, strict=False):
                    if type(argument) is Node and isinstance(operand, _VARIABLES):
                        self._note(self.text(operand), argument)

    def _note(self, text: str, node: Node) -> None:
        if text and node.is_real:
            self.values[text] = node
            self.shapes[text].add(node.shape)

    def node(self, part: ast.AST) -> Node | None:
        if isinstance(part, ast.expr | ast.AugAssign):
            return self._nodes.get((part.lineno, part.col_offset, part.end_col_offset or 0))
        return None

    def value(self, part: ast.AST) -> Node | None:
        return self.node(part) or self.values.get(self.text(part))

    def text(self, part: ast.AST) -> str:
        if not isinstance(part, ast.expr | ast.stmt) or part.lineno != part.end_lineno:
            return ast.unparse(part)
        return self.lines[part.lineno - 1].encode()[part.col_offset : part.end_col_offset].decode()

    def replacing(self, part: ast.expr | ast.stmt, text: str) -> dict[int, str | None]:
        first, last = part.lineno, part.end_lineno or part.lineno
        before = self.lines[first - 1].encode()[: part.col_offset].decode()
        after = self.lines[last - 1].encode()[part.end_col_offset :].decode()
        return {**dict.fromkeys(range(first, last + 1)), first: before + text + after}

    def statement(self, line: int) -> ast.stmt | None:
        found = (n for n in self.parents if isinstance(n, ast.stmt) and n.lineno == line)
        return max(found, key=lambda node: node.col_offset, default=None)

    def enclosing(self, part: ast.AST, *kinds: type) -> ast.AST:
        while part is not self.tree and not isinstance(part := self.parents[part], kinds):
            pass
        return part

    def block(self, statement: ast.stmt) -> list[ast.stmt]:
        """The statement and its siblings."""
        parent = self.parents[statement]
        blocks = (getattr(parent, field, []) for field in ("body", "orelse", "finalbody"))
        return next((block for block in blocks if statement in block), [statement])

    def only_read_in(self, part: ast.AST) -> set[str]:
        """The local names that this part reads, and nothing else does."""
        scope = self.enclosing(part, ast.FunctionDef)
        own = set(ast.walk(part))
        read = [n for n in ast.walk(scope) if isinstance(n, ast.Name) and type(n.ctx) is ast.Load]
        return {n.id for n in read if n in own} - {n.id for n in read if n not in own}

    def serving(self, statement: ast.stmt) -> list[ast.Assign]:
        """The assignments just above a statement whose values it alone uses, directly or not."""
        found, names = list[ast.Assign](), self.only_read_in(statement)
        block = self.block(statement)
        for earlier in block[: block.index(statement)][::-1]:
            match earlier:
                case ast.Assign([ast.Name(name)]) if name in names:
                    found.append(earlier)
                    names = names - {name} | self.only_read_in(earlier)
        return found

    def passing_on(self) -> Iterator[ast.stmt]:
        """Where a backward method returns its argument, which leaves nothing on the tape."""
        for node in self.parents:
            match node:
                case ast.FunctionDef(name, arguments, [*_, ast.Return(ast.Name(given)) as last]):
                    if "back" in name and given in (a.arg for a in arguments.args):
                        yield last

    @cached_property
    def helpers(self) -> dict[str, ast.FunctionDef]:
        """The functions of one argument, by how they are called."""
        found = {}
        for node in self.parents:
            if isinstance(node, ast.FunctionDef):
                names = [argument.arg for argument in node.args.args]
                is_method = isinstance(self.parents[node], ast.ClassDef)
                required = len(names) - len(node.args.defaults) - (names[:1] == ["self"])
                if required == 1 and len(node.body) < 6:
                    found["self." * is_method + node.name] = node
        return found


@dataclass
class Suspect:
    file: File
    statement: ast.stmt
    forward: set[Node]
    backward: set[Node]
    weights: set[Node]

    @cached_property
    def parts(self) -> list[ast.expr]:
        """Its expressions, outermost first. Of a loop or an `if`, only the header's."""
        roots = [getattr(self.statement, name, None) for name in ("value", "iter", "test")]
        found = [n for root in roots if root for n in ast.walk(root) if isinstance(n, ast.expr)]
        return [n for n in found if not isinstance(getattr(n, "ctx", None), ast.Store)]

    @cached_property
    def variables(self) -> dict[str, Node]:
        """Those in reach that hold numbers, the nearest in the source first."""
        scope = self.file.enclosing(self.statement, ast.FunctionDef)
        owner = self.file.enclosing(self.statement, ast.ClassDef)
        seen = [n for n in ast.walk(scope) if isinstance(n, _VARIABLES)]
        seen += [
            n
            for n in ast.walk(owner)
            if isinstance(n, ast.Attribute) and owner is not self.file.tree
        ]
        seen.sort(key=lambda n: abs(n.lineno - self.statement.lineno + 0.4))
        texts = dict.fromkeys(map(self.file.text, seen))
        return {text: self.file.values[text] for text in texts if text in self.file.values}

    @cached_property
    def target(self) -> str:
        return (
            self.file.text(self.statement.targets[0])
            if isinstance(self.statement, ast.Assign)
            else ""
        )

    def like(self, shape: Shape | None) -> list[str]:
        return [t for t in self.variables if shape is None or shape in self.file.shapes[t]]

    @cached_property
    def unused(self) -> list[str]:
        """Local names that nothing reads, which is often the mark of a slip."""
        scope = self.file.enclosing(self.statement, ast.FunctionDef)
        names = [node for node in ast.walk(scope) if isinstance(node, ast.Name | ast.arg)]
        read = {n.id for n in names if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
        bound = dict.fromkeys(n.id if isinstance(n, ast.Name) else n.arg for n in names)
        return [name for name in bound if name not in read and name not in ("_", "self")][:4]

    def shape(self, part: ast.AST) -> Shape | None:
        node = self.file.value(part)
        return node.shape if node else None

    def role(self, part: ast.AST | str) -> str:
        """Whether it is a "weight", a "forward" value, a "backward" one, or "other"."""
        node = self.file.values.get(part) if isinstance(part, str) else self.file.value(part)
        while node and node.is_move and node not in self.weights:
            node = node.parents[0]
        roles = {"weight": self.weights, "backward": self.backward, "forward": self.forward}
        return next((name for name, nodes in roles.items() if node in nodes), "other")

    def is_activation_of(self, a: str, z: str) -> bool:
        """Whether one variable is a function of the other alone, in the forward pass."""
        if self.role(a) != "forward":
            return False
        start, end = self.file.values[z], self.file.values[a]
        between = ancestors([end], lambda node: node.parents * (node.site is not start.site))
        inputs = [node for node in between if not node.parents and node.size > 1]
        return not inputs and start.site in {n.site for n in between}

    def is_variable(self, part: ast.AST) -> bool:
        return isinstance(part, _VARIABLES) and self.file.text(part) in self.file.values

    @cached_property
    def numpy(self) -> str:
        imported = re.search(r"^\s*import numpy as (\w+)", "\n".join(self.file.lines), re.M)
        return imported[1] if imported else "numpy"


def _operands(part: ast.AST, count: int) -> list[ast.expr]:
    match part:
        case (
            ast.BinOp(left, _, right)
            | ast.AugAssign(left, _, right)
            | ast.Compare(left, _, [right])
        ):
            return [left, right]
        case ast.Call(ast.Attribute(owner), arguments, keywords) if (
            len(arguments) + len(keywords) < count
        ):
            return [owner, *arguments]
        case ast.Call(_, arguments):
            return arguments
        case ast.Subscript(value) | ast.Attribute(value) | ast.UnaryOp(_, value):
            return [value]
    return []
