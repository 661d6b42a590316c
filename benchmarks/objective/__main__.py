import json
import platform
from importlib.metadata import distributions
from pathlib import Path
from typing import Annotated

import typer
from threadpoolctl import threadpool_info

from benchmarks.objective import report
from benchmarks.objective.contenders import PEERS
from benchmarks.objective.race import blas_rate, race
from benchmarks.objective.workloads import SUITES, Workload
from manual_bp.terminal import progress_bar

PACKAGES = {"numpy", "scipy", "numba", "jax", "torch", "scikit-learn"}


def main(
    shapes: Annotated[
        list[str] | None,
        typer.Argument(help="standard (the default), varied, or such as 64-32-10:500:relu:softmax"),
    ] = None,
    dtypes: str = "float64,float32",
    peers: str = ",".join(PEERS),
    rounds: int = 7,
    output: Path = Path("benchmarks/results/objective"),
):
    """Time one cost and gradient. Print tables, and write OUTPUT.json and OUTPUT.png."""
    texts = [text for shape in shapes or ["standard"] for text in SUITES.get(shape, [shape])]
    names = ["Objective", "plain", *filter(None, peers.split(","))]
    rates = {dtype: blas_rate(dtype) for dtype in dtypes.split(",")}
    machine = {
        "platform": f"{platform.system()} {platform.machine()}, Python {platform.python_version()}",
        "BLAS": [
            f"{pool['internal_api']} {pool.get('architecture')} on {pool['num_threads']} threads"
            for pool in threadpool_info()
        ],
        "Gflop/s": {dtype: round(rate / 1e9) for dtype, rate in rates.items()},
        "versions": {d.name: d.version for d in distributions() if d.name in PACKAGES},
    }
    workloads = [Workload.parse(text)._replace(dtype=dtype) for dtype in rates for text in texts]
    with progress_bar() as bar:
        rows = [
            {
                "name": workload.name,
                **workload._asdict(),
                "limit": workload.flops / rates[workload.dtype],
                "results": race(workload, names, rounds),
            }
            for workload in bar.track(workloads, description="Timing")
        ]
    print(*(f"{key}: {value}" for key, value in machine.items()), "", sep="\n")
    print(report.tables(rows, names))
    output.parent.mkdir(parents=True, exist_ok=True)
    output.with_suffix(".json").write_text(json.dumps({**machine, "workloads": rows}, indent=1))
    report.plot(rows, output.with_suffix(".png"))


if __name__ == "__main__":
    typer.run(main)
