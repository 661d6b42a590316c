"""manual-bp prove"""

import json
import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

from manual_bp.cli.options import Hidden, Json, Loss, Output
from manual_bp.core.network import Network

if TYPE_CHECKING:
    from manual_bp.proofs import Result

Sizes = Annotated[
    str | None,
    typer.Option(
        "--layers", metavar="SIZES", help="Prove the code on this network, such as 3,4,2."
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
    """Prove the equations and the shipped code, and refute the common misprints."""
    from manual_bp import proofs
    from manual_bp.proofs import document

    if markdown and as_json:
        raise ValueError("Choose one of --markdown and --json.")
    networks = None
    if layers is not None:
        variant = Network([[[0, 0]]], hidden or "sigmoid", output or "sigmoid", loss).variant
        networks = [proofs.CodeTheorem(_sizes(layers), variant, examples or 2)]
    elif examples or hidden or output or loss:
        raise ValueError("Name the network that these options describe, such as --layers 3,4,2.")

    results = proofs.prove(proofs.theorems(networks))
    show = document.markdown if markdown else _json if as_json else _table
    print(show(results), end="")
    if not all(result.ok for result in results):
        raise typer.Exit(1)


def _sizes(layers: str) -> tuple[int, ...]:
    sizes = [size.strip() for size in layers.split("," if "," in layers else "-")]
    if len(sizes) < 2 or not all(size.isdecimal() and int(size) > 0 for size in sizes):
        raise ValueError(
            "--layers takes two or more widths, each at least 1, such as 3,4,2, "
            f"but it is {layers!r}."
        )
    return tuple(map(int, sizes))


def _json(results: list["Result"]) -> str:
    from manual_bp.proofs.catalogue import SCOPE

    theorems = [
        {key: getattr(result.theorem, key) for key in ("name", "part", "equation", "title")}
        | {"ok": result.ok, "flaw": result.flaw}
        for result in results
    ]
    ok = all(result.ok for result in results)
    return json.dumps({"ok": ok, "theorems": theorems, "scope": SCOPE}) + "\n"


def _table(results: list["Result"]) -> str:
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
    failed = sum(not result.ok for result in results)
    verdict = f"{failed} of {len(results)} theorems FAILED." if failed else None
    return "\n".join([*lines, "", verdict or f"All {len(results)} theorems hold.", ""])
