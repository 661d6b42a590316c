"""`fit` to a given held-out accuracy, and `predict`."""

import math
import time
import warnings
from bisect import bisect_left
from functools import partial
from statistics import median

from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.training.cases import CASES
from benchmarks.training.clock import ONE_CORE, now
from manual_bp import BackpropClassifier

SETTINGS = {True: "alike", False: "defaults"}
SEEDS = range(3)
LIMITS = 8, 16, 32, 64, 128, 200


def ours(case, optimizer, alike, seed, iterations):
    network = {"activation": "relu", "output": "softmax", "lam": 0.1} if alike else {}
    return BackpropClassifier(
        case.hidden, optimizer=optimizer, iterations=iterations, random_state=seed, **network
    )


def theirs(case, optimizer, alike, seed, iterations):
    settings = {"learning_rate_init": 0.01, "alpha": 0.1} if alike else {}
    mlp = MLPClassifier(
        case.hidden, solver=optimizer, max_iter=iterations, random_state=seed, **settings
    )
    return make_pipeline(StandardScaler(), mlp)


def seconds(action, budget=0.5):
    """The quickest of the runs that fit in the budget, with BLAS on one thread and on all."""
    best = math.inf
    for threads in [1] if ONE_CORE else [1, None]:
        time.sleep(0.15)  # until the threads of the run before have stopped spinning
        with threadpool_limits(threads):
            end, spent = now() + budget / 2, math.inf
            while spent == math.inf or now() + spent < end:
                start = now()
                action()
                spent = now() - start
                best = min(best, spent)
    return best


def time_to_target(make, case):
    """Seconds and iterations of a fit that just reaches the target, found by bisection."""

    def reaches(iterations):
        return make(iterations).fit(case.X, case.y).score(case.X_test, case.y_test) >= case.target

    with threadpool_limits(1):
        enough = next((limit for limit in LIMITS if reaches(limit)), None)
        if not enough:
            return math.inf, math.inf
        too_few = max((limit for limit in LIMITS if limit < enough), default=0)
        iterations = bisect_left(range(enough), True, lo=too_few + 1, key=reaches)
    return seconds(partial(make(iterations).fit, case.X, case.y)), iterations


def fit(names):
    warnings.simplefilter("ignore", ConvergenceWarning)
    print("| Data | Target | Optimizer | Settings | manual-bp | scikit-learn | Ratio |")
    print("| --- " * 7 + "|")
    for name in names:
        case = CASES[name]()
        for optimizer in "lbfgs", "adam":
            for alike in True, False:
                cells, times = [], []
                for side in ours, theirs:
                    runs = [
                        time_to_target(partial(side, case, optimizer, alike, seed), case)
                        for seed in SEEDS
                    ]
                    spent, iterations = map(median, zip(*runs, strict=True))
                    times.append(spent)
                    reached = spent < math.inf
                    cells.append(f"{spent * 1e3:,.1f} ms ({iterations})" if reached else "missed")
                ratio = f"{times[1] / times[0]:.1f}×" if max(times) < math.inf else ""
                print(
                    f"| {name} | {case.target:.0%} | {optimizer} | {SETTINGS[alike]} "
                    f"| {' | '.join(cells)} | {ratio} |",
                    flush=True,
                )


def predict(names):
    warnings.simplefilter("ignore", ConvergenceWarning)
    print("| Data | Rows | Settings | `Model` | `BackpropClassifier` | `MLPClassifier` | Ratios |")
    print("| --- " * 7 + "|")
    for name in names:
        case = CASES[name]()
        mlp = theirs(case, "adam", True, 0, 10).fit(case.X, case.y)[-1]  # its scaler is not timed
        for alike in True, False:
            classifier = ours(case, "adam", alike, 0, 20).fit(case.X, case.y)
            assert classifier.score(case.X_test, case.y_test) > 0.85
            for X in case.X[:1], case.X:
                times = [
                    seconds(partial(m.predict, X), 0.3)
                    for m in (classifier.model_, classifier, mlp)
                ]
                print(
                    f"| {name} | {len(X):,} | {SETTINGS[alike]} | "
                    + " | ".join(f"{spent * 1e3:.3g} ms" for spent in times)
                    + f" | {times[2] / times[0]:.1f}×, {times[2] / times[1]:.1f}× |",
                    flush=True,
                )
