import json
import platform
import time
from importlib.metadata import distributions
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.objective import report
from benchmarks.objective.contenders import OURS
from benchmarks.objective.race import first_result, race
from benchmarks.objective.workloads import Workload, draw
from manual_bp.machine import cores
from manual_bp.terminal import progress_bar

PACKAGES = {"numpy", "llvmlite", "jax", "torch", "scikit-learn"}
FIRST_USE = "400-25-10:5000"


def main(
    shapes: Annotated[
        list[str] | None,
        typer.Argument(help="Such as 64-32-10:500:relu:softmax, in place of the random draw."),
    ] = None,
    seed: int = 2027,
    count: int = 30,
    dtypes: str = "float64,float32",
    peers: str = "JAX,PyTorch,scikit-learn",
    rounds: int = 3,
    cpu_time: Annotated[bool, typer.Option(help="For a busy machine; pin it to one core.")] = False,
    output: Path = Path("benchmarks/results/objective"),
):
    """Time one cost and gradient. Print tables, and write OUTPUT.json and OUTPUT.png."""
    names = [*OURS, *filter(None, peers.split(","))]
    chosen = map(Workload.parse, shapes) if shapes else draw(count, seed)
    chosen = sorted(chosen, key=lambda workload: workload.flops)
    workloads = [each._replace(dtype=dtype) for dtype in dtypes.split(",") for each in chosen]
    clock = time.process_time if cpu_time else time.perf_counter
    with progress_bar() as bar:
        times = bar.track(
            race(workloads, names, rounds, clock), len(workloads), description="Timing"
        )
        results = dict(zip(workloads, times, strict=True))
    first = {name: first_result(name, FIRST_USE) for name in names}
    machine = {
        "platform": f"{platform.system()} {platform.machine()}, Python {platform.python_version()}",
        "cores": cores(),
        "versions": {d.name: d.version for d in distributions() if d.name in PACKAGES},
    }
    print(*(f"{key}: {value}" for key, value in machine.items()), sep="\n")
    report.show(results, first)
    output.parent.mkdir(parents=True, exist_ok=True)
    rows = [{**workload._asdict(), "seconds": seconds} for workload, seconds in results.items()]
    record = {**machine, "seed": seed, "first_result": first, "workloads": rows}
    output.with_suffix(".json").write_text(json.dumps(record, indent=1), encoding="utf-8")
    report.plot(results, output.with_suffix(".png"))


if __name__ == "__main__":
    typer.run(main)
