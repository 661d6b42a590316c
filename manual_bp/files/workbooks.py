"""A sheet of an Excel or OpenDocument workbook, as the CSV that it would be saved as."""

import csv
import io
from typing import Any

from manual_bp.core.names import listing, positions
from manual_bp.files.archives import unless_damaged, zip_members
from manual_bp.files.reading import require_memory


def is_workbook(content: bytes) -> bool:
    if content.startswith(b"PK\x03\x04"):
        return any(m.filename.startswith(("xl/", "content.xml")) for m in zip_members(content))
    return content.startswith(b"\xd0\xcf\x11\xe0")  # .xls


def read_sheet(content: bytes, name: str | None) -> tuple[str, list[str]]:
    """The text, and the names of the other sheets that hold anything."""
    from python_calamine import CalamineWorkbook

    if content.startswith(b"PK"):
        require_memory(5 * sum(member.file_size for member in zip_members(content)), "Unpacking it")
    with unless_damaged("workbook"):
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        }
    filled = [name for name, sheet in sheets.items() if sheet.height]
    if name is None:
        tables = [name for name in filled if min(sheets[name].height, sheets[name].width) > 1]
        if len(tables := tables or filled) != 1:
            choice = f"Choose one of {listing(tables)} with --sheet." if tables else ""
            raise ValueError(f"It has {len(tables)} sheets with a table. {choice}")
        name = tables[0]
    name = list(sheets)[positions([name], list(sheets), "sheet")[0]]
    rows = sheets[name].to_python(skip_empty_area=False)
    margin = (sheets[name].start or (0, 0))[1]  # the empty columns to the left
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_spelled, row[margin:]) for row in rows)
    return text.getvalue(), [other for other in filled if other != name]


def _spelled(cell: Any) -> Any:
    """A workbook keeps even its labels in floats. Each row stays on the line of its number."""
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() else cell
    return " ".join(str(cell).splitlines())
