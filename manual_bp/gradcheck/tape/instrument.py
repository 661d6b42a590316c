"""Compiling Python so that each operation goes through a recorder, and otherwise runs as written.

`a - b` becomes `recorder.binary(span, sub, a, b)`, and likewise for calls, indexing and loops.
"""

import ast
import copy
import operator
from types import CodeType
from typing import Any

from manual_bp.gradcheck.tape.graph import Span

_OPERATORS = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.MatMult: "matmul",
    ast.Pow: "pow", ast.Mod: "mod", ast.FloorDiv: "floordiv", ast.BitAnd: "and_", ast.BitOr: "or_",
    ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge", ast.Eq: "eq", ast.NotEq: "ne",
    ast.USub: "neg", ast.Invert: "invert",
}  # fmt: skip
_VIEWS = {"T", "mT", "A", "A1", "real", "values"}  # attributes that give an array's entries
_READS_ITS_FRAME = {"super", "locals", "globals", "vars", "dir", "eval", "exec"}
_LARGE = 16  # a smaller whole number is never the size of something that has to be cut down


def instrumented(tree: ast.Module, file: str, recorder: object) -> CodeType:
    """The code of `tree`, which is used up."""
    rewriter = _Rewriter(file, recorder)
    code = compile(rewriter.visit(tree), file, "exec", dont_inherit=True)
    return rewriter.with_objects(code)


def _is_number(node: ast.AST) -> bool:
    match node:
        case ast.Constant(int() | float()) | ast.UnaryOp(ast.USub(), ast.Constant(int() | float())):
            return True
    return False


def _negates(node: ast.AST) -> bool:
    left = getattr(node, "left", None)
    return isinstance(left, ast.UnaryOp) and isinstance(left.op, ast.USub) and not _is_number(left)


def _nesting(target: ast.expr) -> tuple | None:
    """How far an assignment unpacks: `(a, b), c` gives `((None, None), None)`."""
    return tuple(map(_nesting, target.elts)) if isinstance(target, ast.Tuple | ast.List) else None


class _Rewriter(ast.NodeTransformer):
    def __init__(self, file: str, recorder: object) -> None:
        self.file, self.recorder = file, recorder
        self.objects: dict[str, Any] = {}
        self.statement = 0
        self.names: dict[ast.AST, str] = {}

    def with_objects(self, code: CodeType) -> CodeType:
        """Objects reach the code as constants, so that it needs no global name of ours."""
        constants = [
            self.with_objects(c) if type(c) is CodeType else self.objects.get(c, c)
            for c in code.co_consts
        ]
        return code.replace(co_consts=tuple(constants))

    def hook(self, method: str, node: Any, *arguments: Any, literals: tuple = ()) -> ast.Call:
        """`recorder.method(span, *arguments)`, in the place of `node`."""
        columns, name = (node.col_offset, node.end_col_offset), self.names.get(node, "")
        span = Span(self.file, node.lineno, self.statement, columns, name, literals, _negates(node))
        place = {name: getattr(node, name) for name in node._attributes}

        def expression(value: Any) -> ast.expr:
            if isinstance(value, ast.expr):
                return value
            self.objects[key := f"\0{id(value)}"] = value
            return ast.Constant(key, **place)

        function = ast.Attribute(expression(self.recorder), method, ast.Load(), **place)
        return ast.Call(function, list(map(expression, (span, *arguments))), [], **place)

    def operation(self, method: str, node: ast.AST, op: ast.AST, *operands: ast.expr) -> ast.AST:
        function = getattr(operator, _OPERATORS[type(op)])
        literals = tuple(map(_is_number, operands))
        visited = (x if _is_float(x) else self.visit(x) for x in operands)
        return self.hook(method, node, function, *visited, literals=literals)

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.stmt):
            self.statement = node.lineno
        return node if isinstance(node, ast.pattern | ast.arg) else super().visit(node)

    def name(self, value: ast.expr, target: ast.expr) -> None:
        """Note what each part of an assignment's right side is called."""
        match value, target:
            case ast.Tuple(values), ast.Tuple(targets) if len(values) == len(targets):
                for pair in zip(values, targets, strict=True):
                    self.name(*pair)
            case ast.Dict(keys, values), _:
                for key, item in zip(keys, values, strict=True):
                    self.name(item, ast.Subscript(target, key) if key else target)
            case ast.ListComp(item) | ast.DictComp(_, item), _:
                self.name(item, ast.Subscript(target, ast.Constant(...)))
            case _:
                self.names[value] = ast.unparse(target)

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        self.name(node.value, node.targets[0])
        value = node.value
        self.generic_visit(node)
        if isinstance(value, ast.Name | ast.Attribute | ast.IfExp):
            node.value = self.hook("named", value, node.value)
        if isinstance(node.targets[0], ast.Tuple | ast.List):
            node.value = self.hook("entries", value, node.value, _nesting(node.targets[0]))
        return node

    def visit_ListComp(self, node: ast.ListComp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.elt, ast.Name):
            node.elt = self.hook("named", node.elt, node.elt)
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        if node.value:
            self.name(node.value, node.target)
            node.value, node.target = self.visit(node.value), self.visit(node.target)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        if type(node.op) not in _OPERATORS:
            return node
        target, self.names[node] = node.target, ast.unparse(node.target)
        function = getattr(operator, _OPERATORS[type(node.op)])
        literals = (False, _is_number(node.value))
        value = node.value if _is_float(node.value) else self.visit(node.value)
        if isinstance(target, ast.Subscript):
            parts = self.visit(target.value), self.visit(target.slice)
            call = self.hook("update_item", node, function, *parts, value, literals=literals)
            return ast.copy_location(ast.Expr(call), node)
        old = copy.copy(target)
        old.ctx = ast.Load()
        call = self.hook("update", node, function, old, value, literals=literals)
        return ast.copy_location(ast.Assign([target], call), node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        if type(node.op) not in _OPERATORS:
            return self.generic_visit(node)
        return self.operation("binary", node, node.op, node.left, node.right)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        if len(node.ops) > 1 or type(node.ops[0]) not in _OPERATORS:
            return self.generic_visit(node)
        return self.operation("binary", node, node.ops[0], node.left, node.comparators[0])

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        if type(node.op) not in _OPERATORS:
            return self.generic_visit(node)
        if _is_number(node):
            return self.hook("number", node, node) if _is_float(node) else node
        return self.operation("call", node, node.op, node.operand)

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        large = type(node.value) is int and node.value >= _LARGE
        return self.hook("number", node, node) if large or _is_float(node) else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if isinstance(node.func, ast.Name) and node.func.id in _READS_ITS_FRAME:
            return node
        literals = tuple(map(_is_number, node.args))
        self.generic_visit(node)
        call = self.hook("call", node, node.func, *node.args, literals=literals)
        call.keywords = node.keywords
        return call

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Load):
            return self.hook("item", node, node.value, node.slice)
        if isinstance(node.ctx, ast.Store):
            node.value = self.hook("target", node, node.value)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        if node.attr in _VIEWS and isinstance(node.ctx, ast.Load):
            return self.hook("attribute", node, node.value, node.attr)
        return node

    def visit_Starred(self, node: ast.Starred) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Load):
            node.value = self.hook("entries", node, node.value)
        return node

    def visit_For(self, node: ast.For | ast.comprehension) -> ast.AST:
        source = node.iter
        self.generic_visit(node)
        node.iter = self.hook("loop", source, node.iter, _nesting(node.target))
        return node

    visit_comprehension = visit_For

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        """A bare `except` must not swallow the signal that ends the run."""
        node.type = node.type or ast.copy_location(ast.Name("Exception", ast.Load()), node)
        return self.generic_visit(node)


def _is_float(node: Any) -> bool:
    return _is_number(node) and isinstance(getattr(node, "operand", node).value, float)
