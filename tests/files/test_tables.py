"""Text as people save it gives the clean file's result, or a message that names the cause."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from manual_bp.files import read_data

X = [[1.5, 2000.0], [-3.25, 4.0], [5.0, 0.001]]
Y = ["cat", "dog", "café"]
BARE = "1.5,2000,cat\n-3.25,4,dog\n5,1e-3,café\n"
CLEAN = "a,b,y\n" + BARE


SAVED_AS = {
    "clean": lambda text: text,
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "aligned": lambda text: "  " + text.replace(",", " \t  ").replace("\n", " \n  "),
    "padded": lambda text: text.replace(",", " , "),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "split accents": lambda text: text.replace("é", "e\u0301"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no last newline": lambda text: text.rstrip(),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "empty rows": lambda text: text + ",,\n,,\n",
    "trailing separators": lambda text: text.replace("\n", ",\n"),
    "quoted": lambda text: '"' + text.replace(",", '","').replace("\n", '"\n"')[:-1],
    "thousands": lambda text: text.replace("2000", '"2,000"'),
    "true minus": lambda text: text.replace("-3.", "−3."),
    "title": lambda text: "Pets of 2024\n" + text,
    "padded title": lambda text: "Pets,,\n,,\n" + text,
    "title with a comma": lambda text: "Pets, by size\n\n" + text,
    "comments": lambda text: "# 3 pets\n" + text + "# the end\n",
    "a source below": lambda text: text + "\nSource: the vet,,\n",
    "currency": lambda text: text.replace("2000", '"$2,000.00"').replace("-3.25", "(3.25)"),
    "euros": lambda text: text.replace(",", ";").replace(".", ",").replace("2000", "2.000 €"),
    "percent": lambda text: re.sub("(?m)^([-.\\d]+)", lambda n: f"{100 * float(n[0])}%", text),
    "dos": lambda text: text.rstrip() + "\x1a",
    "a stray separator": lambda text: text.replace("dog", "dog,,"),
    "excel's hint": lambda text: "sep=;\n" + text.replace(",", ";"),
}


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize(
    ("text", "names"), [(CLEAN, ("a", "b")), (BARE, None)], ids=["named", "bare"]
)
def test_every_form_gives_the_clean_result(read, form, text, names):
    data = read(SAVED_AS[form](text))
    assert (data.X.values.tolist(), data.y.tolist(), data.X.columns.inputs) == (X, Y, names)


@pytest.mark.parametrize(
    "text",
    [
        ",a,b,y\n0,1.5,2000,cat\n1,-3.25,4,dog\n2,5,1e-3,café\n",
        ",Unnamed: 0,a,b,y\n0,7,1.5,2000,cat\n1,2,-3.25,4,dog\n2,4,5,1e-3,café\n",
        "PetId,a,b,y\n11,1.5,2000,cat\n14,-3.25,4,dog\n12,5,1e-3,café\n",
        '"a" "b" "y"\n"1" 1.5 2000 "cat"\n"2" -3.25 4 "dog"\n"3" 5 1e-3 "café"\n',
        "# " + CLEAN,
        "# made by me\n# " + CLEAN.replace(",", " "),
        "Results for May\n" + CLEAN.replace(",", " "),
        "Pets, May, all\n\n" + CLEAN,
        "2024\n" + CLEAN,
        "Exported:,2024,\nBy:,me,\n" + CLEAN,
    ],
)
def test_indexes_and_preambles_are_left_out(read, text):
    data = read(text)
    assert (data.X.values.tolist(), data.y.tolist(), data.X.columns.inputs) == (X, Y, ("a", "b"))


@pytest.mark.parametrize("header", ["a,,y", "a,b,", "0,1,label", "a,b,3"])
def test_an_odd_header_is_not_an_example(read, header):
    assert read(header + "\n1.5,2.5,0\n3.5,4.5,1\n").X.values.tolist() == [[1.5, 2.5], [3.5, 4.5]]


@pytest.mark.parametrize("index", [True, False])
def test_a_frame_with_no_names(read, index):
    values = np.random.default_rng(0).normal(size=(6, 3))
    data = read(pd.DataFrame(values).to_csv(index=index))
    assert np.column_stack([data.X.values, data.y]).tolist() == values.tolist()


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    st.integers(2, 5).flatmap(
        lambda n: st.lists(
            st.lists(st.integers(-3, 999) | st.floats(-1e30, 1e30), min_size=n, max_size=n),
            min_size=1,
            max_size=8,
        )
    ),
    st.sampled_from(",;\t "),
)
def test_no_example_of_a_bare_file_is_lost(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "bare.txt"
    path.write_text("".join(separator.join(map(repr, row)) + "\n" for row in rows))
    try:
        data = read_data(path, ignore="none")
    except ValueError as doubt:
        assert re.search("--header|--decimal", str(doubt))  # noqa: PT017
        data = read_data(path, ignore="none", header=False, decimal=".")
    assert np.column_stack([data.X.values, data.y]).tolist() == rows


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("month\tsales\n" + "2004 Jan\t1.5\n" * 30, ("month",), 30),
        ("site fee y\n" + '"Durham, NC" 1.5 0\n' * 30, ("site", "fee"), 30),
        ("age,urban,y\n" + "30,urban,0\n41,rural,1\n", ("age", "urban"), 2),
        ("<6,control\n" * 15 + "8,pilot\n" * 30, None, 45),
        ("x,,a\n" * 40 + "z,1.5,b\n" * 9, None, 49),
        ("5\t" * 50 + "7\n" + ("5\t\t" * 25 + "7\n") * 30, None, 31),
        ('bag count\n"1 and 2" 5\n' + '"1 and 2" 6\n' + "3 4\n" * 30, ("bag",), 32),
    ],
    ids=range(7),
)
def test_text_does_not_hide_the_layout(read, text, names, rows):
    data = read(text)
    assert (data.X.columns.inputs, len(data.X), data.notes) == (names, rows, ())


def test_savetxt(read):
    values, buffer = np.random.default_rng(0).normal(size=(4, 3)), io.BytesIO()
    np.savetxt(buffer, values, header="a b y")
    data = read(buffer.getvalue())
    assert (data.X.values.tolist(), data.X.columns.targets) == (values[:, :2].tolist(), ("y",))


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["007", "010"], ["007", "010"]),
        (["-1", "+1"], [-1, 1]),
        (["1.0", "2.5"], [1.0, 2.5]),
        (["9007199254740993", "9007199254740992"], [9007199254740993, 9007199254740992]),
        (["TRUE", "FALSE"], ["TRUE", "FALSE"]),
        (["None", "some"], ["None", "some"]),
        (['"a, b"', "🙂"], ["a, b", "🙂"]),
        (["1", "1", "1", "x", "x"], ["1", "1", "1", "x", "x"]),
    ],
)
def test_labels_keep_their_spelling(read, cells, labels):
    y = read("a,y\n" + "".join(f"0.5,{cell}\n" for cell in cells)).y.tolist()
    assert [(label, type(label)) for label in y] == [(label, type(label)) for label in labels]


def test_true_and_false_are_inputs(read):
    assert read("a,b,y\nTRUE,2,0\nfalse,3,1\n").X.values.tolist() == [[1, 2], [0, 3]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b,y\n1,2,0\n3,4x,1\n", r"Row 3, column 2 \('b'\): '4x' is not a number"),
        ("a,b,y\n1,inf,0\n3,4,1\n", "Row 2, column 2 .* 'inf' is not a number"),
        ("a;b;y\n1,5;2;0\n3,5;?!;1\n", r"Row 3, column 2 .* '\?!' is not a number"),
        ("a,y\n1,1.5\n2,oops\n3,2.5\n", "Row 3, column 2 .* 'oops' is not a number"),
        ("x,cat\n1,cat\n3,dog\n", "Row 1, column 1: 'x' is not a number"),
        ("a,y\n1,EU\n2,NA\n", "'NA' could be a class.*--missing NA.*--categories y"),
        ("1,2\n1,2,0\n3,4,1\n", "Row 1 has 2 columns, but the table has 3"),
        ("a,b,y\n1,2,0\n3,4,1,9\n5,6,1\n", "Row 3 has 4 columns, but the table has 3"),
        ("a,b,c,y\n1,2,0\n3,4,1\n", "Row 1 names 4 columns, but the table has 3"),
        ("x\n1,5\n2,5\n", "Row 1 names 1 columns, but the table has 2"),
        ('a,b,y\n1,2,"x\n3,4,y\n5,6,z\n', "A quote is left open"),
        ("a;b;y\n1,500;2;0\n3,500;4;1\n", "'1,500' is 1500 with --decimal . and 1.5 with"),
        ("1,abc,0\n3,4,1\n5,6,1\n", "Row 1 could be a header or an example: column 2 is 'abc'"),
        ("0,1,2\n3,4,1\n5,6,1\n", "Row 1 could be a header or an example: it counts up"),
        ("4,4,kind\n" + "3,4,a\n5,6,b\n" * 7, "no other row has the label 'kind'"),
        ("0,5,7,0\n1,6,8,1\n2,4,9,0\n3,3,2,1\n", "Column 1 counts the rows"),
        ("a,y\n" + "1,cat\n" * 5 + "2,Cat\n", "'Cat' is elsewhere spelled 'cat'"),
        ("y,a,id\n0,5,1\n1,6,2\n", "The last column, 'id', is an id"),
        ("a,y\n5,None\n" + "".join(f"5,{i}.5\n" for i in range(31)), "Row 2, .*'None' is not"),
        ("a,a,y\n1,2,0\n", "2 columns are called 'a'"),
        ("1\n2\n", "needs a column of inputs"),
        ("a,b,y\n", "no examples below the header"),
        ("2019,2020,2022\n" + "2000,1500,2300\n1900,2600,2100\n" * 2, "2019, 2020, 2022 run in"),
        ("450.5,460.5,470.5\n" + "0.1,0.5,0.3\n0.4,0.2,0.6\n" * 2, "Row 1 could be a header"),
        ("0.5,1.5,\n2.5,0.5,\n", "The last column, 3, is empty.*--label 2"),
        ("a,b,y\n0.5,1.5,\n2.5,0.5,\n", "'y' is empty in 2 of 2 rows"),
        ("a,y\n" + "5,1.1\n5,1.10\n" * 2, "'1.10' and '1.1' could be one class or two"),
        ("a,y\n" + "1,cat\n2,Cat\n" * 5, "'Cat' is elsewhere spelled 'cat'"),
        ("a,y\n1,2.5\n2,#DIV/0!\n3,#DIV/0!\n", "Rows 3, 4, column 2 .*'#DIV/0!' is not a"),
        ("a,y\n$1,0\n€2,1\n", r"Row 3, .* both \$ and €"),
        ("a,y\n5%,0\n7,1\n", "Row 3, .* '7' lacks the %"),
        ("a;y\n1,5;0\n2,5;0\n2.5;1\n", "Row 4, .*'2.5' is not a number with the decimal mark ','"),
        ("a;y\n4.500;0\n950;1\n", "'4.500' is 4.5 with --decimal . and 4500 with --decimal ,"),
        ("atomic_number,a,y\n" + "".join(f"{i},5,0\n" for i in range(1, 6)), "--ignore none"),
        ("", "empty"),
        (bytes(range(256)), "not a table in text"),
    ],
)
def test_a_fault_is_named(read, text, cause):
    with pytest.raises(ValueError, match=r"data\.csv: .*" + cause):
        read(text)


def test_options_settle_a_doubt(read):
    assert len(read("0,1,2\n3,4,1\n5,6,1\n", header=True).X) == 2
    assert len(read("0,1,2\n3,4,1\n5,6,1\n", header=False).X) == 3
    counted = "0,5,7,0\n1,6,8,1\n2,4,9,0\n3,3,2,1\n"
    assert read(counted, ignore="1").X.values[0].tolist() == [5, 7]
    assert read(counted, ignore="none").X.values[0].tolist() == [0, 5, 7]


def test_labels_by_name_or_number(read):
    text = "y,a,note,b\n0,1,x,2\n1,3,z,4\n"
    for label in "y", "1", "Y":
        data = read(text, label=label, ignore="note")
        assert (data.X.values.tolist(), data.y.tolist()) == ([[1, 2], [3, 4]], [0, 1])
        assert (data.X.columns.layout, data.X.left_out) == ("yx-x", {"note": "ignored"})
    assert read(text, label="b,y", ignore="3").y.tolist() == [[2, 0], [4, 1]]
    with pytest.raises(ValueError, match="no column called 'z' among 'y', 'a'"):
        read(text, label="z")
    with pytest.raises(ValueError, match="they count from 1 to 4"):
        read(text, label="0")


def test_a_decimal_comma_in_the_labels(read):
    assert read("a;y\n1,5;2,25\n3;4\n").y.tolist() == [2.25, 4]
    assert read("a;y\n1;2,25\n3;4\n").y.tolist() == [2.25, 4]
    assert read("a;y\n1,5;red, dark\n3;blue\n").y.tolist() == ["red, dark", "blue"]
