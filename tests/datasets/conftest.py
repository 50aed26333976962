import pytest

from coursekit import datasets
from coursekit.datasets._io import _split
from coursekit.datasets._text import ParseError


@pytest.fixture(params=["numpy", "pandas"])
def csv_parser(request, monkeypatch):
    """Run a test with the parser for short files, and with the chunked parser for long ones."""
    if request.param == "pandas":
        monkeypatch.setattr(_split, "MAX_NUMPY_ROWS", -1)
        monkeypatch.setattr(_split, "MIN_CHUNK_CHARACTERS", 300)
        monkeypatch.setattr(_split, "get_cpu_count", lambda: 1000)


@pytest.fixture
def read_content(tmp_path, csv_parser):
    """Return a function that writes text or bytes to a file and calls `read_table`."""

    def write_and_read(content, name="my.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return datasets.read_table(path, warn=False, **options)

    return write_and_read


@pytest.fixture
def assert_rejected(read_content):
    """Return a function that asserts a ParseError at `line` whose message names `values`."""

    def assert_parse_error(content, line, *values, name="my.csv", **options):
        with pytest.raises(ParseError) as raised:
            read_content(content, name, **options)
        assert (raised.value.file_name, raised.value.line) == (name, line)
        for value in (name, line or "", *values):
            assert str(value) in str(raised.value)

    return assert_parse_error
