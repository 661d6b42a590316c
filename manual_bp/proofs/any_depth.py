"""The theorem for every depth and width: Coq checks coq/*.v against the translated code."""

import re
import shutil
import subprocess
import textwrap
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

from manual_bp.proofs.translation import Untranslatable, translate
from manual_bp.terminal import progress_bar

SOURCES = Path(__file__).parent / "coq"

# Each file needs only files before it. Code.v is the translation.
MATHEMATICS = ["Python", "Statement", "Recursion", "Calculus", "Rules"]
ABOUT_THE_CODE = ["Code", "Evaluation", "Theorems"]

# The standard library builds its real numbers on these.
STANDARD_AXIOMS = {
    "ClassicalDedekindReals.sig_forall_dec",
    "ClassicalDedekindReals.sig_not_dec",
    "Classical_Prop.classic",
    "FunctionalExtensionality.functional_extensionality_dep",
}

TESTED_COQ = "8.16"
MOST_SECONDS = 300  # for one file; the slowest takes about 3

INSTALL = (
    "On Debian or Ubuntu, run: sudo apt install coq libcoq-coquelicot\n"
    "Elsewhere, install the Coq Platform, which has both."
)


class Outcome(NamedTuple):
    status: Literal["proved", "failed", "not run"]
    reason: str | None = None


class Rejected(Exception):
    """Coq did not accept the proof."""


def prove_any_depth() -> Outcome:
    """Translate the loaded equations, and check the whole proof afresh."""
    if not shutil.which("coqc"):
        return Outcome(
            "not run", f"It needs Coq and Coquelicot, and coqc was not found.\n{INSTALL}"
        )
    with TemporaryDirectory(prefix="manual-bp-") as name, progress_bar() as bar:
        folder = Path(name)
        try:
            coqc(folder, "Probe", "From Coquelicot Require Markov.")  # its quickest file to load
        except Rejected:
            return Outcome("not run", f"Coq cannot load its library Coquelicot.\n{INSTALL}")
        try:
            code = translate()
            files = bar.track(MATHEMATICS + ABOUT_THE_CODE, description="Checking in Coq")
            check(folder, files, code)
        except Untranslatable as error:
            return Outcome("failed", f"The code cannot be translated: {error}.")
        except Rejected as error:
            return _rejected(error, reached_the_code=(folder / "Code.v").exists())
    return Outcome("proved")


def _rejected(error: Rejected, reached_the_code: bool) -> Outcome:
    """Another Coq may reject a sound proof. Before Code.v, that says nothing about the code."""
    version = subprocess.run(["coqc", "--print-version"], capture_output=True, encoding="utf-8")
    if version.stdout.startswith(TESTED_COQ):
        return Outcome("failed", str(error))
    reason = f"{error} The proof is written for Coq {TESTED_COQ}, and this is another version."
    return Outcome("failed" if reached_the_code else "not run", reason)


def check(folder: Path, files: Iterable[str], code: str = "") -> None:
    """Compile these files in the folder, with `code` as Code.v, or raise `Rejected`."""
    for file in files:
        text = code if file == "Code" else (SOURCES / f"{file}.v").read_text(encoding="utf-8")
        printed = coqc(folder, file, text)
        if file == "Theorems":  # it ends with Print Assumptions
            assumed = set(re.findall(r"^\S+", printed, re.MULTILINE))
            if unusual := assumed - {"Axioms:", *STANDARD_AXIOMS}:
                raise Rejected(f"The proof assumes {', '.join(sorted(unusual))}.")
            if not assumed:
                raise Rejected("Theorems.v does not print its assumptions.")


def coqc(folder: Path, file: str, text: str) -> str:
    """Compile one file, and return what it prints."""
    (folder / f"{file}.v").write_text(text, encoding="utf-8")
    command = ["coqc", "-q", "-noglob", "-w", "none", "-Q", ".", "ManualBP", f"{file}.v"]
    try:
        done = subprocess.run(
            command, cwd=folder, capture_output=True, encoding="utf-8", timeout=MOST_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise TimeoutError(f"Coq did not finish {file}.v in {MOST_SECONDS} seconds.") from None
    if done.returncode == 0:
        return done.stdout
    if not (error := re.search(r"line (\d+),.*?Error:(.*)", done.stderr, re.DOTALL)):
        raise OSError(f"Coq stopped in {file}.v with status {done.returncode}. {done.stderr}")
    before = "\n".join(text.splitlines()[: int(error[1])])
    names = re.findall(r"(?:Definition|Lemma|Theorem) (\w+?)_?\b", before)
    about = f" at `{names[-1]}`" if names else ""
    cause = textwrap.shorten(error[2], 200, placeholder=" ...")
    raise Rejected(f"Coq stopped{about} ({file}.v, line {error[1]}): {cause}")
