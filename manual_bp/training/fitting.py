"""`train`: prepare the examples, run an optimiser, and keep the best weights."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from manual_bp.compiled import Objective
from manual_bp.core.arrays import non_negative, working_dtype
from manual_bp.core.encoding import with_reasons
from manual_bp.core.frames import Frame
from manual_bp.core.model import History, Model
from manual_bp.core.network import Network, dashed
from manual_bp.files import require_memory
from manual_bp.primitives import Array
from manual_bp.training.coordinates import Coordinates, lbfgs_coordinates
from manual_bp.training.monitor import Diverged, Monitor
from manual_bp.training.optimisers import OPTIMISERS, Report, Settings
from manual_bp.training.preparation import (
    checked_examples,
    encoded,
    hold_out,
    read_targets,
    standardise,
)
from manual_bp.training.regularisation import choose_lambda


def train(
    X: ArrayLike | Frame,
    y: ArrayLike,
    hidden: int | Sequence[int] = 25,
    *,
    lam: float | None = None,
    optimizer: str = "lbfgs",
    iterations: int = 200,
    learning_rate: float | None = None,
    batch_size: int | None = None,
    activation: str = "sigmoid",
    output: str | None = None,
    loss: str | None = None,
    scale: bool = True,
    held_out: float | None = None,
    patience: int | None = None,
    seed: int | np.random.Generator | None = 0,
    progress: bool = True,
) -> Model:
    """Fit a network to raw inputs X, one example to a row, and their labels or quantities y.

    A data frame may have text and empty cells. A warning names the columns that are left out.

    hidden          the widths of the hidden layers; 0 or () for none
    lam             λ; unless given, cross-validated on 20 to 1,000 examples, and 1 on more
    optimizer       "lbfgs", "cg", "gd" (E9) or "adam"
    iterations      at most this many steps or, in batches, passes over the examples
    learning_rate   α, for gd (1; 0.1 with tanh, ReLU or a linear output) or adam (0.01)
    batch_size      examples in a step of gd (all) or adam (200)
    activation, output, loss    as in `Network`; the output is linear for quantities
    scale           whether to standardise the inputs, and the targets of a linear output
    held_out        the share of examples to keep out of training; 0.2 with patience
    patience        stop once the held-out loss has not fallen for this many iterations
    progress        whether to show a bar on a terminal

    Ctrl-C returns the best model so far, with `history.stopped == "interrupted"`.

    >>> model = train([[0, 0], [0, 1], [1, 0], [1, 1]], ["no", "yes", "yes", "no"], hidden=4)
    >>> model.predict([[1, 0], [1, 1]]).tolist()
    ['yes', 'no']
    """
    _check_settings(optimizer, iterations, learning_rate, batch_size, held_out, patience)
    examples, rng = checked_examples(X), np.random.default_rng(seed)
    targets = read_targets(y, len(examples), output)
    share = held_out or (0.2 if patience else 0)
    kept, held = hold_out(targets, share, rng) if share else (slice(None), np.arange(0))
    table = encoded(examples, kept)
    if table.left_out and not isinstance(X, Frame):  # the command has its summary
        warnings.warn(f"Left out {with_reasons(table.left_out)}.", stacklevel=2)

    X, dtype = table.X, working_dtype(table.X.dtype)
    sizes = [X.shape[1], *_widths(hidden), targets.width]
    _require_room(sizes, len(X))
    net = Network.random(
        sizes, rng, hidden=activation, output=targets.output, loss=loss, dtype=dtype
    )
    inputs, Y = X[kept], targets.matrix(kept, dtype)
    indicators = table.encoding.indicators if table.encoding else False
    input_scaling, inputs = standardise(inputs, dtype, indicators) if scale else (None, inputs)
    target_scaling, Y = standardise(Y, dtype) if scale and net.output == "linear" else (None, Y)
    net = _without_blank_inputs(net, inputs)
    model = Model(
        net,
        targets.classes,
        table.columns,
        input_scaling,
        target_scaling,
        encoding=table.encoding,
        notation=table.notation,
    )

    m = len(inputs)
    lam_losses: dict[float, float] = {}
    if lam is None:
        with np.errstate(all="ignore"):
            lam, lam_losses = choose_lambda(net, inputs, Y, iterations, rng)
    lam = non_negative(lam, "lam")
    learning_rate = learning_rate or _default_rate(optimizer, net)
    settings = Settings(
        iterations, learning_rate, batch_size or (200 if optimizer == "adam" else m), m, rng
    )
    coordinates = lbfgs_coordinates(net) if optimizer == "lbfgs" else Coordinates()
    objective, unseen = coordinates.of(Objective(net, inputs, Y, lam)), None
    if share:
        scaled = model.scaled(X[held], targets.matrix(held, dtype), dtype)
        unseen = coordinates.of(Objective(net, *scaled))
    try:
        with np.errstate(all="ignore"):
            monitor = Monitor(objective, unseen, patience, net.unroll())
            with monitor.watching(), _shown(monitor.report, iterations, progress) as report:
                ended = OPTIMISERS[optimizer](monitor.objective, net.unroll(), settings, report)
    except Diverged as error:
        raise Diverged(
            f"{error} {_likely_cause(optimizer, learning_rate, lam / m, inputs, Y)}"
        ) from None

    stopped = monitor.stopped or ended
    history = History(
        monitor.cost,
        monitor.held_out_loss,
        monitor.best,
        stopped,
        lam,
        held,
        lam_losses,
        table.left_out,
    )
    net = net.with_params(coordinates.weights(monitor.weights).astype(dtype))
    return replace(model, net=net, history=history)


def _check_settings(
    optimizer: str,
    iterations: int,
    learning_rate: float | None,
    batch_size: int | None,
    held_out: float | None,
    patience: int | None,
) -> None:
    if optimizer not in list(OPTIMISERS):
        raise ValueError(f"The optimizer is one of {', '.join(OPTIMISERS)}, not {optimizer!r}.")
    counts = {"iterations": iterations, "The batch size": batch_size, "patience": patience}
    for name, count in counts.items():
        if (count is not None or name == "iterations") and not _is_count(count):
            raise ValueError(f"{name} must be a whole number, at least 1, but it is {count!r}.")
    if learning_rate is not None and non_negative(learning_rate, "The learning rate") == 0:
        raise ValueError("The learning rate must be above 0, or the weights would not move.")
    if optimizer in ("lbfgs", "cg") and (learning_rate or batch_size):
        raise ValueError(
            f"{optimizer} uses all examples and finds its own step, so it takes no learning rate "
            "or batch size. Choose the optimizer gd or adam."
        )
    if held_out is not None and not (isinstance(held_out, Real) and 0 <= held_out < 1):
        raise ValueError(f"The held-out share is from 0 to below 1, such as 0.2, not {held_out!r}.")
    if patience and held_out == 0:
        raise ValueError("patience needs held-out examples to judge by, but their share is 0.")


def _is_count(value: Any) -> bool:
    return isinstance(value, Integral) and int(value) >= 1


def _widths(hidden: Any) -> list[int]:
    widths = np.ravel(np.array(hidden, dtype=object)).tolist()
    if widths != [0] and not all(map(_is_count, widths)):
        raise ValueError(
            f"hidden lists the widths of the hidden layers, such as 25 or [64, 32], or is 0 for "
            f"none, but it is {hidden!r}. To choose their units, use activation."
        )
    return [int(width) for width in widths if width]


def _require_room(sizes: list[int], m: int) -> None:
    """L-BFGS keeps some 40 numbers for each weight, and the examples are copied up to twice."""
    weights = sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes))
    numbers = 40 * weights + 2 * m * (sizes[0] + sizes[-1]) + 8 * min(m, 512) * sum(sizes)
    require_memory(8 * numbers, f"Training a {dashed(sizes)} network on {m:,} examples")


def _without_blank_inputs(net: Network, X: Array) -> Network:
    """An input that is always 0 gets no gradient, so random weights on it would stay as noise."""
    used = X[0] != 0
    used[~used] = X[:, ~used].any(axis=0)
    first = net.thetas[0] * np.append(True, used)
    return Network([first, *net.thetas[1:]], *net.variant)


def _default_rate(optimizer: str, net: Network) -> float:
    if optimizer == "adam":
        return 0.01
    return 1.0 if net.hidden == "sigmoid" and net.output != "linear" else 0.1


def _likely_cause(optimizer: str, rate: float, decay: float, X: Array, Y: Array) -> str:
    largest = max(abs(float(extreme)) for extreme in (X.min(), X.max(), Y.min(), Y.max()))
    if largest > 10:  # standardised values stay within 6
        return f"The data is not scaled, and reaches {largest:.3g}; leave scaling on."
    if optimizer == "gd" and rate * decay > 2:
        return "λ is so large that each step overshoots zero; lower it, or the learning rate."
    if optimizer in ("gd", "adam"):
        return f"The learning rate {rate:g} is probably too large; try {rate / 10:g}."
    return "λ is probably too large."


@contextmanager
def _shown(report: Report, iterations: int, show: bool) -> Iterator[Report]:
    """`report`, with a progress bar."""
    if not show:
        yield report
        return
    from manual_bp.terminal import progress_bar

    with progress_bar() as bar:
        task = bar.add_task("Training", total=iterations)

        def report_and_show(flat: Array, J: float) -> None:
            report(flat, J)
            bar.update(task, advance=1, description=f"Training, J = {J:<#9.4g}")

        yield report_and_show
