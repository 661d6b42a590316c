"""The translator and coq/Python.v are trusted, so they are tested apart from the proof."""

import ast
import re
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from benchmarks.proofs.mutants import edited, load
from manual_bp import equations, primitives, variants
from manual_bp.proofs.any_depth import SOURCES, coqc
from manual_bp.proofs.translation import OPERATORS, Untranslatable, translate

OPENING = """
From Coq Require Import List ZArith.
From Coq Require Floats.
From ManualBP Require Import Python Code.
Import ListNotations.
Import (notations) Floats.PrimFloat.
Definition array r c rows := Matrix {| rows := r; cols := c; entries := rows |}.
Fixpoint numbers (x : value) : list Floats.PrimFloat.float :=
  let shown kind A := kind :: map (fun n => Floats.IZR (Z.of_nat n)) [rows A; cols A]
    ++ concat (entries A) in
  match x with
  | Int n => [0; Floats.IZR n] | Real x => [1; x] | Bool b => [2; if b then 1 else 0]
  | Matrix A => shown 3 A | Vector A => shown 4 A | Mask A => shown 5 A
  | Range items => 6 :: map Floats.IZR items
  | Dict items => 7 :: flat_map (fun '(key, x) => Floats.IZR key :: numbers x) items
  end%float.
"""


def numbers(x):
    """The kind of a value, its shape and its entries, as `numbers` in Coq lists them."""
    match x:
        case bool() | int() | float():
            return [{bool: 2, int: 0}.get(type(x), 1), float(x)]
        case np.ndarray():
            kind = 5 if x.dtype == bool else 3 if x.ndim == 2 else 4
            return [kind, *np.atleast_2d(x).shape, *x.ravel().astype(float)]
        case range():
            return [6, *x]
    return [7, *(n for key, item in x.items() for n in (key, *numbers(item)))]


def term(x):
    """The value in Coq."""
    match x:
        case int():
            return f"(Int ({x}))"
        case float():
            return f"(Real ({x.hex()})%float)"
        case dict():
            return "(Dict [" + "; ".join(f"({key}%Z, {term(x[key])})" for key in x) + "])"
    rows = "; ".join("[" + "; ".join(f"({v.hex()})" for v in row) + "]" for row in x)
    return f"(array {x.shape[0]} {x.shape[1]} [{rows}]%float)"


@pytest.fixture(scope="module")
def run_in_coq(program, tmp_path_factory):
    """Evaluate terms with the shipped Python.v, whose real numbers are swapped for floats."""
    program("coqc")
    folder = tmp_path_factory.mktemp("floats")
    coqc(folder, "Floats", Path(__file__).with_name("Floats.v").read_text(encoding="utf-8"))
    python = (SOURCES / "Python.v").read_text(encoding="utf-8")
    swapped = python.replace("From Coq Require Import Reals.", "Require Import ManualBP.Floats.")
    coqc(folder, "Python", swapped)
    coqc(folder, "Code", translate())

    def run(terms):
        lines = [f"Eval vm_compute in option_map numbers ({each})." for each in terms]
        printed = coqc(folder, "Run", OPENING + "\n".join(lines))
        results = re.findall(r"= (None|Some\s+\[.*?\])", printed, re.DOTALL)
        number = r"-?\d[\d.]*(?:e[-+]?\d+)?|nan|infinity"
        return [None if r == "None" else list(map(float, re.findall(number, r))) for r in results]

    return run


def test_the_translated_code_gives_numpys_numbers(run_in_coq):
    rng, terms, expected = np.random.default_rng(0), [], []
    for row, (key, units) in enumerate(variants.UNITS.items()):
        for depth in (2, 3 + row):
            sizes, m = rng.integers(1, 5, depth), rng.integers(1, 4)
            shapes = enumerate(pairwise(sizes), start=1)
            Theta = {l: rng.normal(0, 0.7, (above, below + 1)) for l, (below, above) in shapes}
            given = Theta, rng.normal(size=(m, sizes[0])), rng.random((m, sizes[-1])), rng.random()
            J, grad = equations.cost_and_gradient(*given, units)
            expected.append((key, numbers({0: J} | grad)))
            terms.append(
                f"'(_, units) <- nth_error UNITS {row} ;;"
                f"'(J, G) <- cost_and_gradient' {' '.join(map(term, given))} units ;;"
                "match G with Dict items => Some (Dict ((0%Z, J) :: items)) | _ => None end"
            )
    for found, (key, right) in zip(run_in_coq(terms), expected, strict=True):
        assert found == pytest.approx(right, rel=1e-11, abs=1e-14), key


# Each operation in Coq and in Python, with x and y for its operands.
X, Y = ast.Name("x"), ast.Name("y")
BINARY = {
    **{
        f"{name} x y": ast.unparse(
            ast.Compare(X, [op()], [Y]) if issubclass(op, ast.cmpop) else ast.BinOp(X, op(), Y)
        )
        for op, name in OPERATORS.items()
        if op is not ast.USub
    },
    "primitives.maximum x y": "maximum(x, y)",
    "primitives.hstack (x, y)": "hstack((x, y))",
    "range x y (Int 1)": "range(x, y)",
    "range x y (Int (-1))": "range(x, y, -1)",
    "'v <- column 0 y ;; add x v": "x + y[:, 0]",
    "'v <- compare [Gt] y (int 0) ;; add x v": "x + (y > 0)",
}
UNARY = {
    "neg x": "-x", "abs x": "abs(x)", "transpose x": "x.T",
    "column 1 x": "x[:, 1]", "columns_from 2 x": "x[:, 2:]", "len x": "len(x)",
    "get x (int 2)": "x[2]", "get x (int 3)": "x[3]", "set x (int 0) x": "x | {0: x}",
    **{
        f"primitives.{name} x": f"{name}(x)"
        for name in set(primitives.__all__) - {"Array", "hstack", "maximum"}
    },
}  # fmt: skip


def test_each_operation_agrees_with_numpy_wherever_it_gives_a_value(run_in_coq):
    """Above all, it must give none where NumPy refuses the shapes or gives inf or nan."""
    rng = np.random.default_rng(1)
    matrices = [rng.normal(size=shape) for shape in [(2, 3), (3, 2), (2, 1), (1, 3), (1, 1)]]
    values = [0, 3, -0.5, *matrices, np.array([[0.0, 1, 2]]), np.array([[1.5], [2]]), {2: 5, 1: 7}]
    cases = [(*op, x, y) for op in BINARY.items() for x in values[:6] for y in values[:9]]
    cases += [(*op, x, 0) for op in sorted(UNARY.items()) for x in values]
    results = run_in_coq(
        f"let x := {term(x)} in let y := {term(y)} in {coq}" for coq, _, x, y in cases
    )
    defined = set()
    for (coq, python, x, y), found in zip(cases, results, strict=True):
        if found is not None:
            with np.errstate(all="raise"):
                right = numbers(eval(python, vars(primitives) | {"x": x, "y": y}))
            assert found == pytest.approx(right, rel=1e-12), (python, x, y)
            defined.add(coq)
    assert defined == {*BINARY, *UNARY} - {"get x (int 3)"}


STORE = "    a[1] = X\n"


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        (STORE, STORE + "    X += 1\n", "in forward, `X += 1` has no translation"),
        (STORE, STORE + "    print(X)\n", "`print(X)` has no translation"),
        (STORE, STORE + "    X[:, 0] = 1\n", "`X: Array` is changed in place"),
        (STORE, STORE + "    Theta[0] = X\n", "`Theta: Layers` is changed in place"),
        (STORE, STORE + "    other = a\n", "`a` is changed in place, and may have another name"),
        (STORE, STORE + "    if L > 9:\n        return X, X\n", "`return (X, X)` has no"),
        (STORE, STORE + "    while L > 9:\n        L = L - 1\n", "`while L > 9:` has no"),
        (STORE, STORE + "    for L in Theta:\n        X = X\n", "`for L in Theta:` has no"),
        (STORE, STORE + "    if L > 9:\n        affine = X\n", "`affine(Theta[l - 1], a[l - 1])`"),
        ("z, a = Layers(), Layers()", "z = a = Layers()", "is changed in place"),
        ("    return z, a\n", "    L = l\n    return z, a\n", "`l` has no translation"),
        ("        if l > 1:", "        if 9 > l > 1:", "`9 > l > 1` has no translation"),
        ("for l in Theta}", "for l in Theta if l < 9}", "has no translation"),
        ("Theta[:, 1:]", "Theta[:, 1:900]", "`Theta[:, 1:900]` has no translation"),
        ("Theta[:, 1:]", "Theta[:900, 1:]", "has no translation"),
        ("Theta[:, 1:]", "Theta[:, True:]", "has no translation"),
        ("exp(-z))\n\n\ndef forward", "exp(-z, out=z))\n\n\ndef forward", "has no translation"),
        ("return a - y", "return a - y * 1.0", "`1.0` has no translation"),
        ("return a - y", "return a - y + __debug__", "`__debug__` has no translation"),
        ("return a - y", "return round(a - y)", "round is not a plain function"),
        ("return a - y", "a - y", "returns nothing"),
        ("def tilde(Theta: Array)", "def tilde(Theta, k=1)", "`Theta, k=1` has no translation"),
        ("def tilde(", "@(lambda f: f)\ndef tilde(", "the loaded tilde is not a plain function"),
        ("# There and back", "tilde = lambda Theta: Theta", "<lambda> is not a plain function"),
        ("# There and back", "backward = forward", "backward is not a plain function"),
    ],
)
def test_what_has_no_rule_is_refused(right, wrong, cause, tmp_path):
    with pytest.raises(Untranslatable, match=re.escape(cause)):
        translate(*load(edited(equations, "", right, wrong), tmp_path))


def test_a_name_means_what_it_is_bound_to(tmp_path):
    rebound = edited(equations, "", "# There and back", "total = row_sum")
    assert "primitives.total" in translate()
    assert "primitives.total" not in translate(*load(rebound, tmp_path))


def test_two_functions_of_one_name_are_refused(tmp_path):
    twin = edited(variants, "", "def linear(", "def tilde(z):\n    return z\n\n\ndef linear(")
    twin = twin._replace(source=twin.source.replace("(linear, squared", "(tilde, squared"))
    with pytest.raises(Untranslatable, match="two functions are called tilde"):
        translate(*load(twin, tmp_path))


def test_a_file_mended_after_it_was_loaded_is_not_taken_for_the_loaded_code(tmp_path):
    modules = load(edited(equations, "", "return a - y", "return y - a"), tmp_path)
    (tmp_path / "equations.py").write_bytes(Path(equations.__file__).read_bytes())
    with pytest.raises(Untranslatable, match="the loaded output_delta is not"):
        translate(*modules)
