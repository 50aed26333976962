"""Workbooks, and files that are read as text and written back."""

import datetime
import io
import zipfile

import openpyxl
import pandas as pd
import pytest

from coursekit import datasets
from coursekit.errors import InputError

ROWS = [["size", "day", "kind"], [1.234, datetime.date(2024, 1, 2), 1], [5, None, 2]]


def create_workbook(**sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(data := io.BytesIO())
    return data.getvalue()


def replace_members(data, members):
    output = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as original, zipfile.ZipFile(output, "w", 8) as modified:
        for name, content in (
            {name: original.read(name) for name in original.namelist()} | members
        ).items():
            modified.writestr(name, content)
    return output.getvalue()


def create_workbook_from_xml(cells, members=()):
    xml = f"<worksheet><sheetData><row>{cells}</row></sheetData></worksheet>"
    return replace_members(
        create_workbook(data=ROWS), {"xl/worksheets/sheet1.xml": xml, **dict(members)}
    )


def test_table_is_located_in_workbook(read_content):
    shifted = [["Harvest"], [], *([None, *row] for row in ROWS)]
    table = read_content(
        create_workbook(notes=[["Read me"], ["Exported today"]], data=shifted), "my.xlsx"
    )
    assert table.X.to_dict("list") == {
        "size": [1.234, 5],
        "day": [pd.Timestamp("2024-01-02"), pd.NaT],
    }
    assert table.y.tolist() == [1, 2]


def test_multiple_tables_require_sheet_option(read_content, assert_rejected):
    data = create_workbook(old=ROWS[:2], new=ROWS)
    assert_rejected(data, None, "'old', 'new'", name="my.xlsx")
    assert len(read_content(data, "my.xlsx", sheet="new").X) == 2
    assert_rejected(data, None, "'next'", name="my.xlsx", sheet="next")


def test_invalid_cell_is_reported_with_its_row(assert_rejected):
    rows = [[], ["a", "class"], [1, "x\ny"], [2, "y"], ["lots", "y"]]
    assert_rejected(create_workbook(data=rows), 5, "row 5", "'lots'", name="my.xlsx")


def test_corrupt_or_empty_workbook_is_rejected(assert_rejected):
    valid = create_workbook(data=ROWS)
    for data in (
        valid[:-200],
        replace_members(valid, {"xl/workbook.xml": "<"}),
        create_workbook(empty=[]),
    ):
        assert_rejected(data, None, name="my.xlsx")


@pytest.mark.parametrize("address", ['r="XFD1048576"', "r = 'XFD1048576'"])
def test_distant_cell_exceeds_cell_limit(assert_rejected, address):
    data = create_workbook_from_xml(f'<c r="A1"><v>1</v></c><c {address}><v>1</v></c>')
    assert_rejected(data, None, "1,048,576", "16,384", name="my.xlsx")


def test_unaddressed_cells_exceed_cell_limit(assert_rejected):
    cells = "<c><v>1</v></c>" * 16_000 + '</row><row r="1048576"><c><v>1</v></c>'
    assert_rejected(create_workbook_from_xml(cells), None, "1,048,57", name="my.xlsx")


def test_repeated_shared_string_exceeds_size_limit(assert_rejected):
    cells = "".join(f'<c r="A{i}" t="s"><v>0</v></c>' for i in range(1, 10_000))
    members = {"xl/sharedStrings.xml": f"<sst><si><t>{'x' * 32_000}</t></si></sst>"}
    assert_rejected(create_workbook_from_xml(cells, members), None, "256 MB", name="my.xlsx")


def test_uncompressed_workbook_exceeds_size_limit(assert_rejected, monkeypatch):
    monkeypatch.setattr("coursekit.datasets._io._xlsx.MAX_BYTES", 2**20)
    assert_rejected(create_workbook_from_xml(" " * 2**20), None, "1 MB", name="my.xlsx")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('sep=;\r\nSpring;;\r\n;;\r\nid;name;mark\r\n007; Zoë ;"1;5"\r\n', "cp1252"),
        ('"id"\t"name"\t"mark"\n"007"\t"Zoë"\t"NA"\n', "utf-16"),
        ('id,name,mark\n\n007,Zoë,"a\nb"\n', "utf-8-sig"),
    ],
)
def test_sheet_round_trip_preserves_format(tmp_path, text, encoding):
    path = tmp_path / "roster.csv"
    path.write_bytes(text.encode(encoding))
    sheet = datasets.read_sheet(path, encoding=encoding if encoding == "cp1252" else None)
    (row,) = sheet.body
    assert sheet.names == ["id", "name", "mark"]
    assert [sheet.cell(row, j) for j in (0, 1, 9)] == ["007", "Zoë", ""]
    line = text[: text.index("007")].count("\n") + 1
    assert str(sheet.error(row, "odd")) == f"roster.csv, line {line}: odd."
    sheet.rows[row][0] = "008"
    sheet.write(path)
    assert path.read_bytes() == text.replace("007", "008").encode(encoding)


def test_unencodable_character_leaves_file_unchanged(tmp_path):
    path = tmp_path / "roster.csv"
    path.write_bytes(original := "id,name\n1,Zoë\n".encode("cp1252"))
    sheet = datasets.read_sheet(path, encoding="cp1252")
    sheet.rows[1][1] = "Łucja"
    with pytest.raises(InputError, match="'Ł'"):
        sheet.write(path)
    assert path.read_bytes() == original


def test_vertically_merged_cell_fills_each_row(read_content):
    rows = [["site", "size", "kind"], [], ["north", 1, "a"], [None, 2], ["south", 3, "b"]]
    workbook = openpyxl.load_workbook(io.BytesIO(create_workbook(data=[*rows, [None, 4, "b"]])))
    for cells in ("A1:A2", "B1:B2", "C1:C2", "A3:A4", "C3:C4"):
        workbook.active.merge_cells(cells)
    workbook.save(data := io.BytesIO())
    table = read_content(data.getvalue(), "my.xlsx")
    assert table.X["site"].tolist()[:3] == ["north", "north", "south"]
    assert table.X["site"].isna().tolist() == [False, False, False, True]
    assert table.y.tolist() == ["a", "a", "b", "b"]
