"""Decoded file content, its size limits, and errors that name a line in it."""

import codecs
import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import webencodings

from coursekit.errors import InputError

MAX_BYTES = 256 * 2**20
MAX_LINES = 10_000_000
MAX_LINE_LENGTH = 8 * 2**20
MAX_COLUMNS = 100_000
MAX_CELLS = 50_000_000

_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_BINARY_FILE_CAUSE = (
    "it contains a NUL byte, so it is not plain text: decompress it, or save it as CSV UTF-8 or "
    "as .xlsx (for UTF-16 without a byte-order mark, set the option encoding)"
)


class ParseError(InputError):
    """Invalid or ambiguous file content. `line` is None if the whole file is affected."""

    def __init__(self, message: str, file_name: str = "", line: int | None = None) -> None:
        super().__init__(message)
        self.file_name, self.line = file_name, line


@dataclass
class Source:
    """The text of a file, in which every line ends with a line feed. Lines count from 1."""

    name: str
    text: str = ""
    encoding: str = "utf-8"
    bom: bytes = b""
    newline: str = "\n"
    unit: str = "line"  # "row" for a workbook

    def __post_init__(self) -> None:
        self.line_count = self.text.count("\n")
        if self.line_count > MAX_LINES:
            raise self.make_error(f"it exceeds the limit of {MAX_LINES:,} lines: use a sample")

    def make_error(self, cause: str, line: int | None = None) -> ParseError:
        location = "" if line is None else f", {self.unit} {line}"
        return ParseError(f"{self.name}{location}: {cause}.", self.name, line)

    def iter_lines(self, first_line: int = 1) -> Iterator[str]:
        """Yield the lines from `first_line` on, each with its line feed."""
        start, text = self.get_offset(first_line), self.text
        while end := text.find("\n", start) + 1:
            if end - start > MAX_LINE_LENGTH:
                cause = f"it exceeds the limit of {MAX_LINE_LENGTH:,} characters: is this a table?"
                raise self.make_error(cause, self.get_line_number(start))
            yield text[start:end]
            start = end

    def get_offset(self, line: int) -> int:
        """Return the index in `text` at which `line` starts."""
        offset = 0
        for _ in range(line - 1):
            offset = self.text.find("\n", offset) + 1 or len(self.text)
        return offset

    def get_line_number(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def check_size(self, row_count: int, column_count: int, max_cells: int = MAX_CELLS) -> None:
        if column_count > MAX_COLUMNS or row_count * column_count > max_cells:
            raise self.make_error(
                f"{row_count:,} rows by {column_count:,} columns exceeds the limit of "
                f"{MAX_COLUMNS:,} columns and {max_cells:,} cells: use a subset"
            )


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            # A pipe reports size 0, so the read is bounded too.
            size = os.fstat(file.fileno()).st_size
            data = b"" if size > MAX_BYTES else file.read(size or MAX_BYTES + 1)
    except OSError as error:
        cause = "it is a directory" if path.is_dir() else str(error.strerror).lower()
        raise InputError(f"Cannot read {path} ({cause}): check the path.") from error
    if max(size, len(data)) > MAX_BYTES:
        cause = f"it exceeds the limit of {MAX_BYTES >> 20} MB: use a sample"
        raise Source(path.name).make_error(cause)
    return data


def decode_source(name: str, data: bytes, encoding: str | None) -> Source:
    """Decode strictly: by the byte-order mark if there is one, else as `encoding` or UTF-8."""
    make_error, encoding = Source(name).make_error, encoding or "utf-8"
    if not data:
        raise make_error("the file is empty")
    try:
        "".encode(encoding)  # Unlike codecs.lookup, this rejects non-text codecs such as hex.
        default_encoding = webencodings.Encoding(encoding, codecs.lookup(encoding))
        text, used_encoding = webencodings.decode(data, default_encoding, errors="strict")
    except UnicodeDecodeError as error:
        offset = len(data) - len(error.object) + error.start
        valid_text, used_encoding = webencodings.decode(data[:offset], default_encoding)
        cause = (
            f"byte 0x{data[offset]:02X} is not valid {used_encoding.name}: save the file as "
            '"CSV UTF-8", or pass --encoding cp1252 or another code page (in Python, the option '
            "encoding)"
        )
        is_binary = b"\0" in data and used_encoding.name == "utf-8"
        line = len(re.findall(r"\r\n?|\n", valid_text)) + 1
        raise make_error(_BINARY_FILE_CAUSE if is_binary else cause, line) from error
    except (LookupError, UnicodeError) as error:
        cause = f"encoding={encoding!r} cannot be used: name a text encoding such as cp1252"
        raise make_error(cause) from error

    newline = "\n"
    if "\r" in text:
        newline = "\r\n" if "\r\n" in text else "\r"
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = text.removeprefix("\ufeff")
    bom = next(filter(data.startswith, _BYTE_ORDER_MARKS), b"")
    text = text if text.endswith("\n") else text + "\n"
    source = Source(name, text, used_encoding.name, bom, newline)
    if "\0" in text:
        raise make_error(_BINARY_FILE_CAUSE, source.get_line_number(text.index("\0")))
    return source


def normalize_cell(cell: str) -> str:
    """Strip whitespace, remove zero-width characters, and normalize spaces and accents."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", re.sub("[\u200b\ufeff]", "", cell))
        cell = re.sub("[\u00a0\u202f]", " ", cell)
    return cell.strip()
