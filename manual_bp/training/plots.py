"""Pictures of a trained model. Each draws on the figure that it is given, or on a new one."""

import io
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from manual_bp.core.arrays import real_array
from manual_bp.core.labels import one_hot
from manual_bp.core.model import Model
from manual_bp.primitives import Array

_PANEL = (4.8, 4.2)  # inches
_GRID = 300
_MOST_POINTS, _MOST_UNITS, _MOST_LEGEND_ENTRIES = 5000, 100, 10
_TEXT_AS_IT_IS: Any = {"text.parse_math": False}  # a $ in a name is not TeX


def overview(model: Model, X: Any, y: ArrayLike, order: str = "C") -> Figure:
    """Side by side, each of the pictures that suits this model."""
    panels: list[Callable[..., Any]] = [learning_curve] if model.history else []
    if model.net.sizes[0] == model.width == 2 and model.classes:
        panels.append(partial(decision_boundary, X=X, y=y))
    if side := _image_side(np.asarray(model.inputs(X))):
        panels.append(partial(hidden_units, shape=(side, side), order=order))
    if not panels:
        raise ValueError("There is nothing to draw: no history, no two inputs and no images.")
    figure = _new_figure(len(panels))
    for draw, part in zip(panels, figure.subfigures(1, len(panels), squeeze=False)[0], strict=True):
        draw(model, figure=part)
    return figure


def learning_curve(model: Model, *, figure: Any = None) -> Figure:
    if not (history := model.history):
        raise ValueError("Only a model fresh from train has a history; it is not saved.")
    figure = figure or _new_figure()
    axes = figure.subplots()
    axes.plot(history.cost, label="cost J, training")
    if history.held_out_loss:
        axes.plot(history.held_out_loss, label="loss, held out")
    if history.best < len(history.cost) - 1:
        axes.axvline(history.best, color="grey", linestyle=":", label="weights kept")
    wide = max(history.cost) > 100 * min(history.cost) > 0
    axes.set(title="Learning curve", xlabel="iteration", yscale="log" if wide else "linear")
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.legend()
    return figure


def decision_boundary(model: Model, X: Any, y: ArrayLike, *, figure: Any = None) -> Figure:
    """The class predicted at each point of the plane, under the examples."""
    if not model.net.sizes[0] == model.width == 2 or not (classes := model.classes):
        raise ValueError("A decision boundary needs a model with two inputs, and classes.")
    X, y = real_array(model.inputs(X), "X").astype(float), np.asarray(y, dtype=object)
    margin = 0.1 * np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1)
    x1, x2 = np.linspace(X.min(axis=0) - margin, X.max(axis=0) + margin, _GRID).T
    plane = np.column_stack([part.ravel() for part in np.meshgrid(x1, x2)])
    predicted = model.winners(plane).reshape(_GRID, _GRID)
    shown = np.random.default_rng(0).permutation(len(X))[:_MOST_POINTS]
    actual = (y[shown] if y.size > len(X) else one_hot(y[shown], classes)).argmax(axis=1)
    colours = colormaps["tab10"](np.arange(len(classes)) % 10)

    figure = figure or _new_figure()
    axes = figure.subplots()
    extent = (x1[0], x1[-1], x2[0], x2[-1])
    style = {"cmap": ListedColormap(colours), "vmin": -0.5, "vmax": len(classes) - 0.5}
    axes.imshow(predicted, extent=extent, origin="lower", aspect="auto", alpha=0.25, **style)
    size = np.clip(4000 / len(shown), 6, 70)
    dots = [
        axes.scatter(*X[shown][actual == k].T, size, color=colour, marker="o^sDv"[k % 5], lw=0)
        for k, colour in enumerate(colours)
    ]
    x_name, y_name = model.columns.inputs or ("x₁", "x₂")
    axes.set_title("Decision boundary")
    axes.set_xlabel(x_name, parse_math=False)
    axes.set_ylabel(y_name, parse_math=False)
    if len(classes) <= _MOST_LEGEND_ENTRIES:
        with rc_context(_TEXT_AS_IT_IS):
            axes.legend(dots, map(str, classes), loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def hidden_units(
    model: Model, shape: tuple[int, int] | None = None, order: Any = "C", *, figure: Any = None
) -> Figure:
    """Each first-layer unit's weights as an image. `order` is "F" if unrolled by columns."""
    weights = model.net.thetas[0][:_MOST_UNITS, 1:]
    n = weights.shape[1]
    height, width = shape or (math.isqrt(n),) * 2
    if height * width != n:
        raise ValueError(f"{n} inputs are not an image of {height} × {width}; give its shape.")
    across = math.ceil(math.sqrt(len(weights)))
    sheet = np.full((math.ceil(len(weights) / across) * (height + 1), across * (width + 1)), np.nan)
    for k, unit in enumerate(weights):
        top, left = k // across * (height + 1), k % across * (width + 1)
        image = unit.reshape(height, width, order=order) / (abs(unit).max() or 1)
        sheet[top : top + height, left : left + width] = image

    figure = figure or _new_figure()
    axes = figure.subplots()
    colours = colormaps["RdBu_r"].with_extremes(bad="0.3")
    axes.imshow(sheet[:-1, :-1], cmap=colours, vmin=-1, vmax=1, interpolation="nearest")
    kind = "Hidden" if len(model.net.thetas) > 1 else "Output"
    axes.set(title=f"{kind} units", xlabel="weights: red above 0, blue below", xticks=[], yticks=[])
    return figure


def rendered(figure: Figure, kind: str) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, dpi=150)
    return buffer.getvalue()


def _new_figure(panels: int = 1) -> Figure:
    return Figure((_PANEL[0] * panels, _PANEL[1]), layout="constrained")


def _image_side(X: Array) -> int | None:
    """Inputs are taken for square images if they resemble their neighbours in both directions."""
    side = math.isqrt(X.shape[1])
    if side < 4 or side**2 != X.shape[1]:
        return None
    images = X[:: math.ceil(len(X) / 500)].astype(float).reshape(-1, side, side)
    images -= images.mean(axis=0)
    alike = min((images[:, 1:] * images[:, :-1]).sum(), (images[..., 1:] * images[..., :-1]).sum())
    return side if alike > 0.2 * (images**2).sum() else None
