"""The examples in the README and the docs run, and print what they are shown to print."""

import doctest
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def shown_in(output, shown):
    """Whether the shown lines appear in order. `...` stands for anything."""
    pieces = [piece for line in shown.splitlines() for piece in line.split("...")]
    position, output = 0, " ".join(output.replace(os.sep, "/").split())
    for piece in (" ".join(piece.split()) for piece in pieces):
        position = output.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return True


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    for optional, pattern in {"jax": "import jax|autodiff", "torch": "import torch"}.items():
        if any(re.search(pattern, block) for _, block in blocks):
            pytest.importorskip(optional)
    if any(re.search(r"check \S+\.m\b", b) for _, b in blocks) and not shutil.which("octave"):
        pytest.skip("needs Octave")
    for number, (language, block) in enumerate(blocks):
        if language == "python":
            (script := tmp_path / f"block_{number}.py").write_text(block, encoding="utf-8")
            exec(compile(block, script, "exec"), names)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
            assert runner.run(test, clear_globs=False).failed == 0
            names |= test.globs
        elif language == "console":
            for step in re.split(r"^\$ ", block, flags=re.M)[1:]:
                command, shown = step.split("\n", 1)
                program, *arguments = shlex.split(command)
                assert program == "manual-bp"
                done = cli(*arguments)
                assert shown_in(done.stdout + done.stderr, shown), done.stdout + done.stderr
                assert shown.strip() or done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([\w./-]+)[#)]", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
