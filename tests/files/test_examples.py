"""Which cells and rows become examples, and that all else is reported."""

import io

import numpy as np
import openpyxl
import pytest

import manual_bp as mb

ROWS = "".join(f"{i + 0.5},{3 * i + 1},{i % 2}\n" for i in range(8))  # sums: 32, 92, 4


def column(data, j=0):
    values, kind = data.X.values[:, j].tolist(), data.X.kinds[j]
    if isinstance(kind, tuple):
        return [kind[int(code)] for code in values]
    return [None if np.isnan(value) else value for value in values]


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        ("1.5||NA|?|None|2", {}, [1.5, None, None, None, None, 2]),
        ("red|blue||n/a", {}, ["red", "blue", "", ""]),
        ("NA|EU", {}, ["NA", "EU"]),
        ("1|2|3+|3+", {}, ["1", "2", "3+", "3+"]),
        ("1_2|1_3", {}, ["1_2", "1_3"]),
        ('"two\nlines"|"a, b"', {}, ["two\nlines", "a, b"]),
        ('"₹1,23,456"|-₹5', {}, [123456, -5]),
        ("－１．５|0.25-", {}, [-1.5, -0.25]),
        ('"$1,500"|$950', {}, [1500, 950]),
        ("1|2|x", {"numbers": "a"}, [1, 2, None]),
        ("01|2", {"categories": "a"}, ["01", "2"]),
        ("1|-999|-", {"missing": ["-999", "-"]}, [1, None, None]),
        ("1|-999.0", {"missing": ["-999"]}, [1, None]),
        ("7|" * 70 + "|8", {}, [7] * 70 + [None, 8]),
    ],
)
def test_an_input_column(read, cells, options, expected):
    text = "a,b,y\n" + "".join(f"{cell},0.5,k\n" for cell in cells.split("|"))
    assert column(read(text, **options)) == expected


@pytest.mark.parametrize("separator", ",;\t ")
@pytest.mark.parametrize("header", ["sky,wind,play\n", ""])
def test_a_table_of_words_alone(read, separator, header):
    text = header + "sun,weak,no\nrain,weak,yes\nsun,strong,no\nrain,strong,yes\n"
    data = read(text.replace(",", separator))
    assert (column(data), data.y.tolist()) == (["sun", "rain"] * 2, ["no", "yes"] * 2)


def test_an_ignored_column_has_no_say_in_the_decimal_mark(read):
    assert column(read("v;a;b;y\n1.2;4.500;1,5;0\n", ignore="v")) == [4500]


def test_a_late_decimal_comma_decides_for_the_whole_file(read):
    assert column(read("a;b;y\n" + "4.500;1;0\n" * 70 + "950;1,5;1\n")) == [4500] * 70 + [950]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("a,b,y\n" + ROWS + ",,\n32,92,4\n", "row 11 (totals): '32,92,4'"),
        ("a,b,y\n" + ROWS + "Total,92,\n", "row 10 (totals)"),
        ("a,b,y\n" + ROWS + "Average,11.5,0.5\n", "row 10 (totals)"),
        ("a,b,y\n32,92,4\n" + ROWS, "row 2 (totals)"),
        ("a,b,y\n" + ROWS.replace("3.5,", "Subtotal,12,1\n3.5,"), "row 5 (totals)"),
        ("a,b,y\n" + ROWS + "1,2,\n3,4,?\n", "rows 10, 11 (no label)"),
        ("a,b,y\ncm,kg,\n" + ROWS, "row 2 (units"),
        ("a,b,y\n" + ROWS.replace("3.5,", "a,b,y\n3.5,"), "row 5 (the header again)"),
        ("a,b,y\n" + ROWS + "# done, at last\n", "row 10 (comments)"),
        ("Pets\n\na,b,y\n" + ROWS, "row 1 (above the table): 'Pets'"),
        ("a,b,y\n" + ROWS + "Source: the vet\n", "row 10 (below the table)"),
    ],
    ids=range(11),
)
def test_rows_that_are_no_examples_are_left_out_and_named(read, text, note):
    data = read(text)
    assert (column(data, 1), data.y.tolist()) == (list(range(1, 23, 3)), [0, 1] * 4)
    assert [note in found for found in data.notes] == [True]


@pytest.mark.parametrize(
    "text",
    [
        "a,b,y\n0,0,0\n0,1,0\n1,0,0\n1,1,0\n",
        "a,b,y\n" + ROWS + "32,500,1\n",
        "firm,b,y\nShell,1,0\nBP,2,1\nEni,3,0\nTotal,40,0\n",
        "grade,b,y\nlow,1,0\nlow,3,1\naverage,2,0\nlow,3,1\nlow,1,0\nlow,2,1\n",
        "id,a,y\n# 0,0.5,1\n1,1.5,0\n# 2,2.5,1\n",
    ],
)
def test_real_rows_are_kept(read, text):
    data = read(text)
    assert (len(data.y), data.notes) == (text.count("\n") - 1, ())


@pytest.mark.parametrize(
    ("name", "cells", "options", "is_input"),
    [
        ("id", "4 9 2 7", {"ignore": "b"}, False),
        ("id", "4 9 2 7", {"ignore": "none"}, True),
        ("id", "4 9 2 7", {"numbers": "id"}, True),
        ("id", "4.0 9.0 2.0 7.0", {}, False),
        ("store_id", "4 9 4 7", {}, True),
        ("reynolds_number", "1000 1731 2462 3193", {}, True),
        ("", "0.5 1.5 0.25 4", {}, True),
        ("", "3 1 3 2", {}, True),
        ("", "0 1 2 3 4 5 6 0 1 2", {}, False),
    ],
)
def test_only_an_id_is_left_out(read, name, cells, options, is_input):
    data = read(f"{name},a,b,y\n" + "".join(f"{c},5,6,k\n" for c in cells.split()), **options)
    assert data.X.columns.layout[0] == "-x"[is_input]
    assert ("an id" in data.X.left_out.values()) != is_input


@pytest.mark.parametrize(
    ("cells", "options", "labels"),
    [
        ("True TRUE True False", {}, ["True", "True", "True", "False"]),
        ("1.1 1.10 1.1 1.10", {"categories": "y"}, ["1.1", "1.10"] * 2),
        ("1.1 1.10 1.1 1.10", {"numbers": "y"}, [1.1] * 4),
        ("1.5 #DIV/0! 2.5", {"numbers": "y"}, [1.5, 2.5]),
        ("NA EU", {"categories": "y"}, ["NA", "EU"]),
        ("NA EU", {"missing": ["NA"]}, ["EU"]),
        ("a A b c", {}, ["a", "A", "b", "c"]),
    ],
)
def test_labels(read, cells, options, labels):
    text = "a,y\n" + "".join(f"0.5,{cell}\n" for cell in cells.split())
    assert read(text, **options).y.tolist() == labels


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gbk", ["是", "否"]),
        ("cp1251", ["да", "нет"]),
        ("shift_jis", ["はい", "いいえ"]),
        ("cp1250", ["mały", "duży"]),
        ("cp1254", ["hayır", "evet"]),
    ],
)
def test_another_code_page_is_named_and_then_remembered(read, encoding, words):
    content = f"a,y\n1,{words[0]}\n2,{words[1]}\n".encode(encoding)
    with pytest.raises(ValueError, match=f"--encoding: .*{encoding} gives '{words[0]}"):
        read(content)
    data = read(content, encoding=encoding)
    assert data.y.tolist() == words
    assert read(content, model=mb.train(data.X, data.y, iterations=1)).y.tolist() == words


def test_western_words_need_no_option(read):
    words = ["Größe", "à côté", "ação", "¿qué?", "m²", "20 °C", "Ærø"]
    text = "a,y\n" + "".join(f"0.5,{word}\n" for word in words)
    assert read(text.encode("cp1252")).y.tolist() == words


@pytest.mark.parametrize(
    ("trained", "new", "expected"),
    [
        ("a;y\n1.200,5;0\n7;1\n", "a;y\n4.500;0\n", [4500]),
        ("a;y\n1.200,5;0\n7;1\n", "a\n4.500\n", [4500]),
        ("a;y\n1.200,5;0\n7;1\n", "4,5\n1,5\n", [4.5, 1.5]),
        ("a;y\n1.200,5;0\n7;1\n", "a,y\n4.25,0\n", [4.25]),
        ("a;y\n1.200,5;0\n7;1\n", "a,y\n4.500,0\n", "--decimal"),
        ("a;y\n1.5;0\n7;1\n", "a;y\n4.500;0\n", [4.5]),
        ("a,y\n5%,0\n7%,1\n", "a\n0.06\n", [0.06]),
        ("a,y\n5%,0\n7%,1\n", "a\n6\n", "had a % sign in training"),
        ("a,y\n5,0\n7,1\n", "a\n6%\n", "had no % sign in training"),
        ("a,y\n5,0\n7,1\n", "a\nsix\n", "Row 2, .*'six' is not a number"),
        ("a,y\n1,0\n1,0\n3+,1\n3+,1\n", "a\n1\n", ["1"]),
    ],
)
def test_the_notation_of_training_carries_over(read, trained, new, expected):
    model = mb.train(*read(trained)[:2], iterations=1)
    if isinstance(expected, str):
        with pytest.raises(ValueError, match=expected):
            read(new, model=model, labelled=False)
    else:
        assert column(read(new, model=model, labelled=False)) == expected


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


PETS = [["Pets"], [], ["a", "b", "y"], [1.125, "x, y", 1.0], [2, None, "#DIV/0!"], [None, "z", 2]]


def test_a_workbook(read):
    data = read(workbook(notes=[["Read me"]], pets=[[None, *row] for row in PETS]))
    assert (column(data), column(data, 1)) == ([1.125, None], ["x, y", "z"])
    assert repr(data.y.tolist()) == "[1, 2]"
    assert [note.split(":")[0] for note in data.notes] == [
        "Left out the other sheets",
        "Left out row 1 (above the table)",
        "Left out row 5 (no label)",
    ]


def test_two_sheets_need_a_choice(read):
    content = workbook(cats=PETS, dogs=[["a", "y"], [7, 1]])
    with pytest.raises(ValueError, match="one of 'cats', 'dogs' with --sheet"):
        read(content)
    assert column(read(content, sheet="Dogs")) == [7]
    with pytest.raises(ValueError, match="damaged"):
        read(content[:-30])
