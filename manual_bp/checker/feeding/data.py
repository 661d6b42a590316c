"""Made-up examples, written as Python. No two of their sizes are equal, so that a mix-up fails."""

from collections.abc import Iterator
from typing import NamedTuple

EXAMPLES, INPUTS, HIDDEN, OUTPUTS = 6, 3, (4, 5), 2


class Layout(NamedTuple):
    words: str
    X: str  # an expression in `rows`, which has an example to a row
    targets: tuple[str, ...]  # expressions in `hot`, likewise, and in `labels`
    is_single: bool = False


LAYOUTS = [  # the most telling first
    Layout("in rows", "rows", ("hot", "labels", "labels[:, None]")),
    Layout("in columns", "rows.T", ("hot.T", "labels", "labels[None]")),
    Layout("as lists", "rows.tolist()", ("hot.tolist()", "labels.tolist()")),
    Layout("as column vectors", "rows[..., None]", ("hot[..., None]", "labels")),
    Layout("as row vectors", "rows[:, None]", ("hot[:, None]",)),
    Layout("as sequences", "tokens.tolist()", ("labels.tolist()", "tokens[:, ::-1].tolist()")),
    Layout("one at a time", "rows[k]", ("hot[k]", "int(labels[k])"), True),
    Layout("one column at a time", "rows[k, :, None]", ("hot[k, :, None]", "int(labels[k])"), True),
    Layout("one list at a time", "rows[k].tolist()", ("hot[k].tolist()", "int(labels[k])"), True),
    Layout("one sequence at a time", "tokens[k].tolist()", ("tokens[k - 1].tolist()",), True),
]


class Examples(NamedTuple):
    inputs: int
    outputs: int
    layout: Layout
    y: str

    @property
    def text(self) -> str:
        """Assignments to `rows`, `tokens`, `labels` and `hot`."""
        m, n, K = max(EXAMPLES, self.outputs + 1), self.inputs, self.outputs
        hot = f"__import__('numpy').eye({K})[labels]" if K > 1 else "1.0 * labels[:, None]"
        return (
            "draw = __import__('numpy').random.default_rng(0)\n"
            f"rows, tokens = draw.uniform(0.1, 1, ({m}, {n})), draw.integers({n}, size=({m}, 4))\n"
            f"labels = draw.permutation({m}) % {max(K, 2)}\n"
            f"hot = {hot}\n"
        )

    @property
    def words(self) -> str:
        return f"made-up examples with {self.inputs} inputs, {self.layout.words}"


def setting(role: str, inputs: int, outputs: int) -> str | None:
    """The value for an argument that is no data."""
    sizes = [inputs, *HIDDEN, outputs]
    values = {"n_in": inputs, "n_hidden": HIDDEN[0], "n_out": outputs, "sizes": sizes}
    values |= {"count": EXAMPLES, "rate": 0.1, "batch": 3, "epochs": 3, "penalty": 0, "quiet": 1000}
    return str(values[role]) if role in values else None


def examples(inputs: int, outputs: int) -> Iterator[Examples]:
    for layout in LAYOUTS:
        for y in layout.targets:
            yield Examples(inputs, outputs, layout, y)
