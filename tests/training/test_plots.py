import numpy as np
import pandas as pd
import pytest

import manual_bp as mb
from manual_bp.core.model import Model
from manual_bp.training import plots
from manual_bp.training.samples import digits, xor

NOISE = np.random.default_rng(0).normal(size=(200, 16))


@pytest.mark.parametrize(
    ("data", "titles"),
    [
        (xor, ["Learning curve", "Decision boundary"]),
        (digits, ["Learning curve", "Hidden units"]),
        (lambda: (NOISE, NOISE[:, 0] > 0), ["Learning curve"]),
    ],
)
def test_the_overview_has_what_suits_the_data(data, titles):
    X, y = data()[:2]
    model = mb.train(X, y, 4, iterations=5)
    figure = plots.overview(model, X, y)
    assert [axes.get_title() for axes in figure.axes] == titles
    assert figure.axes[0].lines[0].get_ydata().tolist() == model.history.cost


def test_the_boundary_is_where_the_model_says():
    X, y = xor()[:2]
    model = Model(mb.Network([[[-0.5, 0, 1]]]), (0, 1))  # 1 where x₂ ≥ 0.5
    image = plots.decision_boundary(model, X, y).axes[0].images[0]
    assert image.origin == "lower"
    assert image.get_array().mean(axis=1).tolist() == [0] * 150 + [1] * 150


def test_units_are_drawn_in_the_order_of_their_pixels():
    model = Model(mb.Network([[[9, 1, 2, 3, 4]]]))
    for order, expected in ("C", [[1, 2], [3, 4]]), ("F", [[1, 3], [2, 4]]):
        image = plots.hidden_units(model, order=order).axes[0].images[0]
        assert (4 * image.get_array()).tolist() == expected
    with pytest.raises(ValueError, match="not an image of 3 × 3"):
        plots.hidden_units(model, (3, 3))


def test_names_are_not_read_as_tex():
    X, y = pd.DataFrame(xor().X, columns=["$\\no$", "b"]), ["$\\bad$", "_a", "_a", "$\\bad$"]
    figure = plots.decision_boundary(mb.train(X, y, 4), X, y)
    assert plots.rendered(figure, "png").startswith(b"\x89PNG")
    assert [text.get_text() for text in figure.axes[0].get_legend().texts] == ["$\\bad$", "_a"]
