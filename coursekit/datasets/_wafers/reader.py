"""Read wafer maps from .npz files and pickled DataFrames."""

import os
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

import numpy as np

from coursekit._utils.die_codes import FAILED, GOOD, OFF_WAFER
from coursekit.datasets._wafers import Wafers
from coursekit.datasets._wafers._unpickle import unpickle_file, unpickle_stream
from coursekit.errors import InputError

_INVALID_CODE = 3
_GRAYSCALE_TO_CODE = bytes(
    {0: OFF_WAFER, 128: GOOD, 255: FAILED}.get(byte, _INVALID_CODE) for byte in range(256)
)
_MAP_KEYS = ("waferMap", "maps")
_LABEL_KEYS = ("failureType", "labels")
_LOT_KEYS = ("lotName", "lots")


def read_wafers(path: str | os.PathLike[str]) -> Wafers:
    """Read wafer maps from an .npz file or a pickled DataFrame, such as WM-811K's LSWMD.pkl.

    Parameters
    ----------
    path : path
        A pickle (uncompressed, .xz, .gz, .bz2 or .zip) has the columns ``waferMap`` and, if it is
        labelled, ``failureType``. It may contain only NumPy and pandas data. An .npz file has
        ``maps``, or else ``pixels`` and ``shapes`` as `Wafers.save` writes them, and may have
        ``labels``. Lots are read from ``lotName`` or ``lots``.

    Returns
    -------
    Wafers
        Every map of the file, coded 0, 1, 2 even if the file has 0, 128, 255.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     np.savez(f"{directory}/lot.npz", maps=[[[0, 128], [255, 128]]], labels=["None"])
    ...     wafers = read_wafers(f"{directory}/lot.npz")
    >>> wafers.maps[0].tolist(), wafers.labels[0]
    ([[0, 1], [2, 1]], 'none')
    """
    path = Path(path).expanduser()
    try:
        content = _read_npz(path) if path.suffix.lower() == ".npz" else unpickle_file(path)
        maps = _normalize_maps(_extract_maps(content))
        labels = next((content[name] for name in _LABEL_KEYS if name in content), None)
        labels = [None] * len(maps) if labels is None else [_parse_label(cell) for cell in labels]
        lots = next((content[name] for name in _LOT_KEYS if name in content), None)
        return Wafers(maps, np.array(labels, dtype=object), lots)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error
    except (OSError, EOFError, TypeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"Cannot read {path} ({cause}): give a complete .npz file or a pickled DataFrame."
        ) from error


def _read_npz(path: Path) -> dict[str, np.ndarray]:
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        return {name.removesuffix(".npy"): _read_npy(archive.open(name)) for name in names}


def _read_npy(stream: IO[bytes]) -> np.ndarray:
    """NumPy pickles an array of mixed-shape maps, so the allow-list applies here too."""
    with stream:
        version = np.lib.format.read_magic(stream)
        if version == (1, 0) and np.lib.format.read_array_header_1_0(stream)[2].hasobject:
            return np.atleast_1d(unpickle_stream(stream))
        stream.seek(0)
        return np.atleast_1d(np.lib.format.read_array(stream))


def _extract_maps(content: Any) -> Iterable[Any]:
    if not isinstance(content, dict) and not hasattr(content, "columns"):
        raise InputError(
            f"it contains a {type(content).__name__}: save a DataFrame with a waferMap column."
        )
    for name in _MAP_KEYS:
        if name in content:
            return content[name]
    if "pixels" not in content or "shapes" not in content:
        keys = ", ".join(str(name) for name in list(content)[:8]) or "nothing"
        raise InputError(f"it contains {keys}: name the maps waferMap or maps.")
    pixels, shapes = np.ravel(content["pixels"]), np.asarray(content["shapes"])
    is_valid = shapes.dtype.kind in "iu" and shapes.shape[1:] == (2,) and (shapes > 0).all()
    if not is_valid or shapes.prod(axis=1).sum() != pixels.size:
        raise InputError(
            f"shapes does not match the {pixels.size:,} pixels: give each map's rows and columns."
        )
    flat_maps = np.split(pixels, shapes.prod(axis=1).cumsum()[:-1])
    return map(np.reshape, flat_maps, shapes.tolist())


def _normalize_maps(cells: Iterable[Any]) -> list[np.ndarray]:
    """Return each map as uint8 with the values 0, 1 and 2."""
    maps = []
    for index, cell in enumerate(cells):
        dies = np.asarray(cell)
        if dies.ndim != 2 or dies.size == 0 or dies.dtype.kind not in "iuf":
            raise InputError(f"map {index} is not a 2-D array of numbers: fix or remove it.")
        codes = dies
        if dies.dtype != np.uint8:
            is_byte = (dies >= 0) & (dies <= 255) & (dies == np.floor(dies))
            codes = np.where(is_byte, dies, _INVALID_CODE).astype(np.uint8)
        # For an array this small, the methods of bytes are several times faster than NumPy's.
        raw = bytearray(codes.tobytes())
        if 128 in raw or 255 in raw:
            raw = raw.translate(_GRAYSCALE_TO_CODE)
            codes = np.ndarray(dies.shape, np.uint8, raw)
        if raw.translate(None, bytes([OFF_WAFER, GOOD, FAILED])):
            raise InputError(
                f"map {index} contains the value {dies[codes > FAILED][0]}: code off-wafer, "
                "good and failed dies as 0, 1, 2 or as 0, 128, 255."
            )
        maps.append(codes)
    if not maps:
        raise InputError("it contains no maps: save at least one.")
    return maps


def _parse_label(cell: Any) -> Any:
    """LSWMD.pkl has ``[["Loc"]]`` for a label, and an empty array or ``[0, 0]`` for no label."""
    if isinstance(cell, np.ndarray | list):
        values = np.ravel(cell)
        if values.size > 1 and any(values.tolist()):
            raise InputError(f"a map has the labels {values.tolist()}: give one label per map.")
        cell = values[0] if values.size == 1 else None
    if isinstance(cell, np.generic):
        cell = cell.item()
    if isinstance(cell, bytes):
        cell = cell.decode()
    if isinstance(cell, str):
        return "none" if cell.strip() == "None" else cell.strip() or None
    return cell if isinstance(cell, int | float) and cell == cell else None  # NaN is no label
