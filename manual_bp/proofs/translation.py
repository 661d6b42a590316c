"""TRUSTED. The loaded equations.py and variants.py, as Coq definitions over coq/Python.v.

Each Python construct has one rule here, and whatever has no rule is refused. Every name from
Python gets a prime, so that none can capture one of Coq's.
"""

import ast
import builtins
import linecache
from types import FunctionType, ModuleType
from typing import NoReturn, get_origin

from manual_bp import equations, primitives, variants

OPERATORS = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.Pow: "power",
    ast.MatMult: "matmul", ast.USub: "neg",
    ast.Lt: "(compare [Lt])", ast.LtE: "(compare [Lt; Eq])", ast.Eq: "(compare [Eq])",
    ast.Gt: "(compare [Gt])", ast.GtE: "(compare [Gt; Eq])", ast.NotEq: "(compare [Lt; Gt])",
}  # fmt: skip

HEADER = """\
(* Generated from equations.py and variants.py. *)
From Coq Require Import List String.
From ManualBP Require Import Python.
Import ListNotations.
Record Units := { g_of : value -> option value; slope_of : value -> option value;
  output_of : value -> option value; loss_of : value -> value -> option value;
  delta_of : value -> value -> option value }."""


class Untranslatable(Exception):
    """The code uses something to which the proof gives no meaning."""


def translate(equations: ModuleType = equations, variants: ModuleType = variants) -> str:
    """The text of Code.v: `cost_and_gradient`, `UNITS`, and every function that they reach."""
    program = _Program()
    for entry in ("forward", "backward", "cost_and_gradient"):
        program.define(entry, getattr(equations, entry))
    rows = []
    for key, units in variants.UNITS.items():
        names = "; ".join(f'"{name}"' for name in key)
        fields = (f"{f}_of := {program.name_of(getattr(units, f))}" for f in units._fields)
        rows.append(f"([{names}]%string, {{| {'; '.join(fields)} |}})")
    table = "Definition UNITS := [\n  " + ";\n  ".join(rows) + "]."
    return "\n\n".join([HEADER, *program.definitions, table]) + "\n"


class _Program:
    def __init__(self) -> None:
        self.definitions: list[str] = []  # each after those that it calls
        self.functions: dict[str, object] = {}

    def name_of(self, function: object) -> str:
        """Coq's name for this very object, whatever Python called it."""
        for name in primitives.__all__:
            if function is getattr(primitives, name):
                return f"primitives.{name}"
        for name in ("abs", "len", "range"):
            if function is getattr(builtins, name):
                return name
        return self.define(getattr(function, "__name__", repr(function)), function)

    def define(self, name: str, function: object) -> str:
        if not isinstance(function, FunctionType) or function.__name__ != name:
            raise Untranslatable(f"{name} is not a plain function of that name")
        if name not in self.functions:
            self.functions[name] = function
            self.definitions.append(_Function(function, self).definition())
        if self.functions[name] is not function:
            raise Untranslatable(f"two functions are called {name}")
        return f"{name}'"


def _syntax(function: FunctionType) -> ast.FunctionDef:
    """The function's source, if that compiles to exactly the code that is loaded."""
    code = function.__code__
    linecache.checkcache(code.co_filename)
    module = ast.parse("".join(linecache.getlines(code.co_filename, function.__globals__)))
    if code in compile(module, code.co_filename, "exec", dont_inherit=True).co_consts:
        for node in module.body:
            if isinstance(node, ast.FunctionDef) and node.lineno == code.co_firstlineno:
                return node
    raise Untranslatable(f"the loaded {function.__name__} is not a plain function in its file")


def _assigned(node: ast.AST) -> set[str]:
    """The variables to which it assigns, as in `x = ...` or `x[l] = ...`."""
    return {
        ast.unparse(target.value if isinstance(target, ast.Subscript) else target)
        for target in ast.walk(node)
        if isinstance(target, ast.Name | ast.Subscript) and isinstance(target.ctx, ast.Store)
    }


class _Function:
    """`known` is always the set of local variables that are sure to have a value."""

    def __init__(self, function: FunctionType, program: _Program) -> None:
        self.program, self.tree = program, _syntax(function)
        self.globals = vars(builtins) | function.__globals__
        self.parameters = [parameter.arg for parameter in self.tree.args.args]
        self.locals = _assigned(self.tree) | set(self.parameters)

    def refuse(self, node: ast.AST, why: str = "has no translation") -> NoReturn:
        raise Untranslatable(f"in {self.tree.name}, `{ast.unparse(node).splitlines()[0]}` {why}")

    def definition(self) -> str:
        *body, last = self.tree.body[ast.get_docstring(self.tree) is not None :] or [ast.Pass()]
        given = self.tree.args
        if given.posonlyargs or given.vararg or given.kwonlyargs or given.kwarg or given.defaults:
            self.refuse(given)
        if not isinstance(last, ast.Return) or last.value is None:
            self.refuse(last, "ends the function, and returns nothing")
        self.refuse_aliases(last)
        known = set(self.parameters)
        lines = [self.statement(node, known) for node in body]
        lines.append(self.expression(last.value, known))
        typed = (f"({x}' : {'Units' if x == 'units' else 'value'})" for x in self.parameters)
        return f"Definition {self.tree.name}' {' '.join(typed)} :=\n  " + "\n  ".join(lines) + "."

    def refuse_aliases(self, last: ast.Return) -> None:
        """`x[l] = ...` becomes a new x. That is right only if x is new, and has no other name."""
        filled, harmless = set(), set(ast.walk(last))
        for node in ast.walk(self.tree):
            match node:
                case ast.Subscript(ast.Name(name) as base, _, context):
                    harmless.add(base)
                    filled |= {name} if isinstance(context, ast.Store) else set()
                case ast.Assign([ast.Tuple(names)], ast.Tuple(new)) if all(map(self.is_new, new)):
                    harmless.update(names)
                case ast.Assign([target], value) if self.is_new(value):
                    harmless.add(target)
        for node in ast.walk(self.tree):
            match node:
                case ast.Name(name) | ast.arg(name) if name in filled and node not in harmless:
                    self.refuse(node, "is changed in place, and may have another name")

    def is_new(self, node: ast.expr) -> bool:
        """Whether it is `Layers()`."""
        match node:
            case ast.Call(ast.Name(name), [], []) if name not in self.locals:
                return get_origin(self.globals.get(name)) is dict
        return False

    def statement(self, node: ast.stmt, known: set[str]) -> str:
        """It gives new values to some variables. Those are added to `known`."""
        changed = sorted(_assigned(node) & known)
        state = "(" + ", ".join([*(f"{name}'" for name in changed), "tt"]) + ")"

        def block(body: list[ast.stmt], *variables: str) -> str:
            inside = known | set(variables)  # what is first assigned inside stays inside
            lines = [*(self.statement(line, inside) for line in body), f"Some {state}"]
            return "\n".join(lines).replace("\n", "\n    ")

        match node:
            case ast.Assign([ast.Name(x)], value):
                target, result = f"{x}'", self.expression(value, known)
                known.add(x)
            case ast.Assign([ast.Tuple([ast.Name(x), ast.Name(y)])], value):
                target, result = f"({x}', {y}')", self.expression(value, known)
                known.update([x, y])
            case ast.Assign([ast.Subscript(ast.Name(x) as base, key)], value):
                target, result = f"{x}'", self.call("set", [base, key, value], known)
            case ast.For(ast.Name(l), over, body, []) if l not in known:
                each = f"(loop (fun {l}' '{state} =>\n    {block(body, l)}))"
                target, result = state, f"{each}<({self.expression(over, known)}, Some {state})>"
            case ast.If(test, yes, no):
                either = f"(branch\n    ({block(yes)})\n    ({block(no)}))"
                target, result = state, self.call(either, [test], known)
            case _:
                self.refuse(node)
        return f"'{target} <- {result} ;;"

    def call(self, function: str, arguments: list[ast.expr], known: set[str]) -> str:
        return f"{function}<({', '.join(self.expression(node, known) for node in arguments)})>"

    def expression(self, node: ast.expr, known: set[str]) -> str:
        match node:
            case ast.Name(x) if x in known:
                return f"Some {x}'"
            case ast.Constant(n) if type(n) is int:
                return f"Some (int {n})"
            case ast.Tuple([x, y]):
                return self.call("tuple", [x, y], known)
            case ast.UnaryOp(op, x) if type(op) in OPERATORS:
                return self.call(OPERATORS[type(op)], [x], known)
            case ast.BinOp(x, op, y) | ast.Compare(x, [op], [y]) if type(op) in OPERATORS:
                return self.call(OPERATORS[type(op)], [x, y], known)
            case ast.Attribute(x, "T"):
                return self.call("transpose", [x], known)
            case ast.Subscript(x, ast.Tuple([ast.Slice(None, None, None), columns])):
                match columns:
                    case ast.Constant(k) if type(k) is int:
                        return self.call(f"(column {k})", [x], known)
                    case ast.Slice(ast.Constant(k), None, None) if type(k) is int:
                        return self.call(f"(columns_from {k})", [x], known)
            case ast.Subscript(x, key):
                return self.call("get", [x, key], known)
            case ast.IfExp(test, yes, no):
                either = f"(branch ({self.expression(yes, known)}) ({self.expression(no, known)}))"
                return self.call(either, [test], known)
            case ast.DictComp(key, value, [ast.comprehension(ast.Name(l), over, [], 0)]):
                add = self.call("(set items)", [key, value], known | {l})
                each = f"(loop (fun {l}' items => {add}))"
                return f"{each}<({self.expression(over, known)}, Some (Dict []))>"
            case ast.Call() if self.is_new(node):
                return "Some (Dict [])"
            case ast.Call(ast.Attribute(ast.Name(x), field), arguments, []) if x in known:
                return self.call(f"({field}_of {x}')", arguments, known)
            case ast.Call(ast.Name(name), arguments, []) if name not in self.locals:
                function = self.program.name_of(self.globals.get(name))
                step = [ast.Constant(1)] if function == "range" and len(arguments) == 2 else []
                return self.call(function, [*arguments, *step], known)
        self.refuse(node)
