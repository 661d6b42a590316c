"""Edits within one statement. Each is a cost, a part of it, that part's new text, and a mistake."""

import ast
import re
from collections.abc import Iterator

from manual_bp.checker.mending.context import Edit, Suspect

Change = tuple[float, ast.expr | ast.stmt, str, str]

_DERIVATIVES = ("{0} * (1 - {0})", "(1 - {0} ** 2)", "({0} > 0)")
_DERIVATIVE = re.compile(r"deriv|prime|grad|diff|slope|(^|[._])d_?(sig|tanh|relu|act)|_d$", re.I)
_OTHER_OPERATOR = {ast.Add: "-", ast.Sub: "+", ast.Mult: "/", ast.Div: "*"}
_COUNT = re.compile(
    r"(self\.)?(m|n|N|B|batch\w*|n_samples|num_\w+)|len\(.*|.*\.shape\[-?\d\]|.*\.size"
)
_MIXED_UP = {("weight", "forward"): "weight-for-input", ("backward", "backward"): "delta"}
_ORPHAN = 4  # added to an edit's cost
_NEAREST = 8  # variables to try in one place


def expression_edits(suspect: Suspect) -> Iterator[Edit]:
    file = suspect.file
    served = {file.text(earlier.targets[0]) for earlier in file.serving(suspect.statement)}
    changes = [*_whole(suspect)]
    for part in suspect.parts:
        for kind in (_variable, _operation, _product, _call, _index):
            changes += kind(suspect, part)
    for cost, old, text, mistake in changes:
        new = (
            f"({text})"
            if isinstance(old, ast.expr) and _needs_brackets(suspect, old, text)
            else text
        )
        # The line that made a value is the better place for an edit that would leave it unused.
        if served and not {n.id for n in ast.walk(old) if isinstance(n, ast.Name)} & served <= set(
            re.findall(r"\w+", text)
        ):
            cost += _ORPHAN
        yield Edit(cost, file.name, old.lineno, file.replacing(old, new), mistake)


def _whole(s: Suspect) -> Iterator[Change]:
    """The kind of assignment, and a factor that the whole value lacks."""
    statement, text = s.statement, s.file.text
    match statement:
        case ast.AugAssign(target, ast.Add() | ast.Sub() as op, value):
            yield 1, statement, f"{text(target)} {_OTHER_OPERATOR[type(op)]}= {text(value)}", "sign"
            yield 3, statement, f"{text(target)} = {text(value)}", ""
        case ast.Assign([ast.Name() | ast.Attribute() | ast.Subscript() as target], value):
            yield 1.5, statement, f"{text(target)} += {text(value)}", "last-example-only"
        case ast.Return(ast.expr() as value):
            function = s.file.enclosing(statement, ast.FunctionDef)
            for name in (k for k, helper in s.file.helpers.items() if helper is function):
                x = function.args.args[name.startswith("self.") and len(function.args.args) > 1].arg  # type: ignore[attr-defined]
                for v in [
                    x,
                    *(f"{g}({x})" for g in _activations(s) if g != name),
                    f"{s.numpy}.tanh({x})",
                ]:
                    yield from (
                        (1.5, value, _bare(form.format(v)), "wrong-derivative")
                        for form in _DERIVATIVES
                    )
    if not isinstance(statement, ast.Assign | ast.AugAssign | ast.Return) or not statement.value:
        return
    value = statement.value
    tight = _tight(s, value)
    yield 3, value, f"-{tight}", "sign"
    counts = [
        t
        for t in map(text, ast.walk(s.file.enclosing(statement, ast.FunctionDef)))
        if _COUNT.fullmatch(t)
    ]
    for i, count in enumerate(list(dict.fromkeys(counts))[:3]):
        yield 3 + i, value, f"{tight} / {count}", "unequal-factors"
    for rank, name in enumerate(t for t in s.like(s.shape(value)) if s.role(t) == "backward"):
        yield 5 + rank, value, f"{text(value)} + {name}", ""


def _variable(s: Suspect, part: ast.expr) -> Iterator[Change]:
    """Another variable in its place, its transpose, or its activation."""
    parent, text = s.file.parents[part], s.file.text(part)
    if isinstance(part, ast.Attribute) and part.attr == "T":
        yield 2, part, s.file.text(part.value), "transposed-gradient"
    if not s.is_variable(part) or (isinstance(parent, ast.Subscript) and s.is_variable(parent)):
        return
    role, shape = s.role(part), s.shape(part)
    if shape and len(shape) == 2 and shape[0] == shape[1] and not text.endswith(".T"):
        yield 2, part, f"{text}.T", "transposed-gradient"
    others = [name for name in s.like(shape) if name not in (text, s.target)]
    others.sort(key=lambda name: s.role(name) != role)
    for rank, name in enumerate(others[: 3 * _NEAREST]):
        mistake = _MIXED_UP.get((role, s.role(name)), "")
        if isinstance(parent, ast.Call) and s.is_activation_of(text, name):
            mistake = "derivative-of-activation"
        yield 1 + rank / 4 + (s.role(name) != role), part, name, mistake
    yield from ((2, part, name, "") for name in s.unused)
    if role == "backward" and isinstance(parent, ast.ListComp):
        yield from ((1, part, f"{name} + {text}", "last-example-only") for name in s.unused)
    if isinstance(part, ast.Subscript):  # the same entry of another list
        lists = dict.fromkeys(m[1] for name in s.variables if (m := re.match(r"([\w.]+)\[", name)))
        index = s.file.text(part.slice)
        yield from ((2, part, f"{name}[{index}]", "") for name in list(lists)[:_NEAREST])
    if role == "forward":
        yield from ((3, part, f"{g}({text})", "wrong-derivative") for g in _activations(s)[:3])


def _operation(s: Suspect, part: ast.expr) -> Iterator[Change]:
    text = s.file.text
    match part:
        case ast.BinOp(left, op, right):
            a, b = _tight(s, left, op), _tight(s, right)
            if type(op) in _OTHER_OPERATOR:
                additive = isinstance(op, ast.Add | ast.Sub)
                yield (
                    2 if additive else 5,
                    part,
                    f"{a} {_OTHER_OPERATOR[type(op)]} {b}",
                    "sign" * additive,
                )
            if isinstance(op, ast.Sub):
                yield 1, part, f"{text(right)} - {_tight(s, left)}", "sign"
            if isinstance(op, ast.Div):
                yield 3, part, text(left), "unequal-factors"
            if isinstance(op, ast.Add | ast.Sub) and s.role(right) == "forward":
                yield 3, part, f"{a} {'+-'[isinstance(op, ast.Sub)]} {b} ** 2", "wrong-derivative"
            if isinstance(op, ast.Pow):
                yield 3, part, text(left), "wrong-derivative"
            if isinstance(op, ast.Mult | ast.MatMult) and len(s.shape(left) or ()) == 1:
                yield (
                    4,
                    part,
                    f"{s.numpy}.outer({text(left)}, {text(right)})",
                    "gradient-broadcasts",
                )
        case ast.UnaryOp(ast.USub(), operand):
            yield 2, part, text(operand), "sign"
        case ast.Compare(left, [_], [right]):
            yield from (
                (3, part, f"{text(left)} {op} {text(right)}", "wrong-derivative")
                for op in (">", "<=", "<")
            )


def _product(s: Suspect, part: ast.expr) -> Iterator[Change]:
    """A derivative or another factor: added to a product that carries δ, or in place of others."""
    parent = s.file.parents[part]
    inner = (
        isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Mult) and parent.left is part
    )
    is_top = isinstance(parent, ast.stmt | ast.ListComp | ast.GeneratorExp) or _is_append(parent)
    if inner or not (is_top or _is_product(part)) or isinstance(part, ast.Tuple | ast.Constant):
        return
    factors = _factors(part)
    texts = [_tight(s, factor, ast.Mult() if i == 0 else None) for i, factor in enumerate(factors)]
    shape = s.shape(part)
    given = [name for name in s.like(shape) if s.role(name) == "forward"][:_NEAREST]
    given += s.unused[:2]
    used = {s.file.text(n) for n in ast.walk(part)}
    given.sort(key=lambda name: name not in used)
    forms = [f"{name}({{0}})" for name in s.file.helpers if _DERIVATIVE.search(name)][:3]
    derivatives = [
        (i / 2, form.format(v)) for i, v in enumerate(given) for form in (*forms, *_DERIVATIVES)
    ]
    if s.role(part) == "backward":
        whole = " * ".join(texts)
        yield from ((1.5 + i, part, f"{whole} * {d}", "missing-derivative") for i, d in derivatives)
        others = [name for name in s.variables if s.role(name) != "backward" and name not in used]
        others.sort(key=lambda name: s.variables[name].shape != shape)
        yield from (
            (3 + i / 2, part, f"{whole} * {name}", "") for i, name in enumerate(others[:_NEAREST])
        )
    for start in range(len(factors) if factors[1:] else 0):
        for stop in (start + 1, start + 2)[: len(factors) - start]:
            before, after = texts[:start], texts[stop:]
            if (before or after) and any(
                s.role(f) == "backward" for f in factors[:start] + factors[stop:]
            ):
                yield 3, part, " * ".join(before + after), "factor"
                for i, d in (
                    derivatives if stop > start + 1 or s.role(factors[start]) != "weight" else ()
                ):
                    yield 2 + i, part, " * ".join([*before, d, *after]), "wrong-derivative"
    for index, factor in enumerate(factors):
        if s.role(factor) == "backward" and len(shape or ()) in (1, 2) and len(factors) > 1:
            for a in given[:2]:
                d = texts[index]
                for axis in ("axis=-1, keepdims=True", "axis=0, keepdims=True")[: len(shape or ())]:
                    yield 4, part, f"{a} * ({d} - ({d} * {a}).sum({axis}))", "softmax-entrywise"


def _call(s: Suspect, part: ast.expr) -> Iterator[Change]:
    if not isinstance(part, ast.Call):
        return
    text = s.file.text
    function, arguments = text(part.func), [text(a) for a in part.args]
    name = function.rpartition(".")[2]
    if name in ("sum", "mean", "average"):
        is_method = isinstance(part.func, ast.Attribute) and text(part.func.value) != s.numpy
        summed = arguments[: not is_method]
        mistake = "bias-summed-without-axis" * (arguments == summed and not part.keywords)
        for axis in ("0", "1", "-1"):
            for keep in ([], ["keepdims=True"]):
                yield (
                    1 + 2 * (axis == "-1"),
                    part,
                    f"{function}({', '.join([*summed, f'axis={axis}', *keep])})",
                    mistake,
                )
        other = "mean" if name == "sum" else "sum"
        yield 2, part.func, function.removesuffix(name) + other, "unequal-factors"
    if (
        len(arguments) == 1
        and not part.keywords
        and (s.file.value(part.args[0]) or function in s.file.helpers)
    ):
        twice = s.role(part.args[0]) == "forward" and not _DERIVATIVE.search(function)
        yield 1.5, part, arguments[0], "derivative-of-activation" * twice
    if function in s.file.helpers:
        for other in list(s.file.helpers)[:_NEAREST]:
            yield 2 + (not _DERIVATIVE.search(other)), part.func, other, "wrong-derivative"
    if len(arguments) == 2 and name in ("dot", "matmul", "outer", "subtract"):
        yield 2, part, f"{function}({arguments[1]}, {arguments[0]})", "transposed-gradient"
        yield 4, part.func, f"{s.numpy}.outer", "gradient-broadcasts"


def _index(s: Suspect, part: ast.expr) -> Iterator[Change]:
    """One off in an index or a number, or another loop's index."""
    text, parent = s.file.text(part), s.file.parents[part]
    if isinstance(part, ast.Slice) and (part.lower is None) != (part.upper is None):
        yield from ((2, part, other, "wrong-bias-column") for other in ("1:", ":-1", ":"))
    elif (
        isinstance(part, ast.Constant)
        and isinstance(part.value, int | float)
        and part.value in range(9)
    ):
        yield from ((4, part, str(part.value + step), "") for step in (-1, 1))
    holder = s.file.parents[parent] if isinstance(parent, ast.Tuple) else parent
    if isinstance(holder, ast.Subscript) and part is not holder.value:
        match part:
            case ast.BinOp(left, ast.Add() | ast.Sub(), ast.Constant()):
                yield 1.5, part, s.file.text(left), ""
            case ast.Name() | ast.UnaryOp(operand=ast.Name()):
                yield from ((2, part, f"{text} {sign} 1", "") for sign in "+-")
                scope = s.file.enclosing(s.statement, ast.FunctionDef)
                loops = (
                    n.target for n in ast.walk(scope) if isinstance(n, ast.For | ast.comprehension)
                )
                names = dict.fromkeys(
                    n.id for t in loops for n in ast.walk(t) if isinstance(n, ast.Name)
                )
                yield from ((3, part, name, "") for name in list(names)[:_NEAREST])


def _activations(s: Suspect) -> list[str]:
    """The helpers that the forward pass uses."""
    lines = {node.site.span.statement for node in s.forward if node.site.span.file == s.file.name}
    return [
        name
        for name, f in s.file.helpers.items()
        if lines & set(range(f.lineno, (f.end_lineno or 0) + 1))
    ]


def _is_append(part: ast.AST) -> bool:
    return isinstance(part, ast.Call) and getattr(part.func, "attr", "") in ("append", "insert")


def _is_product(part: ast.AST) -> bool:
    return isinstance(part, ast.BinOp) and isinstance(part.op, ast.Mult)


def _factors(part: ast.expr) -> list[ast.expr]:
    return [*_factors(part.left), part.right] if _is_product(part) else [part]  # type: ignore[attr-defined]


def _tight(s: Suspect, part: ast.expr, before: ast.operator | None = None) -> str:
    """Its text as an operand; as the left one of `before`, it needs brackets less often."""
    text = s.file.text(part)
    if isinstance(part, ast.BinOp):
        is_sum = isinstance(part.op, ast.Add | ast.Sub)
        if (
            isinstance(part.op, ast.Pow)
            or isinstance(before, ast.Add | ast.Sub)
            or (before and not is_sum)
        ):
            return text
        if part is getattr(s.statement, "value", None) and not is_sum:
            return text
    return f"({text})" if isinstance(part, ast.BinOp | ast.Compare | ast.IfExp) else text


def _bare(text: str) -> str:
    return text[1:-1] if text.startswith("(") else text


def _needs_brackets(s: Suspect, part: ast.expr, text: str) -> bool:
    """A variable or a call that becomes an operation, inside another."""
    is_operation = isinstance(part, ast.BinOp | ast.Compare | ast.Slice | ast.UnaryOp)
    parent = s.file.parents[part]
    inside = isinstance(parent, ast.BinOp | ast.UnaryOp | ast.Attribute)
    return inside and not is_operation and isinstance(ast.parse(text, mode="eval").body, ast.BinOp)
