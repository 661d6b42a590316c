"""python -m benchmarks.grading [folder | canvas]"""

import csv
import subprocess
import sys
import time
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.checker.cases import cases
from benchmarks.checker.templates import TEMPLATES

STUDENTS = 200


def folder(scratch, work):
    (path := scratch / "class").mkdir()
    for name, case in work.items():
        case.write(path, name)
    return path


def canvas(scratch, work):
    """Each student uploads a report and a helper too, and every fifth zips them."""
    with zipfile.ZipFile(path := scratch / "submissions.zip", "w") as export:
        for n, (name, case) in enumerate(work.items()):
            suffix = TEMPLATES[case.style].suffix
            files = {f"ex4{suffix}": case.text, f"helper{suffix}": "x = 1", "report.pdf": "%PDF"}
            if n % 5 == 0:
                with zipfile.ZipFile(own := scratch / "own.zip", "w") as archive:
                    for file, text in files.items():
                        archive.writestr(f"ex4/{file}", text)
                files = {"ex4.zip": own.read_bytes()}
            for i, (file, content) in enumerate(files.items()):
                export.writestr(f"{name}_{n}_{10 * n + i}_{file}", content)
    return path


def main(forms):
    every = [case for style in TEMPLATES for case in cases(style, 2, 20, 1, 10)]
    work = {f"student{n}": case for n, case in enumerate(every[:STUDENTS])}
    expected = {name: "wrong" if case.planted else "correct" for name, case in work.items()}
    print("| Class | Rows | Right verdicts | Seconds |", "| --- " * 4 + "|", sep="\n")
    for form in forms:
        with TemporaryDirectory() as scratch:
            marks = Path(scratch, "marks.csv")
            command = ["check", form(Path(scratch), work), "--csv", marks]
            start = time.perf_counter()
            subprocess.run([sys.executable, "-m", "manual_bp", *command], stdout=subprocess.DEVNULL)
            seconds = time.perf_counter() - start
            rows = list(csv.DictReader(marks.read_text("utf-8-sig").splitlines(keepends=True)))
        right = sum(row["verdict"] == expected[row["student"]] for row in rows)
        print(f"| {form.__name__} | {len(rows)} | {right} | {seconds:.0f} |", flush=True)


if __name__ == "__main__":
    main([form for form in (folder, canvas) if form.__name__ in (sys.argv[1:] or [form.__name__])])
