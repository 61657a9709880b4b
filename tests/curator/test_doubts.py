"""Cells that can be read in two ways, and lines that stray quotes have joined."""

import openpyxl
import pytest
from making import plan_text, write_csv

import hushtable as ht
from hushtable.local.files import check_answers
from hushtable.local.question import ask
from hushtable.local.reading import DataFile

WIDE = "x = { range = [0, 5000] }\ny = { range = [0, 9] }"
MEANS = '[statistics]\nof_x = { mean = "x" }\nof_y = { mean = "y" }'


def checked(data, columns=WIDE, top=""):
    return ht.Plan(plan_text(columns, MEANS, top=top)).check(data)


def saved(tmp_path, cells, separator=";", other="1"):
    return write_csv(tmp_path / "d.csv", [["x", "y"], *([x, other] for x in cells)], delimiter=separator)


@pytest.mark.parametrize(
    ("separator", "cells", "other", "doubtful"),
    [
        (";", ["1.234", "12.5", "7"], "1", 1),
        (";", ["1,234", " -45.000 €", ""], "1", 2),
        (";", ["1.234", "1,234.5"], "2.5", 1),
        ("\t", ["1,234", "2,5"], "1", 1),
        ("|", ["1.234", "1.234.567"], "1", 1),
        (";", ["1.234"], "2,5", 0),
        (";", ["1.234", "1.234,5"], "1", 0),
        (";", ["1.234", "1.234.567"], "1", 0),
        ("\t", ["1.234", "0.234"], "1", 0),
        ("\t", ["1,234", "1,234,567"], "1", 0),
        (";", ["12.5", "1234.567", "0.234"], "1.234", 0),
        (",", ["1.234", "1,234"], "1", 0),
    ],
)
def test_numbers_are_in_doubt_unless_the_file_proves_its_mark(tmp_path, separator, cells, other, doubtful):
    data = saved(tmp_path, cells, separator, other)
    check = checked(data)
    assert check.found.doubts.get("decimal", 0) == doubtful
    assert ('decimal = "." or ","' in repr(check)) == bool(doubtful)
    assert not checked(data, top='decimal = "."').found.doubts


@pytest.mark.parametrize(
    ("x", "top"),
    [
        ('from = "x / 1000", range = [0, 9]', ""),
        ("from = '\"X\"', range = [0, 1000]", ""),
        ('from = "y", range = [0, 9]', 'where = "pay > 2"'),
    ],
)
def test_numbers_that_sql_reads_are_in_doubt_too(tmp_path, x, top):
    data = write_csv(tmp_path / "d.csv", [["x", "y", "pay"], ["1.234", 1, "1.234"]], delimiter=";")
    assert checked(data, f"x = {{ {x} }}\ny = {{ range = [0, 9] }}", top).found.doubts == {"decimal": 1}


def test_in_a_workbook_only_text_is_in_doubt(tmp_path):
    book = openpyxl.Workbook()
    for cell in ("x", 1.234, 1.23, 45000, "45.000", "1,234"):
        book.active.append([cell, "y" if cell == "x" else 2.5])
    book.save(tmp_path / "d.xlsx")
    assert checked(tmp_path / "d.xlsx").found.doubts == {"decimal": 2}


@pytest.mark.parametrize(
    ("cells", "doubts"),
    [
        (["02.01.2025", "3.1.2025 10:30", "2025-01-02"], {"date_format": 2}),
        (["02.01.2025", "02.13.2025"], {"date_format": 2}),
        (["02.01.2025", "13.02.2025"], {}),
    ],
)
def test_dates_are_in_doubt_unless_the_file_proves_their_order(tmp_path, cells, doubts):
    columns, data = WIDE.replace("x = { ", 'x = { from = "month(x)", '), saved(tmp_path, cells, ",")
    assert checked(data, columns).found.doubts == doubts
    assert not checked(data, columns, 'date_format = "%m.%d.%Y"').found.doubts


@pytest.mark.parametrize("cell", ["01/02/2025", "45689"])
def test_dates_that_are_not_read_get_advice(tmp_path, cell):
    check = checked(saved(tmp_path, [cell]), WIDE.replace("x = { ", 'x = { from = "month(x)", '))
    assert 'date_format = "%d/%m/%Y"' in repr(check) and "a date format there" in repr(check)


def test_the_check_of_local_answers_names_its_option(tmp_path):
    question, column = ask("x", epsilon=1, levels=None, bounds=(0, 5000), other=False)
    data = saved(tmp_path, ["1.234"])
    assert "--decimal" in check_answers(DataFile(data), question, column)[-1]
    assert "--decimal" not in check_answers(DataFile(data, decimal=","), question, column)[-1]


@pytest.mark.parametrize(
    ("rows", "lines"),
    [('1,1,a\n2,2,"SECRET\n3,3,c\n4,4,d"\n', [3]), ('1,1,"Dear Al,\nthanks"\n2,2,"a,b,c"\n', [])],
)
def test_check_finds_lines_that_stray_quotes_joined(tmp_path, rows, lines):
    (data := tmp_path / "d.csv").write_text("x,y,note\n" + rows)
    check = checked(data)
    assert check.found.merged_lines == [f"{data}, line {line}" for line in lines]
    assert ("stray quotes" in repr(check)) == bool(lines) and "SECRET" not in repr(check)
