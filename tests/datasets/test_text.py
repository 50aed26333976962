import codecs

import pytest

from coursekit import datasets
from coursekit.datasets._text import ParseError

ROSTER = "id,name\n1,Ada Byron\n2,Łukasz Wałęsa\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "roster.csv"


@pytest.mark.parametrize("reader", [datasets.read_sheet, datasets.read_table])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_code_page_is_not_guessed(path, reader, newline):
    path.write_bytes(ROSTER.replace("\n", newline).encode("cp1250"))
    with pytest.raises(ParseError) as raised:
        reader(path)
    assert (raised.value.file_name, raised.value.line) == ("roster.csv", 3)
    for fragment in ("roster.csv", "line 3", "CSV UTF-8", "--encoding cp1252"):
        assert fragment in str(raised.value)


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (ROSTER.encode() + "3,Müller\n".encode("cp1252"), None),
        (ROSTER.encode("utf-8-sig") + b"\xff,x\n", None),
        (ROSTER.replace("Ada", "Ċ").encode("utf-16") + b"\x00\xdc\x00\xdc", None),
        (ROSTER.encode("cp1250") + b"\x81,x\n", "cp1250"),
    ],
)
def test_invalid_byte_is_reported_with_its_line(path, content, encoding):
    path.write_bytes(content)
    with pytest.raises(ParseError) as raised:
        datasets.read_sheet(path, encoding=encoding)
    assert raised.value.line == 4


@pytest.mark.parametrize(
    ("bom", "file_encoding", "option"),
    [
        (b"", "utf-8", None),
        (b"", "cp1250", "cp1250"),
        (b"", "cp852", "cp852"),
        (b"", "utf-16-le", "utf-16-le"),
        (codecs.BOM_UTF8, "utf-8", None),
        (codecs.BOM_UTF8, "utf-8", "utf-8-sig"),
        (codecs.BOM_UTF8, "utf-8", "cp1252"),
        (codecs.BOM_UTF16_LE, "utf-16-le", None),
        (codecs.BOM_UTF16_BE, "utf-16-be", None),
        (codecs.BOM_UTF16_BE, "utf-16-be", "utf-16"),
    ],
)
def test_sheet_round_trip_preserves_encoding_and_bom(path, bom, file_encoding, option):
    path.write_bytes(bom + ROSTER.encode(file_encoding))
    sheet = datasets.read_sheet(path, encoding=option)
    assert sheet.rows == [["id", "name"], ["1", "Ada Byron"], ["2", "Łukasz Wałęsa"]]
    sheet.rows[1][0] = "7"
    sheet.write(path)
    assert path.read_bytes() == bom + ROSTER.replace("1", "7").encode(file_encoding)


@pytest.mark.parametrize("encoding", ["cp9999", "hex"])
def test_unknown_encoding_is_named(path, encoding):
    path.write_bytes(ROSTER.encode())
    with pytest.raises(ParseError, match=encoding):
        datasets.read_sheet(path, encoding=encoding)
