"""Unpickle a DataFrame with an allow-list, so that the file cannot execute arbitrary code."""

import bz2
import gzip
import lzma
import pickle
import re
import warnings
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from coursekit.errors import InputError

# Module paths of Python 2, NumPy 1 and pandas before 1.0, and their current equivalents.
_RENAMED_MODULES = {
    r"__builtin__$": "builtins",
    r"copy_reg$": "copyreg",
    r"numpy\.core\.": "numpy._core.",
    r"pandas\.indexes\.": "pandas.core.indexes.",
    r"pandas\.core\.index$": "pandas.core.indexes.base",
    r"pandas\.core\.internals$": "pandas.core.internals.managers",
}
_ALLOWED_GLOBALS = {
    "_codecs": "encode",
    "builtins": "bytearray bytes object slice",
    "numpy": "dtype ndarray",
    "numpy._core.multiarray": "_reconstruct scalar",
    "numpy._core.numeric": "_frombuffer",
    "pandas": "Categorical CategoricalDtype DataFrame Index NA RangeIndex StringDtype",
    "pandas._libs.arrays": "__pyx_unpickle_NDArrayBacked",
    "pandas._libs.internals": "_unpickle_block",
    "pandas._libs.missing": "NA",
    "pandas.arrays": "ArrowStringArray DatetimeArray StringArray",
    "pandas.core.arrays.categorical": "Categorical",
    "pandas.core.arrays.datetimes": "DatetimeArray",
    "pandas.core.arrays.string_": "StringArray StringDtype",
    "pandas.core.arrays.string_arrow": "ArrowStringArray",
    "pandas.core.dtypes.dtypes": "CategoricalDtype",
    "pandas.core.frame": "DataFrame",
    "pandas.core.indexes.base": "Index _new_Index",
    "pandas.core.indexes.range": "RangeIndex",
    "pandas.core.internals.managers": "BlockManager",
    "pyarrow.lib": "_restore_array py_buffer type_for_alias",
}


class _RestrictedUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        for old_path, new_path in _RENAMED_MODULES.items():
            module = re.sub(f"^{old_path}", new_path, module)
        if module.startswith("pandas.") and name == "Int64Index":
            module, name = "pandas", "Index"
        if (module, name) == ("copyreg", "_reconstructor"):
            return _create_instance
        if name not in _ALLOWED_GLOBALS.get(module, "").split():
            raise InputError(
                f"it refers to {module}.{name}, and only plain NumPy and pandas data is safe to "
                "unpickle: save just the maps and labels."
            )
        return super().find_class(module, name)


def _create_instance(cls: Any, *_: object) -> Any:
    """Python 2's default protocol calls ``object.__new__``, which pandas' C types reject."""
    return cls.__new__(cls)


def unpickle_stream(stream: IO[bytes]) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):  # deprecations of old formats
            # Python 2 wrote an array's bytes as str; latin-1 restores them unchanged.
            return _RestrictedUnpickler(stream, encoding="latin1").load()
    except (InputError, MemoryError):
        raise
    except Exception as error:  # a corrupt pickle can raise anything
        raise InputError(
            f"it cannot be unpickled ({error}): give a complete .npz file or a pickled DataFrame."
        ) from error


def _open_single_member(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        if len(names := archive.namelist()) != 1:
            raise InputError(f"it contains {len(names)} files: extract it, and read the pickle.")
        return archive.open(names[0])


def unpickle_file(path: Path) -> Any:
    """Unpickle a file, decompressing it according to its suffix."""
    openers: dict[str, Callable[[Path], Any]] = {
        ".bz2": bz2.open,
        ".gz": gzip.open,
        ".xz": lzma.open,
        ".zip": _open_single_member,
    }
    opener = openers.get(path.suffix.lower())
    with opener(path) if opener else path.open("rb") as stream:
        return unpickle_stream(stream)
