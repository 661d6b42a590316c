"""Reading a table, in a process that has loaded its libraries, against pandas."""

import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.training.clock import now
from manual_bp.files import read_data


def forms(rows):
    """For each form of table: the frame, and how it is saved."""
    rng = np.random.default_rng(0)
    plain = pd.DataFrame(rng.normal(size=(rows, 10)).round(4)).add_prefix("x")
    plain["label"] = rng.choice(["cat", "dog", "eel"], rows)
    yield "numbers", plain, {}
    yield "decimal commas", plain, {"sep": ";", "decimal": ","}
    yield "a quantity as target", plain.assign(label=rng.normal(size=rows).round(6)), {}
    yield "text and holes", plain.assign(x0=plain.label, x1=plain.x1.mask(plain.x2 > 1)), {}


def reading(_):
    print("| Table | Rows | manual-bp | pandas |")
    print("| --- " * 4 + "|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        for rows, repeat in (2000, 20), (200_000, 3):
            for name, frame, style in forms(rows):
                frame.to_csv(path, index=False, **style)
                assert np.array_equal(read_data(path).X.values[:, -1], frame.x9)
                readers = partial(read_data, path), partial(pd.read_csv, path, **style)
                times = (
                    min(timeit.repeat(read, timer=now, number=1, repeat=repeat)) for read in readers
                )
                cells = " | ".join(f"{1e3 * time:,.1f} ms" for time in times)
                print(f"| {name} | {rows:,} | {cells} |", flush=True)
