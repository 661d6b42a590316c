"""check_gradient beside other checks of a scalar function's gradient."""

import math
from collections import Counter

import numpy as np
import torch

import manual_bp as mb
from benchmarks.gradcheck.cases import FAMILIES, FLAT, network, with_error
from benchmarks.gradcheck.peers import CHECKERS
from benchmarks.gradcheck.programs import program
from benchmarks.gradcheck.tables import seconds, table

SEEDS = range(100, 103)
PROGRAMS = range(9000, 9150)


def verdicts():
    alarms, misses, undecided = [], [], Counter()
    for family, cases in FAMILIES.items():
        right = [make(np.random.default_rng(seed)) for make in cases.values() for seed in SEEDS]
        wrong = [(f, with_error(grad, 0.01), x) for f, grad, x in right if cases is not FLAT]
        for rows, problems, mistake in (alarms, right, "wrong"), (misses, wrong, "correct"):
            counts = [Counter(check(*each) for each in problems) for check in CHECKERS.values()]
            undecided[mistake] += counts[0]["undecided"]
            if problems:
                rows.append([family, len(problems), *(count[mistake] for count in counts)])
    for title, rows, mistake in (
        ("Right gradients called wrong", alarms, "wrong"),
        ("Gradients with a 1% error called correct", misses, "correct"),
    ):
        total = ["all", *np.sum([row[1:] for row in rows], axis=0)]
        table(title, ["Functions", "Cases", *CHECKERS], [*rows, total])
        print(f"\ncheck_gradient left {undecided[mistake]} undecided.")


def smallest_caught(check, f, grad, x):
    """The least power of ten that is caught, by bisection. A false alarm catches nothing."""
    if check(f, grad, x) == "wrong":
        return math.inf
    caught, missed = 2, -13
    while caught - missed > 1:
        middle = (caught + missed) // 2
        if check(f, with_error(grad, 10.0**middle), x) == "wrong":
            caught = middle
        else:
            missed = middle
    return 10.0**caught


def sensitivity():
    rows = []
    for width in 3, 6, 10:
        nets = [network([width] * 9)(np.random.default_rng(seed)) for seed in SEEDS]
        worst = [max(smallest_caught(check, *net) for net in nets) for check in CHECKERS.values()]
        words = {math.inf: "false alarm", 100: "above 10"}
        rows.append([width, *(words.get(error, f"{error:.0e}") for error in worst)])
    title = "Smallest relative error caught in the first layer of a 9-layer sigmoid net"
    table(f"{title}, worst of {len(SEEDS)} nets", ["Width", *CHECKERS], rows)


def speed():
    rows = []
    for sizes in [3, 5, 3], [400, 25, 10], [1000, 1000, 10]:
        f, grad, x = network(sizes, lam=1.0)(np.random.default_rng(0))
        size = sum(theta.size for theta in x)

        def one_off(x, grad=grad):
            gradient = grad(x)
            gradient[0][2, 2] *= 1.01
            return gradient

        for label, claim, verdict in (
            ("right", grad, "correct"),
            ("one entry 1% off", one_off, "wrong"),
        ):
            cells = [
                seconds(check, (f, claim, x), verdict)
                if size < 100_000 or name in ("check_gradient", "JAX")
                else "not run"  # a million calls of f, or two
                for name, check in CHECKERS.items()
            ]
            rows.append([f"{size:,}", label, *cells])
    table("Time for a network with one hidden layer", ["Parameters", "Gradient", *CHECKERS], rows)


def random_programs():
    rows, names = [], ["correct", "undecided", "wrong"]
    for dtype in torch.float64, torch.float32:
        counts = Counter(mb.check_gradient(*program(seed, dtype)).verdict for seed in PROGRAMS)
        rows.append([str(dtype).removeprefix("torch."), *(counts[name] for name in names)])
    table(
        "check_gradient on random programs, with autograd's gradient", ["Computed in", *names], rows
    )
