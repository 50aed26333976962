"""The lowest version that pyproject.toml allows of each library is enough."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
METHODS = (
    "datasets",
    "fca",
    "imbalance",
    "lazy",
    "nearest",
    "patterns",
    "tab2img",
    "typology",
    "vdbc",
    "wafer",
)


@pytest.mark.slow
@pytest.mark.skipif(sys.version_info >= (3, 12), reason="they have no wheels for newer Pythons")
def test_the_methods_and_the_demo_work_on_the_oldest_libraries(tmp_path, monkeypatch):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    oldest = [
        requirement.replace(">=", "==", 1) for requirement in project["dependencies"]
    ]  # not in a marker
    test_requirements = [
        "hypothesis",
        "liac-arff",
        "openpyxl",
        "pycol-complexity",
        "pytest",
        "tab2img",
    ]
    python = tmp_path / "env" / "bin" / "python"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    install = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet"]
    subprocess.run(
        [*install, "--no-compile", "--editable", ROOT, *oldest, *test_requirements], check=True
    )

    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "numba"))  # not the other Numba's
    tests = [f"tests/{name}" for name in METHODS]
    subprocess.run([python, "-m", "pytest", "-qx", "-m", "not slow", *tests], cwd=ROOT, check=True)
    output = subprocess.check_output([python, "-m", "coursekit", "demo"], cwd=tmp_path, text=True)
    assert "correct, and two days late  14 / 14" in output
