import re

import numpy as np
import pytest

import manual_bp as mb
from manual_bp.gradcheck import Block, Entry, GradientReport

REPORT = GradientReport(
    (
        Block("x['W']", (2, 3), "wrong", difference=1e-6, notes=("Only here.",),
              entries=(Entry((1, 2), 0.2500003, 0.25, 2e-12),)),
        Block("x['<b>']", (2,), "correct", tolerance=3e-11, precision=2e-10),
        Block("x['c']", (), "undecided", tolerance=0.1, precision=0.4),
    ),
    calls=9,
)  # fmt: skip


def test_the_text():
    assert str(REPORT).splitlines() == [
        "The gradient is wrong in 1 of 3 blocks.",
        "  x['W']    (2, 3)  wrong      off by about 1e-06 (relative)",
        "      Only here.",
        "      x['W'][1, 2]: grad gives 0.2500003, but f has slope 0.25 ± 2e-12",
        "  x['<b>']  (2,)    correct    to 2e-10 (relative), each entry to ±3e-11",
        "  x['c']    ()      undecided  only to 40%, each entry to ±1e-01",
    ]


def test_the_html_keeps_names_as_text():
    html = REPORT._repr_html_()
    assert html.count("<tr>") == 3
    assert "x[&#x27;&lt;b&gt;&#x27;]" in html
    assert "grad gives 0.2500003" in html


def test_a_long_report_shows_the_worst_blocks():
    blocks = [Block(f"x[{i}]", (), "correct", 1e-9, (i + 1) * 1e-12) for i in range(100)]
    blocks[40] = Block("x[40]", (), "wrong")
    text = str(GradientReport(tuple(blocks), calls=9))
    assert re.findall(r"x\[(\d+)\]", text) == ["40", "97", "98", "99"]
    assert "96 more blocks" in text


def test_the_raising_form_passes_only_what_is_correct():
    assert mb.assert_gradient(np.sin, np.cos, 1).verdict == "correct"
    with pytest.raises(AssertionError, match="wrong sign"):
        mb.assert_gradient(np.cos, np.sin, 1)
    with pytest.raises(AssertionError, match="undecided"):
        mb.assert_gradient(lambda x: 1e30 + np.sin(x), np.cos, 1)
