"""Print the tables of README.md."""

import argparse
import warnings

import torch
from threadpoolctl import threadpool_limits

from benchmarks.gradcheck import of_functions, of_layers

PARTS = {
    "layers": [of_layers.verdicts, of_layers.lines],
    "layer-speed": [of_layers.speed],
    "functions": [of_functions.verdicts, of_functions.sensitivity, of_functions.speed],
    "programs": [of_functions.random_programs],
}

parser = argparse.ArgumentParser(prog="python -m benchmarks.gradcheck", description=__doc__)
parser.add_argument("part", choices=PARTS)
tables = PARTS[parser.parse_args().part]
warnings.simplefilter("ignore")
torch.set_num_threads(1)
threadpool_limits(1)
for print_table in tables:
    print_table()
