"""The lesson's plots. Each function returns an SVG image as a data URL."""

import base64
import io
from collections.abc import Callable
from functools import wraps
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from manual_bp import equations, gates, variants
from manual_bp.core.functions import forward, predict
from manual_bp.core.network import Network
from manual_bp.lesson.experiments import Descent, StepErrors

INK, BLUE, RUST, GREY = "#22262b", "#1f5c99", "#ad4519", "#6b6f76"

_STYLE = {
    "font.family": "STIXGeneral",  # comes with Matplotlib, so the plots are the same everywhere
    "mathtext.fontset": "stix",
    "font.size": 12,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "lines.linewidth": 1.8,
    "legend.frameon": False,
    "svg.hashsalt": "lesson",
}


def _plot(width: float = 5, height: float = 2.9) -> Callable[..., Callable[..., str]]:
    def decorate(draw: Callable[..., None]) -> Callable[..., str]:
        @wraps(draw)
        def image(*arguments: Any) -> str:
            svg = io.BytesIO()
            with matplotlib.style.context(["default", _STYLE]):
                figure = Figure((width, height), layout="constrained")
                draw(figure.subplots(), *arguments)
                figure.savefig(svg, format="svg", transparent=True, metadata={"Date": None})
            return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()

        return image

    return decorate


@_plot(height=2.4)
def sigmoid(axes: Axes) -> None:
    z = np.linspace(-7, 7, 141)
    a = equations.sigmoid(z)
    axes.plot(z, a, color=BLUE, label="$g(z)$")
    axes.plot(z, equations.sigmoid_slope(a), "--", color=RUST, label="its slope, $g'(z)$")
    axes.set(xlabel="$z$", yticks=[0, 0.25, 0.5, 0.75, 1])
    axes.legend()


@_plot(2.3, 2.3)
def surface(axes: Axes, net: Network) -> None:
    x1, x2 = np.meshgrid(*[np.linspace(-0.3, 1.3, 81)] * 2)
    h = forward(net, np.column_stack([x1.ravel(), x2.ravel()])).reshape(x1.shape)
    shades = LinearSegmentedColormap.from_list("", ["#ffffff", "#7fadd9"])
    axes.contourf(x1, x2, h, np.linspace(0, 1, 11), cmap=shades)
    axes.contour(x1, x2, h, [0.5], colors=INK, linewidths=1.2)
    answers = predict(net, gates.TRUTH_TABLE)
    fills = [INK if answer else "white" for answer in answers]
    corners = np.array(gates.TRUTH_TABLE)
    axes.scatter(corners[:, 0], corners[:, 1], s=60, c=fills, edgecolors=INK, zorder=3)
    axes.set(xlabel="$x_1$", ylabel="$x_2$", xticks=[0, 1], yticks=[0, 1], aspect=1)
    axes.xaxis.labelpad = axes.yaxis.labelpad = -6
    axes.spines[:].set_visible(True)


@_plot(height=2.5)
def output_deltas(axes: Axes) -> None:
    z = np.linspace(-7, 7, 141)
    a, y = equations.sigmoid(z), np.ones_like(z)
    axes.plot(z, abs(equations.output_delta(a, y)), color=BLUE, label="cross-entropy")
    squared = variants.sigmoid_squared_delta(a, y)
    axes.plot(z, abs(squared), "--", color=RUST, label="squared error")
    axes.set(xlabel="$z$, when the target is 1", ylabel=r"size of $\delta$")
    axes.legend()


@_plot()
def step_errors(axes: Axes, errors: StepErrors) -> None:
    axes.loglog(errors.steps, errors.central, color=BLUE, label="central")
    axes.loglog(errors.steps, errors.one_sided, "--", color=RUST, label="one-sided")
    axes.set(xlabel=r"step $\varepsilon$", ylabel="relative difference")
    axes.legend(loc="upper center")


@_plot()
def gradient_sizes(axes: Axes, sizes: dict[str, list[float]]) -> None:
    looks = [(BLUE, "o-"), (RUST, "s--"), (GREY, "^:")]
    for (hidden, means), (colour, line) in zip(sizes.items(), looks, strict=True):
        layers = range(1, len(means) + 1)
        axes.semilogy(layers, means, line, color=colour, label=hidden, markersize=4)
    axes.set(xlabel="layer $l$", ylabel="mean size of the gradient", xticks=layers)
    axes.minorticks_off()
    axes.legend(loc="lower right")


@_plot(height=2.4)
def descent(axes: Axes, run: Descent) -> None:
    axes.plot(run.costs, color=BLUE)
    axes.set(xlabel="step", ylabel="cost $J$", ylim=(0, None))
