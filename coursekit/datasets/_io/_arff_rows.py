"""Parse the dense and sparse rows of an ARFF file."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from itertools import count

import numpy as np

from coursekit._utils.messages import format_value
from coursekit.datasets._columns.grid import Column, TextColumn
from coursekit.datasets._io._split import may_have_short_rows, split_columns
from coursekit.datasets._text import Source

ARFF_MISSING_MARKERS = {"?", "<null>", ""}
# This Unicode noncharacter precedes a value that would be missing if it were not quoted.
LITERAL_PREFIX = "\uffff"
# An escaped quote cannot start a string. Otherwise a line of them would take quadratic time.
QUOTED_STRING = r"""(?<!\\)(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_COMMA_TOKEN = re.compile(rf"\s*+((?:{QUOTED_STRING})(?=\s*+(?:,|$))|[^,]*+)\s*+,")
_WHITESPACE_TOKEN = re.compile(rf"{QUOTED_STRING}|\S+")
_SPARSE_ENTRY = re.compile(rf"\s*+(\d{{1,9}})\s++({QUOTED_STRING}|[^,]++)\s*+,")
_BEFORE_COMMENT = re.compile(rf"(?:{QUOTED_STRING}|(?<![\s,}}'\"])%|[^%])*+")
_ROW_WEIGHT = re.compile(r",\s*+\{[\d.\s]++\}$")
# The escapes of java.io.StreamTokenizer, which Weka uses. The largest octal escape is \377.
_ESCAPE = re.compile(r"\\(?:([0-3][0-7]{2}|[0-7]{1,2})|(.))")
_CONTROL_CHARACTERS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))


def iter_content_lines(source: Source, first_line: int) -> Iterator[tuple[int, str]]:
    """Yield the number and the text of each line that is not empty or a comment."""
    for line, text in enumerate(source.iter_lines(first_line), first_line):
        if (text := text.strip()) and text[0] != "%":
            yield line, text


def unquote_token(token: str) -> str:
    token = token.strip()
    if len(token) < 2 or token[0] != token[-1] or token[0] not in "'\"":
        return token
    return _ESCAPE.sub(_decode_escape, token[1:-1])


def _decode_escape(match: re.Match[str]) -> str:
    octal, character = match.groups()
    return chr(int(octal, 8)) if octal else _CONTROL_CHARACTERS.get(character, character)


def mark_literal(value: str) -> str:
    """Distinguish a quoted or declared value from the missing-value marker with the same text."""
    return LITERAL_PREFIX + value if value.strip() in ARFF_MISSING_MARKERS else value


def parse_value_list(text: str) -> list[str]:
    return [unquote_token(token) for token in _split_tokens(text) if token.strip()]


def _split_tokens(text: str) -> list[str]:
    if "," not in text:  # Weka also accepts whitespace as the separator.
        return _WHITESPACE_TOKEN.findall(text)
    return _COMMA_TOKEN.findall(text + ",") if "'" in text or '"' in text else text.split(",")


def read_rows(
    source: Source, first_line: int, is_numeric: list[bool], sparse_defaults: list[str]
) -> list[Column]:
    """Return the columns of the rows from `first_line` on."""
    row_count = source.line_count - first_line
    source.check_size(row_count + 1, len(is_numeric))
    text = source.text[source.get_offset(first_line) :]
    if "%" in text:
        text = re.sub(r"\n%.*", "", "\n" + text)
    quote, *other_quotes = [quote for quote in "'\"" if quote in text] or ['"']
    is_csv = not other_quotes and not any(character in text for character in "{\\%")
    if is_csv and not _has_quoted_marker(text, quote):
        markers = [marker for marker in ("?", "<null>") if marker[0] in text and marker in text]
        columns = split_columns(
            text, ",", is_numeric, row_count, missing_markers=markers, quote=quote
        )
        if columns is not None and not may_have_short_rows(columns):
            return columns
    return _parse_line_by_line(source, first_line, sparse_defaults)


def _has_quoted_marker(text: str, quote: str) -> bool:
    """Whether `text` has '?' or '', which the CSV parsers would turn into missing values."""
    # Substring tests are much faster than the pattern, which is tried at every quote.
    if not any(start in text and quote + start in text for start in quote + "?< \t"):
        return False
    return bool(re.search(rf"{quote}[ \t]*+(?:\?|<null>)?+[ \t]*+{quote}", text))


def _parse_line_by_line(
    source: Source, first_line: int, sparse_defaults: list[str]
) -> list[Column]:
    """Handle sparse rows, escapes, comments and row weights, and locate an invalid line."""
    column_count = len(sparse_defaults)
    # The codes below column_count stand for the sparse defaults.
    token_codes: defaultdict[str, int] = defaultdict(count(column_count).__next__)
    codes, default_row = array("i"), array("i", range(column_count))
    for line, text in iter_content_lines(source, first_line):
        if "%" in text and (match := _BEFORE_COMMENT.match(text)):
            text = match[0].rstrip()
        if text.endswith("}"):
            text = _ROW_WEIGHT.sub("", text)
        if text.startswith("{"):
            row = default_row[:]
            for index, token in _split_sparse_row(source, line, text, column_count):
                row[index] = token_codes[token]
            codes += row
        else:
            tokens = _split_dense_row(source, line, text, column_count)
            codes.extend(map(token_codes.__getitem__, tokens))
    if not codes:
        raise source.make_error("there are no rows below @data", first_line - 1)

    values = sparse_defaults + [
        token if token in ARFF_MISSING_MARKERS else mark_literal(unquote_token(token))
        for token in map(str.strip, token_codes)
    ]
    table = np.frombuffer(codes, np.intc).reshape(-1, column_count)
    return [TextColumn(column_codes, values).take(slice(None)) for column_codes in table.T]


def _split_dense_row(source: Source, line: int, text: str, column_count: int) -> list[str]:
    tokens = _split_tokens(text)
    if len(tokens) == column_count + 1 and not tokens[-1].strip():
        tokens.pop()
    if len(tokens) != column_count:
        raise source.make_error(
            f"the header declares {column_count} attributes, but this row has {len(tokens)} "
            "values: write ? for a missing value, and put quotes around one with a comma",
            line,
        )
    return tokens


def _split_sparse_row(
    source: Source, line: int, text: str, column_count: int
) -> list[tuple[int, str]]:
    """Return the row's pairs of column index and token."""
    content = text[1:-1].strip().removesuffix(",")
    content += "," if content else ""
    entries, end = [], 0
    while match := _SPARSE_ENTRY.match(content, end):
        entries.append((int(match[1]), match[2]))
        end = match.end()
    if end < len(content) or not text.endswith("}"):
        cause = f"{format_value(text)} is not a sparse row: write {{index value, index value}}"
        raise source.make_error(cause, line)
    if entries and (max(entries)[0] >= column_count or len(dict(entries)) < len(entries)):
        cause = f"an index is repeated or out of range: use 0 to {column_count - 1}"
        raise source.make_error(cause, line)
    return entries
