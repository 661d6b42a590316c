"""Real layers are correct, and the faults planted in them are found."""

import numpy as np
import pytest

import manual_bp as mb
from benchmarks.gradcheck.planted import EDITS, edited, in_float32, inputs, right, scaled


def drawn(name, dtype=np.float64):
    return inputs(name, 4, np.random.default_rng(0), dtype)


@pytest.mark.parametrize("name", EDITS)
def test_a_right_layer_is_correct_in_each_precision(name):
    for layer, dtype in (right(name), "f8"), (right(name), "f4"), (in_float32(right(name)), "f4"):
        assert mb.assert_layer(layer, *drawn(name, dtype)).side_effects == ()


@pytest.mark.parametrize(("name", "edit"), [(name, e) for name in EDITS for e in EDITS[name]])
def test_a_planted_fault_is_wrong(name, edit):
    assert mb.check_layer(edited(name, *edit)[0], *drawn(name)).verdict == "wrong"


@pytest.mark.parametrize("name", ["convolution", "layer_norm", "lstm", "attention"])
def test_one_part_in_a_million_in_one_entry(name):
    *others, last = mb.check_layer(scaled(name, 1e-6, one_entry=True), *drawn(name)).blocks
    assert (last.verdict, last.pattern) == ("wrong", "entries")
    assert {block.verdict for block in others} == {"correct"}


def test_a_layer_that_keeps_to_float32_is_judged_in_it():
    report = mb.check_layer(in_float32(scaled("dense", 0.01)), *drawn("dense", "f4"))
    assert [block.verdict for block in report.blocks] == ["correct", "correct", "wrong"]
    assert report.notes == ()


def test_the_report_names_the_argument_and_the_pattern():
    flipped = "axes=([0, 2, 3], [0, 2, 3]))"
    layer, _ = edited("convolution", flipped, flipped + "[:, :, ::-1, ::-1]")
    lines = str(mb.check_layer(layer, *drawn("convolution"))).splitlines()
    assert lines[0] == "The backward pass is wrong for w."
    assert lines[3].strip() == "backward is reversed along axes 2 and 3."


def test_the_faulty_line_is_quoted():
    layer, line = edited("rnn", "hs[t].T @ dz", "hs[t + 1].T @ dz")
    report = mb.check_layer(layer, *drawn("rnn"))
    assert report.lines[0] == line
    assert f":{line}  dwh = dwh + hs[t + 1].T @ dz" in str(report)
    assert "&lt;rnn with" in report._repr_html_()
    assert mb.check_layer(right("rnn"), *drawn("rnn")).lines == []


def test_a_scale_of_ones_does_not_hide_its_omission():
    layer, _ = edited("layer_norm", "dunit = dout * gamma", "dunit = dout")
    x, gamma, beta = mb.check_layer(layer, *drawn("layer_norm")).blocks
    assert (x.verdict, gamma.verdict, beta.verdict) == ("wrong", "correct", "correct")
    assert "all ones in gamma and beta" in x.notes[0]


def test_the_calls_do_not_grow_with_the_layer():
    assert (
        mb.assert_layer(right("dense"), *inputs("dense", 128, np.random.default_rng(0))).calls < 500
    )


def test_the_raising_form():
    with pytest.raises(AssertionError, match="The backward pass is wrong for b"):
        mb.assert_layer(scaled("dense", 1), *drawn("dense"))
