"""manual-bp prove"""

import json
import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

from manual_bp.cli.options import Hidden, Json, Loss, Output, parse_widths
from manual_bp.core.network import Network

if TYPE_CHECKING:
    from manual_bp.proofs import Outcome, Result

Sizes = Annotated[
    str | None,
    typer.Option(
        "--layers", metavar="SIZES", help="The network that SymPy runs the code on, such as 3,4,2."
    ),
]
Examples = Annotated[
    int | None,
    typer.Option(metavar="M", min=1, max=10, help="The examples for --layers.", show_default="2"),
]
Markdown = Annotated[bool, typer.Option("--markdown", help="Print every step, as Markdown.")]


def prove(
    layers: Sizes = None,
    examples: Examples = None,
    hidden: Hidden = None,
    output: Output = None,
    loss: Loss = None,
    markdown: Markdown = False,
    as_json: Json = False,
) -> None:
    """Prove the shipped code right at every depth (Coq), and check each derivation (SymPy)."""
    from manual_bp import proofs
    from manual_bp.proofs import document

    if markdown and as_json:
        raise ValueError("Choose one of --markdown and --json.")
    networks = None
    if layers is not None:
        variant = Network([[[0, 0]]], hidden or "sigmoid", output or "sigmoid", loss).variant
        networks = [proofs.CodeTheorem(parse_widths(layers, "--layers"), variant, examples or 2)]
    elif examples or hidden or output or loss:
        raise ValueError("Name the network that these options describe, such as --layers 3,4,2.")

    results = proofs.prove(proofs.theorems(networks))
    any_depth = proofs.prove_any_depth()
    show = document.markdown if markdown else _json if as_json else _table
    print(show(results, any_depth), end="")
    if not _ok(results, any_depth):
        raise typer.Exit(1)


def _ok(results: list["Result"], any_depth: "Outcome") -> bool:
    return any_depth.status != "failed" and all(result.ok for result in results)


def _json(results: list["Result"], any_depth: "Outcome") -> str:
    from manual_bp.proofs import SCOPE

    theorems = [
        {key: getattr(result.theorem, key) for key in ("name", "part", "equation", "title")}
        | {"ok": result.ok, "flaw": result.flaw}
        for result in results
    ]
    report = {
        "ok": _ok(results, any_depth),
        "any_depth": any_depth.status,
        "any_depth_reason": any_depth.reason,
        "theorems": theorems,
        "scope": SCOPE,
    }
    return json.dumps(report) + "\n"


def _table(results: list["Result"], any_depth: "Outcome") -> str:
    from manual_bp.proofs.any_depth import SOURCES
    from manual_bp.proofs.catalogue import PARTS, SCOPE

    lines = []
    for part, heading in PARTS.items():
        lines.append(heading)
        for result in (result for result in results if result.theorem.part == part):
            lines.append(f"  {result.status}  {result.theorem.equation}  {result.theorem.title}")
            if not result.ok:
                lines.append(f"      {result.flaw}")
        lines.append("")
    for heading, text in SCOPE.items():
        lines.append(textwrap.fill(f"{heading}: {text}", 80, subsequent_indent="  "))
    lines += [f"The statement: {SOURCES / 'Statement.v'}", ""]

    theorems = [result.ok for result in results if result.theorem.part != "misprints"]
    misprints = [result.ok for result in results if result.theorem.part == "misprints"]
    lines.append(
        f"SymPy: {sum(theorems)} of {len(theorems)} theorems hold, "
        f"and {sum(misprints)} of {len(misprints)} misprints are refuted."
        + ("" if all(theorems + misprints) else " The others FAILED.")
    )
    verdict = {"proved": "is proved", "failed": "FAILED", "not run": "was NOT RUN"}
    lines.append(f"Coq: the theorem for every depth and width {verdict[any_depth.status]}.")
    if any_depth.reason:
        lines.append(textwrap.indent(any_depth.reason, "  "))
    return "\n".join([*lines, ""])
