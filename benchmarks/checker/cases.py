"""Submissions that cross styles, conventions and mistakes."""

import linecache
import random
import re
from collections.abc import Iterator
from itertools import combinations, product
from pathlib import Path
from typing import NamedTuple

from benchmarks.checker.templates import TEMPLATES, Edit, Template
from manual_bp.checker.recognise import Harness, from_namespace


class Case(NamedTuple):
    style: str
    planted: frozenset[str]
    text: str

    def write(self, folder: Path, name: str = "submission") -> Path:
        path = folder / (name + TEMPLATES[self.style].suffix)
        path.write_text(self.text, encoding="utf-8")
        return path


def filled(template: Template, edit: Edit) -> str:
    def slot(match: re.Match[str]) -> str:
        return match[2] if edit.get(match[1]) is None else edit[match[1]]

    text = template.text
    for _ in range(2):  # an edit may hold a slot
        text = re.sub(r"<(\w+): ([^<>\n]*)>", slot, text)
    return text


def cases(style: str, seed: int, right: int, repeats: int, pairs: int) -> Iterator[Case]:
    """Right ones, each mistake `repeats` times, and `pairs` of mistakes, in random conventions."""
    rng, template = random.Random(seed), TEMPLATES[style]
    conventions = [_merged(edits) for edits in product(*template.conventions)]
    for convention in rng.sample(conventions, min(right, len(conventions))):
        yield Case(style, frozenset(), filled(template, convention))
    # Two mistakes go together unless they claim the same slot; None claims one without editing it.
    twos = [
        (a, b)
        for a, b in combinations(template.mistakes, 2)
        if a[0] != b[0] and not a[1].keys() & b[1].keys()
    ]
    ones = [(mistake,) for mistake in template.mistakes] * repeats
    for planted in ones + rng.sample(twos, min(pairs, len(twos))):
        edit = _merged([rng.choice(conventions), *(edit for _, edit in planted)])
        yield Case(style, frozenset(id for id, _ in planted), filled(template, edit))


def _merged(edits: list[Edit] | tuple[Edit, ...]) -> Edit:
    return {slot: text for edit in edits for slot, text in edit.items() if text is not None}


def harness(text, *named):
    """Python source, run in this process."""
    namespace, file = {"__name__": "submission"}, "submission.py"
    linecache.cache[file] = (0, None, text.splitlines(keepends=True), file)
    exec(compile(text, file, "exec"), namespace)
    return Harness(from_namespace(namespace), named)
