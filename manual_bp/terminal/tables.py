"""Tables as plain text, the same on a terminal, in a pipe and in a file."""

from collections.abc import Iterable, Sequence
from io import StringIO

from rich.console import Console
from rich.table import Table
from rich.text import Text

_NEVER_WRAP = 10_000  # columns


def columns(rows: Iterable[Sequence[str]]) -> str:
    """
    >>> print(columns([["oracle", "networks"], ["[jax.grad]", "2,000"]]))
    oracle       networks
    [jax.grad]   2,000
    """
    table, text = Table.grid(padding=(0, 3)), StringIO()
    for row in rows:
        table.add_row(*map(Text, row))
    Console(file=text, width=_NEVER_WRAP, force_jupyter=False).print(table)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())
