"""The names that Canvas and Moodle give to what a student uploads."""

import re
from collections.abc import Iterable
from typing import NamedTuple

# Name_id_assignsubmission_file_ is a folder or, without "download in folders", a prefix.
_MOODLE = re.compile(r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+_?(?P<file>.*)")
# name[_LATE]_user_attachment_file; a text or a link has no attachment.
_ATTACHED = r"_(?:(?P<attachment>\d+)_(?!\d+\.\w+$)|(?=(?:text|link)\.html$))(?P<file>.+)"
_CANVAS = re.compile(r"(?P<name>.+?)(?P<late>_LATE|_late)?_(?P<id>\d+)" + _ATTACHED)
_CANVAS_ANONYMOUS = re.compile(r"(?P<late>LATE_)?(?P<name>anon_(?P<id>[A-Za-z0-9]+))" + _ATTACHED)


class Upload(NamedTuple):
    name: str
    id: str
    late: bool
    file: str  # as the student called it; empty for a folder


def uploads(names: Iterable[str]) -> dict[str, Upload]:
    """Those of a folder's names that an export gave."""
    found, attachments = {}, list[str]()
    for name in names:
        if match := _MOODLE.match(name) or _CANVAS_ANONYMOUS.match(name) or _CANVAS.match(name):
            part = match.groupdict("")
            found[name] = Upload(part["name"], part["id"], bool(part.get("late")), part["file"])
            attachments += filter(None, [part.get("attachment")])
    # hw_4_2025_ada.py and hw_4_2025_bob.py only look like Canvas's, which numbers each file.
    alike = len({upload[:2] for upload in found.values()}) == 1
    return {} if alike and len(set(attachments)) < len(attachments) else found


def is_export(names: Iterable[str]) -> bool:
    """Whether these are several students' uploads, not one's own files, as in w_784_30_a.npy."""
    names = list(names)
    found = uploads(names)
    students = {upload[:2] for upload in found.values()}
    has_work = any(name.lower().endswith((".py", ".ipynb", ".m", ".zip")) for name in found)
    return any(map(_MOODLE.match, names)) or (len(students) > 1 and has_work)
