"""Write a DataFrame as ARFF or CSV."""

import csv
import re
from pathlib import Path
from typing import Any

import arff
import numpy as np
import pandas as pd

from coursekit._utils.csv import escape_formula
from coursekit._utils.inputs import convert_object_columns
from coursekit._utils.messages import format_value
from coursekit.errors import InputError

_DATE_TYPE = '''DATE "yyyy-MM-dd'T'HH:mm:ss"'''


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write UTF-8 with a byte-order mark, which Excel needs to detect the encoding."""
    columns = []
    for name, column in frame.items():
        values = [name, *column.astype(object).where(column.notna(), "").tolist()]
        escaped = {value: escape_formula(value) for value in set(values) if isinstance(value, str)}
        columns.append([escaped.get(value, value) for value in values])
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(zip(*columns, strict=True))


def write_arff(frame: pd.DataFrame, path: Path, relation: str) -> None:
    names = [str(name) for name in frame.columns]
    if len(set(names)) < len(names) or not names:
        raise InputError(f"ARFF needs columns with distinct names, not {names!s:.80}: rename one.")
    types, columns = zip(
        *(_encode_column(column) for _, column in convert_object_columns(frame).items()),
        strict=True,
    )
    # liac-arff neither escapes names nor knows dates, so its header lines get these afterwards.
    attributes = [
        (str(index), kind if kind != _DATE_TYPE else "STRING") for index, kind in enumerate(types)
    ]
    data = {"relation": "table", "attributes": attributes, "data": list(zip(*columns, strict=True))}
    lines = list(arff.ArffEncoder().iter_encode(data))
    lines[0] = f"@RELATION {_quote_name(relation)}"
    for index, (name, kind) in enumerate(zip(names, types, strict=True), 2):
        declaration = kind if kind == _DATE_TYPE else lines[index].split(" ", 2)[2]
        lines[index] = f"@ATTRIBUTE {_quote_name(name)} {declaration}"
    path.write_text("\n".join(lines), encoding="utf-8", newline="\n")


def _quote_name(name: str) -> str:
    quoted = arff.encode_string(name)
    return quoted if quoted != name or re.fullmatch(r"[\w.-]+", name) else f"'{name}'"


def _encode_column(column: pd.Series) -> tuple[str | list[str], list[Any]]:
    """The attribute's type, and the values with None or NaN for a missing one."""
    if column.dtype.kind in "iuf":
        if np.isinf(column.to_numpy(float, na_value=np.nan)).any():
            raise InputError(f"Column {column.name!r} is infinite in a row: replace that value.")
        return "NUMERIC", column.astype(object).where(column.notna(), None).tolist()
    if column.dtype.kind == "M":
        return _DATE_TYPE, column.dt.strftime("%Y-%m-%dT%H:%M:%S").tolist()
    categorical = pd.Categorical(column)
    values = [str(category) for category in categorical.categories]
    for value in values:
        if value in ("", "?") or (re.search("[{}]", value) and arff.encode_string(value) == value):
            raise InputError(
                f"Column {column.name!r} has {format_value(value)}, which cannot be written as "
                "ARFF: use NaN for a missing value, and no braces."
            )
    is_nominal = isinstance(column.dtype, pd.CategoricalDtype) or 2 * len(values) <= len(column)
    cells = np.array([*values, None], dtype=object)[categorical.codes].tolist()
    return values if values and (is_nominal or len(values) <= 10) else "STRING", cells
