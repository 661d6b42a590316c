"""A model finds its own columns in another file."""

import pytest

from manual_bp import Network
from manual_bp.core.model import Model
from manual_bp.core.names import Columns
from manual_bp.files import read_data


@pytest.fixture
def inputs(tmp_path):
    def run(text, columns, **options):
        (tmp_path / "new.csv").write_text(text, encoding="utf-8")
        model = Model(Network.random([2, 1], 0), (0, 1), columns)
        return read_data(
            tmp_path / "new.csv", model=model, labelled=False, **options
        ).X.values.tolist()

    return run


NAMED = Columns(("a", "b c"), ("y",), "xxy")


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("a,b c\n5,7\n", NAMED),
        ("note,b c,y,a\nhello,7,,5\n", NAMED),
        ("B_C,A\n7,5\n", NAMED),
        ("5,7\n", NAMED),
        ("5,7,cat\n", NAMED),
        ("9,5,7\n", Columns(layout="yxx")),
        ("p,q\n5,7\n", Columns(layout="xxy")),
        ("8,5,7,1\n", Columns(layout="-xxy")),
        ("5,7,1\n", Columns()),
    ],
)
def test_columns_are_found(inputs, text, columns):
    assert inputs(text, columns) == [[5, 7]]


COUNTED = "".join(f"{i},5,7\n" for i in range(4))


def test_an_index_is_dropped_where_nothing_else_fits(inputs):
    for layout in "xxy", "-xxy":
        assert inputs(COUNTED.replace("\n", ",1\n"), Columns(layout=layout)) == [[5, 7]] * 4


@pytest.mark.parametrize(
    ("text", "columns", "cause"),
    [
        ("a,d\n5,7\n", NAMED, "no column called 'b c' among 'a', 'd'"),
        ("5,6,7,8\n", NAMED, "4 columns, but the network needs 2 inputs"),
        (COUNTED, NAMED, "Column 1 counts the rows"),
        ("8,5,7\n", Columns(layout="-xxy"), "not clear which 2 of its columns"),
    ],
)
def test_doubt_is_not_guessed_away(inputs, text, columns, cause):
    with pytest.raises(ValueError, match=cause):
        inputs(text, columns)


def test_ignore_settles_it(inputs):
    assert inputs("8,5,7\n", Columns(layout="-xxy"), ignore="1") == [[5, 7]]
