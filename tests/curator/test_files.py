"""Files as people save them, and files that are broken."""

import gzip

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from making import counts, spec_of

import hushtable as ht
from hushtable.curator.curator import Curator
from hushtable.curator.tally import Tally

COLUMNS = 'x = { values = ["é", "b"] }\nid = { range = [0, 9] }'
CLEAN = {"é": 1, "b": 2}


def counted(tmp_path, content, top="", name="d.csv", columns=COLUMNS):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return counts(spec_of(columns, top=top), tmp_path / name)


@pytest.mark.parametrize(
    "content",
    [
        "id,x\n1,é\n2,b\n3,b",
        "\ufeffid;x\r\n1;é\r\n2;b\r\n3;b\r\n",
        "id\tx\r1\té\r2\tb\r3\tb\r",
        "id|x\n1|é\n2|b\n3|b\n",
        ' ID , "X"\n1, é\n2, "b"\n3, B\n',
        "Survey, 2025\n\nid,x\n1,é\n\n2,b\n,\n3,b\n\n",
        "\ufeffSurvey;\r\n;\r\nid;x\r\n1;é\r\n2;b\r\n3;b\r\n",
        'A 5" title\nid,x\n1,é\n2,b\n3,b\n',
        '"A long\ntitle",\r\nid,x\r\n1,é\r\n2,b\r\n3,b\r\n',
        "Title\nid,x\r\n1,é\r\n2,b\r\n3,b\r\n",
        'id,"a\nnote",x\r\n1,,é\r\n2,"two\nlines",b\r\n3,,b\r\n',
        "id,x\r\n1,é\r\n2,b\n  \n3,b\n",
        "id, x\n1, é\n, \n , \n, b\n3, b\n",
        "id,x,\n1,é,\n2,b,\n3,b,\n",
        "id,x\n1,é,\n2,b\n3,b\n",
        "id,x,note\n1,é," + "long" * 1_000_000 + "\n2,b,\n3,b,\n",
    ],
    ids=range(16),
)
def test_forms_that_read_as_a_clean_file_does(tmp_path, content):
    assert counted(tmp_path, content) == CLEAN


def test_gzip_and_stated_encodings(tmp_path):
    text = "id,x\n1,é\n2,b\n3,b\n"
    assert counted(tmp_path, gzip.compress(text.encode()), name="d.CSV.GZ") == CLEAN
    assert counted(tmp_path, text, name="it's [1]*.csv") == CLEAN
    for encoding in ("windows-1252", "utf-16"):
        assert counted(tmp_path, text.encode(encoding), f'encoding = "{encoding}"') == CLEAN
        with pytest.raises(ht.DataError, match="state its encoding"):
            counted(tmp_path, text.encode(encoding))


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Survey"], [], ["id", "x"], [1, "é"], [2, "b"], [], [3, "b"]):
        book.active.append(row)
    book.save(tmp_path / "d.xlsx")
    assert counts(spec_of(COLUMNS), tmp_path / "d.xlsx") == CLEAN
    book.create_sheet("Notes")
    book.save(tmp_path / "d.xlsx")
    assert counts(spec_of(COLUMNS, top='sheet = "sheet"'), tmp_path / "d.xlsx") == CLEAN
    with pytest.raises(ht.DataError, match="several sheets"):
        counts(spec_of(COLUMNS), tmp_path / "d.xlsx")


def test_stored_numbers_are_never_respelt_by_the_plans_decimal_mark(tmp_path):
    book = openpyxl.Workbook()
    for cell in ("x", 1.234, "1,234"):
        book.active.append([cell])
    book.save(tmp_path / "d.xlsx")
    pq.write_table(pa.table({"x": [1.234]}), tmp_path / "d.parquet")
    assert counts(spec_of("x = { bins = [0, 2, 5000] }", top='decimal = ","'), tmp_path) == {
        "0 to under 2": 3
    }


def test_the_dialect_is_never_guessed_from_cells(tmp_path):
    town = 'x = { from = "town", values = ["Oslo", "Rome"], missing = [] }'
    assert counted(tmp_path, 'town\nOslo\nRome\nx;y\n\n""\n', columns=town) == {
        "Oslo": 1,
        "Rome": 1,
        "(missing)": 1,
        "(other)": 1,
    }


def test_a_file_with_only_a_header_has_no_rows(tmp_path):
    assert counted(tmp_path, "id,x") == {}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('id,x\n1,"SECRET\n2,c\n3,d\n', "line 2: a quote is opened"),
        ('id,x\n1,"a\nb"\n2,SECRET,3\n', "line 4: its number of cells is 3"),
        ("id,x\n1,a\nSECRET\n", "line 3: its number of cells is 1"),
        (b"id,x\n1,a\n2,SECRET\xe9\n", "line 3, is not utf-8"),
        ("SECRET,1\nSECRET,2\n", 'no column named "x"'),
        ("idd,x\n1,SECRET\n", 'no column named "id". Did you mean "idd"?'),
        ("id,x,x\n1,a,SECRET\n", '2 columns named "x"'),
        ("name\nSmith;idSECRET;i d\n", "Check the name against the header"),
        ("", "is empty"),
    ],
)
def test_a_broken_file_is_refused_by_line_and_quotes_no_cell(tmp_path, content, expected):
    with pytest.raises(ht.DataError) as caught:
        counted(tmp_path, content)
    assert expected in str(caught.value)
    assert "SECRET" not in str(caught.value)
    assert caught.value.__context__ is None


@pytest.mark.parametrize("name", ["d.parquet", "d.xlsx", "d.csv.gz"])
def test_damaged_files_of_other_formats(tmp_path, name):
    with pytest.raises(ht.DataError, match=name):
        counted(tmp_path, "id,x\n1,a\n", name=name)


def test_a_folder_or_a_glob_reads_each_file_once_by_its_own_header(tmp_path):
    (tmp_path / "a.csv").write_text("id,x\n1,é\n")
    (tmp_path / "b.csv").write_text("X\tID\nb\t2\n")
    (tmp_path / "link.csv").symlink_to(tmp_path / "a.csv")
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / "x=b").mkdir()
    pq.write_table(pa.table({"id": [3]}), tmp_path / "x=b" / "c.parquet")
    assert counts(spec_of(COLUMNS), tmp_path) == CLEAN
    assert counts(spec_of(COLUMNS), tmp_path / "*.csv") == {"é": 1, "b": 1}
    with pytest.raises(ht.DataError, match="matches none"):
        counts(spec_of(COLUMNS), tmp_path / "*.tsv")


def test_a_file_that_changes_as_it_is_read_is_refused(tmp_path):
    (tmp_path / "d.csv").write_text("id,x\n1,b\n")
    with Curator(spec_of(COLUMNS), tmp_path / "d.csv") as curator:
        (tmp_path / "d.csv").write_text("id,x\n1,b\n2,b\n")
        with pytest.raises(ht.DataError, match="changed while"):
            curator.scan(spec_of(COLUMNS), [Tally()])
