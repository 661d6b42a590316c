import pytest

from manual_bp.cli.options import parse_widths


@pytest.mark.parametrize("text", ["3,40,2", "3-40-2", "3 40 2", " [3, 40, 2] ", "3x40x2"])
def test_widths_as_people_write_them(text):
    assert parse_widths(text, "--layers") == (3, 40, 2)


@pytest.mark.parametrize(("text", "widths"), [("0", ()), ("none", ()), ("", ()), ("25", (25,))])
def test_hidden_layers_may_be_one_or_none(text, widths):
    assert parse_widths(text, "--hidden", hidden=True) == widths
    with pytest.raises(ValueError, match="--layers takes two or more widths"):
        parse_widths(text, "--layers")


@pytest.mark.parametrize("text", ["3,0,2", "3,-4", "-3,4", "3,,4", "2.5,3", "1,000", "3,²", "relu"])
@pytest.mark.parametrize("hidden", [False, True])
def test_anything_else_is_refused(text, hidden):
    with pytest.raises(ValueError, match=f"--option takes .* but it is '{text}'"):
        parse_widths(text, "--option", hidden=hidden)
