"""Convert one sheet of an Excel workbook to CSV."""

import csv
import io
import re
import string
import zipfile
import zlib
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from coursekit._utils.messages import format_value, format_values
from coursekit.datasets._text import MAX_BYTES, ParseError, Source

MAX_WORKBOOK_CELLS = 10_000_000


def read_workbook(name: str, data: bytes, sheet_name: str | None) -> Source:
    """Read `sheet_name`, or by default the only visible sheet that contains a table."""
    try:
        rows = _read_rows(Source(name), data, sheet_name)
    except ParseError:
        raise
    except (
        *(CalamineError, zipfile.BadZipFile, zlib.error),
        *(EOFError, OSError, RuntimeError, ValueError),
    ) as error:
        cause = "it is corrupt, or an archive and not a workbook: save it as .xlsx or CSV"
        raise Source(name).make_error(cause) from error
    output = io.StringIO()
    csv.writer(output, lineterminator="\n").writerows(map(_format_cell, row) for row in rows)
    return Source(name, output.getvalue(), bom=b"\xef\xbb\xbf", newline="\r\n", unit="row")


def _read_rows(source: Source, data: bytes, sheet_name: str | None) -> list[list[Any]]:
    members = _extract_members(source, data)
    has_merges = any(b"mergeCell " in xml for xml in members.values())
    _check_expanded_size(source, members)
    del members
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    if sheet_name is not None and sheet_name not in workbook.sheet_names:
        choices = format_values(workbook.sheet_names)
        cause = f"no sheet is named {format_value(sheet_name)}: choose one of {choices}"
        raise source.make_error(cause)
    visible_names = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible
    ]
    names = [sheet_name] if sheet_name else visible_names
    sheets = [workbook.get_sheet_by_name(name, load_merged_cells=has_merges) for name in names]
    tables = [sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1] or sheets[:1]
    if len(tables) > 1:
        choices = format_values(table.name for table in tables)
        raise source.make_error(f"sheets {choices} all contain tables: set the option sheet")
    if not tables:
        return []
    rows = tables[0].to_python(skip_empty_area=False)
    if has_merges:
        _fill_merged_cells(rows, tables[0].merged_cell_ranges or [])
    return rows


def _fill_merged_cells(rows: list[list[Any]], ranges: list[Any]) -> None:
    """Copy a vertically merged cell, which is stored in its first row, to its other rows."""
    for (top, left), (bottom, _) in ranges:
        for row in (rows[index] for index in range(top + 1, min(bottom + 1, len(rows)))):
            if left >= len(row) or row[left] != "" or rows[top][left] == "":
                break
            if row.count("") == len(row):  # The merge only increases the row's height.
                break
            row[left] = rows[top][left]


def _format_cell(value: Any) -> Any:
    if type(value) is float:
        return int(value) if value.is_integer() and abs(value) < 1e16 else value
    if type(value) is str:  # One line per row, so that line numbers equal row numbers.
        return value if value.isprintable() else re.sub(r"[\r\n\0]+", " ", value)
    return value


def _extract_members(source: Source, data: bytes) -> dict[str, bytes]:
    """Return the files in the workbook's archive, after checking their total size."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        if sum(member.file_size for member in members) > MAX_BYTES:
            raise _make_size_error(source)
        if "xl/workbook.xml" not in archive.namelist():
            raise zipfile.BadZipFile
        # If a declared size is too small, reading stops there and fails the checksum.
        return {info.filename: archive.open(info).read(info.file_size + 1) for info in members}


def _check_expanded_size(source: Source, members: dict[str, bytes]) -> None:
    """Reject a small file that expands to a table over the limits."""
    # A shared string is stored once, however many cells refer to it.
    shared_strings = members.pop("xl/sharedStrings.xml", b"").split(b"si>")[1::2]
    lengths = list(map(len, shared_strings))
    cell_count = character_count = 0
    for xml in members.values():
        if b"sheetData" not in xml:
            continue
        row_count, column_count = _measure_sheet(xml)
        cell_count += row_count * column_count
        if cell_count > MAX_WORKBOOK_CELLS:
            raise source.make_error(
                f"a sheet extends to row {row_count:,} and column {column_count:,}, over the limit "
                f"of {MAX_WORKBOOK_CELLS:,} cells: delete unused cells, or save the sheet as CSV"
            )
        if max(lengths, default=0) * cell_count > MAX_BYTES:
            indices = map(int, re.findall(rb't="s"[^<>]*>\s*<(?:\w+:)?v>(\d{1,20})', xml))
            character_count += sum(lengths[index] for index in indices if index < len(lengths))
    if character_count > MAX_BYTES:
        raise _make_size_error(source)


def _make_size_error(source: Source) -> ParseError:
    cause = f"its uncompressed size exceeds the limit of {MAX_BYTES >> 20} MB"
    return source.make_error(f"{cause}: save the sheet as CSV")


def _measure_sheet(xml: bytes) -> tuple[int, int]:
    """Return the last row and column with a value. The reader allocates that whole rectangle."""
    letters, numbers = _find_addresses(xml, rb"[A-Za-z]++\d{1,20}")
    column_count = max(map(_parse_column_letters, letters), default=0)
    row_count = max(map(int, numbers), default=0)
    unaddressed_cell = re.compile(rb"c(?<=[<:]c)(?=[\s>/])(?![^<>]*?\sr\s*=)")
    if unaddressed_cell.search(xml):
        column_count += max(len(unaddressed_cell.findall(row)) for row in xml.split(b"row>"))
        row_count = max([row_count, *map(int, _find_addresses(xml, rb"\d{1,20}")[1])])
        row_count += len(re.findall(rb"<(?:\w+:)?row(?![^<>]*?\sr\s*=)[\s>/]", xml))
    return row_count, column_count


def _find_addresses(xml: bytes, address_pattern: bytes) -> tuple[set[bytes], set[bytes]]:
    """Return the column letters and the row numbers in the addresses of non-empty elements."""
    pattern = re.compile(rb"""r\s*+=\s*+["'](%s)["'][^<>]*+(?<!/)>""" % address_pattern)
    letters, numbers = set(), set()
    for start in range(0, len(xml), 2**20):
        addresses = b" ".join(pattern.findall(xml, start, start + 2**20 + 1000))
        letters.update(addresses.translate(None, string.digits.encode()).split())
        numbers.update(addresses.translate(None, string.ascii_letters.encode()).split())
    return letters, numbers


def _parse_column_letters(letters: bytes) -> int:
    number = 0
    for letter in letters.upper()[:10]:
        number = 26 * number + letter - ord("A") + 1
    return number
