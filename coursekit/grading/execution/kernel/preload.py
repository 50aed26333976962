"""What the fork server loads once, so that no submission has to."""

import contextlib
import importlib
import io
import pickle
import sys
import warnings
from pathlib import Path


def write_preload_manifest(path: str) -> None:
    """Record the modules and the Numba signatures that this kernel has loaded."""
    modules = [name for name in list(sys.modules) if not _is_local_module(name)]
    signatures = [
        (module, name, value.signatures)
        for module in modules
        if module.startswith("coursekit.")
        for name, value in vars(sys.modules[module]).items()
        if type(value).__module__.startswith("numba.") and hasattr(value, "signatures")
    ]
    Path(path).write_bytes(pickle.dumps((modules, signatures)))


def _is_local_module(name: str) -> bool:
    file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
    return "__main__" in name or (isinstance(file, str) and Path(file).is_relative_to(Path.cwd()))


def preload_modules(imports: list[str], manifest_path: str | None) -> dict[str, str]:
    """Load what the assignment will need. Returns the error of each of `imports` that failed."""
    with warnings.catch_warnings(record=True):
        errors = {name: error for name in imports if (error := _try_import(name))}
        with contextlib.suppress(Exception):  # without a manifest, grading is only slower
            modules, signatures = pickle.loads(Path(manifest_path or "").read_bytes())
            for name in modules:
                _try_import(name)
            for module, name, function_signatures in signatures:
                for signature in function_signatures:
                    getattr(sys.modules[module], name).compile(signature)
        with contextlib.suppress(Exception):
            _initialize_libraries()
        filters = list(warnings.filters)  # libraries add their own on import
    warnings.filters[:] = filters  # type: ignore[index]
    return errors


def _try_import(name: str) -> str | None:
    try:
        importlib.import_module(name)
    except (Exception, SystemExit) as error:
        return repr(error)
    return None


def _initialize_libraries() -> None:
    """A library's first use is slow: it looks for plugins, loads fonts and builds parsers."""
    if threadpoolctl := sys.modules.get("threadpoolctl"):
        threadpoolctl.ThreadpoolController()
    if sklearn_utils := sys.modules.get("sklearn.utils"):
        sklearn_utils.check_array([[0.5]])
    if pandas := sys.modules.get("pandas"):
        pandas.DataFrame({"a": [0.5], "b": "b"}).to_html()
    if plt := sys.modules.get("matplotlib.pyplot"):
        figure, axes = plt.subplots(figsize=(2, 2))
        axes.set_title("$x^2$")
        figure.savefig(io.BytesIO(), format="png")
        plt.close(figure)
