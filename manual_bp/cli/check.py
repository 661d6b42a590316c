"""`manual-bp check`"""

import math
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import TYPE_CHECKING, Annotated, Any

import typer

from manual_bp.cli.options import Hidden, Json, Loss, Output, Seed, parse_widths

if TYPE_CHECKING:
    from manual_bp.checker import Options
    from manual_bp.grading import Mark

_UNWRAPPED = 10_000  # columns: in a pipe, each student has one line


def _guess(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel="In place of a guess")


def _grading(flag: str, metavar: str | None, help: str, **limits: Any) -> Any:
    return typer.Option(flag, metavar=metavar, help=help, rich_help_panel="Grading", **limits)


def check(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", help=".py, .ipynb or .m files, or a class as a folder or zip file."
        ),
    ],
    fix: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Write a mended copy, if a fix was tested.")
    ] = None,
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
    strict: Annotated[
        bool,
        _grading(
            "--strict",
            None,
            "Hold the code to its course's assignment: its units and loss, a cost, λ, means and "
            "biases.",
        ),
    ] = False,
    csv: Annotated[Path | None, _grading("--csv", "FILE", "Write each student's row.")] = None,
    gradescope: Annotated[
        Path | None, _grading("--gradescope", "FILE", "Write one student's results.json.")
    ] = None,
    points: Annotated[float, _grading("--points", "N", "The full mark.", min=0)] = 1,
    jobs: Annotated[
        int | None, _grading("--jobs", "N", "Students at once.", min=1, show_default="all cores")
    ] = None,
    timeout: Annotated[float, _grading("--timeout", "SECONDS", "For each file.")] = 30,
    memory: Annotated[float, _grading("--memory", "MB", "For each file.")] = 2048,
) -> None:
    """Judge anyone's backprop: the faulty line, the mistake, and a tested fix.

    Files run in a child process under limits, but this is not a security sandbox.
    """
    from manual_bp import grading
    from manual_bp.checker import Options

    given = [*paths, adapter]
    with _always_answering(gradescope, given):
        options = Options(
            function=function, cost=cost, style=style, arguments=arguments, order=order,
            labels=labels, inputs=inputs, penalty=penalty, hidden=activation, output=output_units,
            loss=loss, sizes=None if sizes is None else parse_widths(sizes, "--sizes"),
            adapter=adapter, strict=strict, hint=hint, seed=seed, seconds=timeout, megabytes=memory,
        )  # fmt: skip
        if not math.isfinite(points):
            raise ValueError(f"--points must be a number, but it is {points}.")
        _require_writable({"--csv": csv, "--gradescope": gradescope, "--fix": fix}, given)
        if fix:
            _require_mendable(paths, hint)
        marks = _marks(paths, options, jobs, bool(gradescope and not csv), json or bool(gradescope))

    saving = {}
    if csv:
        saving[csv] = grading.as_csv(marks, points).encode()
    if gradescope:
        saving[gradescope] = grading.as_gradescope(marks, points).encode()
    if fix and marks[0].report.mended:
        if fix.exists() and marks[0].depends_on(fix):
            raise ValueError(f"Writing {fix} would overwrite an input; choose another name.")
        saving[fix] = marks[0].report.mended
    saved = [_save(path, content) for path, content in saving.items()]

    if json:
        print(*(grading.as_json(mark, points) for mark in marks), sep="\n")
    elif len(marks) == 1:
        _show_report(marks[0])
    else:
        _show_class(marks, points)
    if fix and fix not in saving:
        _say(f"There is no tested fix, so {fix} was not written.")
    elif fix and all(saved):
        _say(f"Wrote the mended copy of {marks[0].report.source} to {fix}.")
    raise typer.Exit(max(mark.report.status for mark in marks) if all(saved) else 2)


def _marks(
    paths: list[Path], options: "Options", jobs: int | None, one_student: bool, in_full: bool
) -> "list[Mark]":
    from manual_bp import grading
    from manual_bp.terminal import progress_bar

    with TemporaryDirectory(prefix="manual-bp-", ignore_cleanup_errors=True) as scratch:
        roster = grading.Roster(Path(scratch))
        (roster.add_student if one_student else roster.add_class)(paths)
        adapter = options.adapter and Path(options.adapter).resolve()
        students = [s for s in roster.students if s.items[-1].path.resolve() != adapter]
        if not students:
            raise ValueError("Name a file to check besides the adapter.")
        if len(students) > 1 and not in_full:  # a row has no room for lines or a fix
            options = replace(options, brief=True)
        if roster.left_out:
            _say(f"Not counted as anyone's work: {', '.join(map(str, roster.left_out))}")
        with progress_bar() as bar:
            marks = grading.mark_all(students, options, jobs)
            return list(bar.track(marks, len(students), description="Checking"))


@contextmanager
def _always_answering(results: Path | None, inputs: list[Path | None]) -> Iterator[None]:
    """Without results.json, Gradescope tells the student nothing."""
    try:
        yield
    except Exception as error:
        if results:
            from manual_bp.files import write_atomically
            from manual_bp.grading import gradescope_failure

            with suppress(ValueError, OSError):
                _require_writable({"--gradescope": results}, inputs)
                write_atomically(results, gradescope_failure(str(error)))
        raise


def _require_writable(outputs: dict[str, Path | None], inputs: list[Path | None]) -> None:
    from manual_bp.checker import SUFFIXES

    taken: dict[Path, str] = {}
    for flag, path in outputs.items():
        if path:
            from manual_bp.files import require_writable

            require_writable(path, inputs)
            if flag != "--fix" and path.suffix.lower() in SUFFIXES:
                raise ValueError(f"{path} is named like a submission; choose another name.")
            if (other := taken.setdefault(path.resolve(), flag)) != flag:
                raise ValueError(f"{other} and {flag} name the same file.")


def _require_mendable(paths: list[Path], hint: bool) -> None:
    from manual_bp.checker import SUFFIXES

    if hint:
        raise ValueError("--hint withholds the fix that --fix would write; give only one of them.")
    if len(paths) > 1 or paths[0].is_dir() or paths[0].suffix.lower() not in SUFFIXES:
        raise ValueError("--fix mends one .py, .ipynb or .m file; name only that file.")


def _save(path: Path, content: bytes) -> bool:
    """What cannot be written where it was asked for is kept elsewhere."""
    from manual_bp.files import write_atomically

    try:
        write_atomically(path, content)
        return True
    except (OSError, ValueError) as error:
        _say(
            f"Cannot write {path}: {error.strerror}." if isinstance(error, OSError) else str(error)
        )
    with suppress(OSError):
        (spare := Path(mkdtemp(prefix="manual-bp-"), path.name)).write_bytes(content)
        _say(f"It was saved as {spare} instead.")
    return False


def _say(text: str) -> None:
    from manual_bp.checker import printable

    print(f"manual-bp: {printable(text)}", file=sys.stderr)


def _show_report(mark: "Mark") -> None:
    from rich.console import Console

    from manual_bp.checker import printable

    report = mark.report
    if (console := Console(highlight=False)).is_terminal:
        console.print(report, crop=False)
    else:
        print(report)
    if mark.judged and mark.skipped:
        print(printable(f"\nSkipped: {'; '.join(mark.skipped)}\n{mark.review}".rstrip()))


def _show_class(marks: "list[Mark]", points: float) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    from manual_bp.checker.rendering import plain, summary, verdict

    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = _UNWRAPPED
    table = Table(
        Column("Student", overflow="fold"),
        Column("Score", justify="right", no_wrap=True),
        Column("Verdict", no_wrap=True),
        Column("File", overflow="fold"),
        Column("Notes", overflow="fold"),
        box=None,
        pad_edge=False,
    )
    for mark in marks:
        report, score = mark.report, mark.score(points)
        notes = mark.review if score is None else f"{summary(report)} {mark.review}"
        table.add_row(
            plain(mark.student.name),
            "?" if score is None else f"{score:g}",
            verdict(report),
            plain(mark.short(report.file) if mark.judged else ""),
            plain(" ".join(notes.split())),
        )
    with console.capture() as shown:
        console.print(table)
    print(*map(str.rstrip, shown.get().splitlines()), sep="\n")
    counts = Counter(mark.report.verdict for mark in marks).most_common()
    total = f"{len(marks)} students: " + ", ".join(f"{n} {name}" for name, n in counts)
    doubtful = sum(bool(mark.review) for mark in marks)
    print(f"\n{total}" + f"; {doubtful} to review" * bool(doubtful))
