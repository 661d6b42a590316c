"""Imports point one way: command line → features → core → equations."""

import ast
import subprocess
import sys
from collections import Counter, defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "manual_bp"
EQUATIONS = {"equations", "variants", "primitives", "substitution"}
CORE = {"core", "gates"}
ENTRIES = {"cli", "__init__", "__main__"}


def imports():
    """(the part that imports, the dotted name that it imports), for every import in the package."""
    for file in PACKAGE.rglob("*.py"):
        part = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((part, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{file} has a relative import"
                yield from ((part, f"{node.module}.{alias.name}") for alias in node.names)


IMPORTS = sorted(set(imports()))
CROSSINGS = [
    (part, path[1], path[2:])
    for part, name in IMPORTS
    if (path := name.split("."))[0] == "manual_bp" and path[1] != part
]


def rank(part):
    return 0 if part in EQUATIONS else 1 if part in CORE else 3 if part in ENTRIES else 2


def test_only_the_equations_lie_loose():
    loose = {file.stem for file in PACKAGE.glob("*.py")}
    assert loose == EQUATIONS | {"gates", "__init__", "__main__"}


def test_imports_point_one_way():
    assert [(user, used) for user, used, _ in CROSSINGS if rank(used) > rank(user)] == []
    graph = defaultdict(set)
    for user, used, _ in CROSSINGS:
        graph[user].add(used)
    assert set(TopologicalSorter(graph).static_order()) >= EQUATIONS  # a cycle raises


def test_a_feature_uses_another_only_through_its_init():
    def is_module(feature, name):
        return name in {entry.stem for entry in (PACKAGE / feature).iterdir()}

    inside = [
        (user, used, rest)
        for user, used, rest in CROSSINGS
        if rank(user) == rank(used) == 2 and rest and is_module(used, rest[0])
    ]
    assert inside == []


def test_no_two_public_classes_share_a_name():
    trees = [ast.parse(file.read_text(encoding="utf-8")) for file in PACKAGE.rglob("*.py")]
    names = Counter(node.name for t in trees for node in t.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == []


def test_the_core_imports_only_numpy():
    outside = {name.split(".")[0] for part, name in IMPORTS if rank(part) < 2}
    assert outside - sys.stdlib_module_names == {"manual_bp", "numpy"}


def test_importing_the_package_loads_only_numpy():
    code = "import sys; a = set(sys.modules); import manual_bp; print(*set(sys.modules) - a)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    loaded = {name.split(".")[0] for name in done.stdout.split()}
    assert loaded - sys.stdlib_module_names == {"manual_bp", "numpy"}
