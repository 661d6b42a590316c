import numpy as np
import pandas as pd
import pytest

import manual_bp as mb

RNG = np.random.default_rng(0)
PEOPLE = pd.DataFrame(
    {
        "PersonId": np.arange(60),
        "name": [f"Person {i}" for i in range(60)],
        "joined": pd.to_datetime(["2024-01-05", "2024-02-06"] * 30),
        "sex": ["female", "male", None] * 20,
        "age": pd.array([None, *RNG.integers(1, 80, 59)], "Int64"),
        "fare": [f"${1000 + 7 * i:,}.50" for i in range(60)],
        "deck": pd.Categorical([1, 2] * 30),
    }
)
Y = (PEOPLE.sex == "female").to_numpy()
USED = PEOPLE[["sex", "age", "fare", "deck"]]


def test_ordinary_columns_train_and_the_others_are_named():
    left_out = r"'PersonId' \(an id\), 'name' \(free text\), 'joined' \(dates\)"
    with pytest.warns(UserWarning, match=left_out):
        model = mb.train(PEOPLE, Y, lam=0.1)
    assert model.encoding.kinds == (("", "female", "male"), "number", "number", ("1", "2"))
    assert model.inputs(PEOPLE)[0] == pytest.approx([0, 1, 0, PEOPLE.age.mean(), 1000.5, 1, 0])
    for same in PEOPLE, USED, USED.iloc[:, ::-1], PEOPLE.to_numpy(), USED.to_numpy().tolist():
        assert model.predict(same).tolist() == Y.tolist()


def test_an_unseen_category_counts_as_the_average():
    model = mb.train(USED, Y, 0, lam=1)
    new = pd.DataFrame({"sex": ["other", " Female", "female"], "age": 30, "fare": 1200, "deck": 1})
    X = model.inputs(new)
    assert X[:, :3] == pytest.approx(np.array([[1 / 3] * 3, [0, 1, 0], [0, 1, 0]]))
    with pytest.raises(ValueError, match=r"X\[0, 'age'\]: 'old' is not a number"):
        model.predict(new.assign(age="old"))


def test_held_out_rows_teach_the_encoding_nothing():
    model = mb.train(USED, Y, held_out=0.3, iterations=5)
    altered = USED.copy()
    altered.loc[model.history.held_out, ["sex", "age"]] = ["other", 999]
    again = mb.train(altered, Y, held_out=0.3, iterations=5)
    assert (again.net, again.encoding.kinds) == (model.net, model.encoding.kinds)
    assert again.encoding.means.tolist() == model.encoding.means.tolist()


def test_prices_as_targets():
    model = mb.train(np.arange(60.0)[:, None], PEOPLE.fare, 0, lam=0)
    assert model.predict([[10]]) == pytest.approx([1070.5], rel=1e-6)
    assert model.score([[10]], ["$1,072.50"]).rms_error == pytest.approx(2, rel=1e-3)
    with pytest.raises(ValueError, match=r"y\[59, 0\]: '#DIV/0!' is not a number"):
        mb.train(USED, [*PEOPLE.fare[:59], "#DIV/0!"])


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        (PEOPLE[["name"]], r"No column can be an input: 'name' \(free text\)"),
        (USED.assign(age=["?!", *range(59)]), r"X\[0, 'age'\]: '\?!' is not a number"),
        (USED.assign(age=np.inf), "finite"),
        (np.full((60, 2), np.nan), r"X\[0, 0\] is nan"),
    ],
)
def test_bad_input_is_named(X, cause):
    with pytest.raises(ValueError, match=cause):
        mb.train(X, Y)
