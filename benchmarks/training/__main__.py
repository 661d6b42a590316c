"""python -m benchmarks.training [fit] [predict] [commands] [reading] [accuracy] [CASE ...]

The cases are digits, images and table.
"""

import sys

from benchmarks.training.cases import CASES
from benchmarks.training.commands import commands
from benchmarks.training.in_process import fit, predict
from benchmarks.training.reading import reading
from benchmarks.training.tables import accuracy

PARTS = {
    "fit": fit,
    "predict": predict,
    "commands": commands,
    "reading": reading,
    "accuracy": accuracy,
}

if set(sys.argv[1:]) - {*PARTS, *CASES}:
    sys.exit(__doc__)
for part in [name for name in PARTS if name in sys.argv] or PARTS:
    PARTS[part]([name for name in CASES if name in sys.argv] or CASES)
    print()
