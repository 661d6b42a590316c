"""`manual-bp check`"""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from manual_bp.cli.options import Hidden, Json, Loss, Output, Seed

if TYPE_CHECKING:
    from manual_bp.checker.report import Report


def _guess(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel="In place of a guess")


def _grading(flag: str, metavar: str | None, help: str, **limits: Any) -> Any:
    return typer.Option(flag, metavar=metavar, help=help, rich_help_panel="Grading", **limits)


def check(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help=".py, .ipynb or .m files, or folders of them."),
    ],
    json: Json = False,
    seed: Seed = 0,
    activation: Hidden = None,
    output_units: Output = None,
    loss: Loss = None,
    function: Annotated[str | None, _guess("NAME", "The function or class to judge.")] = None,
    cost: Annotated[str | None, _guess("NAME", "The cost function, if it is separate.")] = None,
    style: Annotated[
        str | None, _guess("NAME", "ng, native, deeplearning.ai, nielsen or cs231n.")
    ] = None,
    arguments: Annotated[str | None, _guess("ROLES", "Such as params,X,y,lam.")] = None,
    order: Annotated[str | None, _guess("NAME", "Unrolled by rows or columns.")] = None,
    labels: Annotated[str | None, _guess("NAME", "1..K, 0..K-1 or one-hot.")] = None,
    inputs: Annotated[
        str | None, _guess("NAME", "How X comes: rows, ones (with its ones), columns, ...")
    ] = None,
    penalty: Annotated[str | None, _guess("NAME", "CS231n's penalty: half or whole.")] = None,
    sizes: Annotated[str | None, _guess("N,N,N", "Layer sizes that the code fixes.")] = None,
    adapter: Annotated[
        Path | None, _guess("FILE", "Defines adapter(thetas, X, Y, lam), for any other form.")
    ] = None,
    hint: Annotated[bool, _grading("--hint", None, "Name the mistake, but not the cure.")] = False,
    csv: Annotated[Path | None, _grading("--csv", "FILE", "Write a row for each file.")] = None,
    gradescope: Annotated[
        Path | None, _grading("--gradescope", "FILE", "Write Gradescope's results.json.")
    ] = None,
    points: Annotated[float, _grading("--points", "N", "A correct file's score.", min=0)] = 1,
    jobs: Annotated[
        int | None, _grading("--jobs", "N", "Files at once.", min=1, show_default="all cores")
    ] = None,
    timeout: Annotated[float, _grading("--timeout", "SECONDS", "For each file.")] = 30,
    memory: Annotated[float, _grading("--memory", "MB", "For each file.")] = 2048,
) -> None:
    """Judge anyone's backprop, and name the mistake.

    Files run in a child process under limits, but this is not a security sandbox.
    """
    from manual_bp import grading
    from manual_bp.checker.loading.source import SUFFIXES
    from manual_bp.checker.options import Options
    from manual_bp.terminal import progress_bar

    options = Options(
        function, cost, style, arguments, order, labels, inputs, penalty,
        activation, output_units, loss, _whole_numbers(sizes), adapter, hint, seed, timeout, memory,
    )  # fmt: skip
    files = [f for f in grading.submissions(paths) if not (adapter and _same(f, adapter))]
    if not files:
        raise ValueError("Name a file to check besides the adapter.")
    outputs = [path for path in (csv, gradescope) if path]
    if outputs:
        from manual_bp.files import require_writable, write_atomically

        if csv and gradescope and _same(csv, gradescope):
            raise ValueError("--csv and --gradescope name the same file.")
    for path in outputs:
        require_writable(path, [*files, adapter])
        if path.suffix.lower() in SUFFIXES:
            raise ValueError(f"{path} is named like a submission; choose another name to write to.")

    reports = []
    with progress_bar() as bar:
        found = grading.check_all(files, options, jobs)
        for report in bar.track(found, len(files), description="Checking"):
            reports.append(report)
    if csv:
        write_atomically(csv, grading.as_csv(reports), inputs=files)
    if gradescope:
        write_atomically(gradescope, grading.as_gradescope(reports, points), inputs=files)
    if json:
        print(*map(grading.as_json, reports), sep="\n")
    else:
        _show(reports)
    raise typer.Exit(max(report.status for report in reports))


def _same(one: Path, other: Path) -> bool:
    return one.resolve() == other.resolve()


def _whole_numbers(text: str | None) -> list[int] | None:
    try:
        return None if text is None else [int(n) for n in text.replace("-", ",").split(",")]
    except ValueError:
        raise ValueError(f"--sizes must be like 400,25,10, but it is {text!r}.") from None


def _show(reports: "list[Report]") -> None:
    from rich.cells import cell_len, set_cell_size
    from rich.console import Console

    from manual_bp.checker.rendering import plain, printable, summary, verdict

    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = 100
    if len(reports) == 1:
        if console.is_terminal:
            console.print(reports[0], crop=False)
        else:
            print(reports[0])
        return
    width = max(cell_len(printable(report.file)) for report in reports)
    for report in reports:
        row = plain(set_cell_size(printable(report.file), width + 2)) + verdict(report)
        if words := summary(report):
            row += plain(" " * (12 - len(report.verdict)) + words)
        console.print(row, soft_wrap=True)
    counts = Counter(report.verdict for report in reports).most_common()
    console.print(f"\n{len(reports)} files: " + ", ".join(f"{n} {name}" for name, n in counts))
