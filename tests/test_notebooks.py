"""The walkthroughs, as stored and in a fresh kernel."""

import re
import symtable

import nbformat
import pytest
from nbclient import NotebookClient

from coursekit._utils.paths import NOTEBOOKS_DIRECTORY

each_notebook = pytest.mark.parametrize(
    "path", sorted(NOTEBOOKS_DIRECTORY.glob("*.ipynb")), ids=lambda path: path.stem
)
# A slider must show the same after the last cell as at first, and work at both of its ends.
RECORD_SLIDERS = """
from IPython.utils.capture import capture_output
from coursekit import sliders

def _render(show, **values):
    with capture_output() as captured:
        show(**values)
    return captured.stdout, [output.data for output in captured.outputs]

def _record(show, _explore=sliders.explore, **controls):
    values = {name: control.value for name, control in controls.items()}
    _recorded.append((show, controls, values, _render(show, **values)))
    _explore(show, **controls)

_recorded, sliders.explore = [], _record
"""
REPLAY_SLIDERS = """
for _show, _controls, _values, _expected in _recorded:
    assert _render(_show, **_values) == _expected, "a later cell changed this slider's output"
    for _name, _control in _controls.items():
        _range = getattr(_control, "options", None) or (_control.min, _control.max)
        _ends = [_render(_show, **_values | {_name: _range[index]}) for index in (0, -1)]
        assert _ends[0] != _ends[1]
"""


def list_outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


@each_notebook
def test_it_is_stored_with_clean_outputs(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    assert all(cell.execution_count for cell in notebook.cells if cell.cell_type == "code")
    assert list_outputs(notebook)
    for output in list_outputs(notebook):
        assert output.output_type != "error"
        assert output.get("name") != "stderr"
        # Without its kernel, JupyterLab shows a stored widget as an error.
        assert "application/vnd.jupyter.widget-view+json" not in output.get("data", {})
        text = output.get("text", "") + output.get("data", {}).get("text/plain", "")
        assert not re.search(r"(?<![\w.])/(home|root|tmp|Users|work)/", text)


@each_notebook
def test_its_links_resolve(path):
    text = "\n".join(c.source for c in nbformat.read(path, 4).cells if c.cell_type == "markdown")
    # A handout holds only the walkthroughs, and unlinks the assignments that it lacks.
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
        is_homework = path.stem == "00_start" and target.startswith("../assignments/")
        assert (NOTEBOOKS_DIRECTORY / target).is_file() and (is_homework or "/" not in target)


@each_notebook
def test_no_later_cell_rebinds_a_global_that_a_slider_reads(path):
    function_globals, slider_globals = set(), set()
    for cell in nbformat.read(path, 4).cells:
        if cell.cell_type == "code":
            table = symtable.symtable(cell.source, path.name, "exec")
            assigned = {symbol.get_name() for symbol in table.get_symbols() if symbol.is_assigned()}
            assert not assigned & slider_globals
            for child in table.get_children():
                if isinstance(child, symtable.Function):
                    function_globals.update(child.get_globals())
            if "explore(" in cell.source:
                slider_globals |= function_globals


@pytest.mark.slow
@each_notebook
@pytest.mark.parametrize("downloads", [False, True], ids=["offline", "with downloads"])
def test_it_runs_in_a_fresh_kernel(path, downloads, tmp_path, monkeypatch, request):
    if downloads:
        if not re.search("typology/|wm811k", path.read_text("utf-8")):
            pytest.skip("downloads nothing")
        request.getfixturevalue("shared")
    else:
        monkeypatch.setenv("COURSEKIT_DATA", str(tmp_path))
    request.getfixturevalue("offline")
    monkeypatch.delenv("MPLBACKEND")
    notebook = nbformat.read(path, as_version=4)
    stored_figure_count = sum(
        "image/png" in output.get("data", {}) for output in list_outputs(notebook)
    )
    notebook.cells.insert(0, nbformat.v4.new_code_cell(RECORD_SLIDERS))
    notebook.cells.append(nbformat.v4.new_code_cell(REPLAY_SLIDERS))
    NotebookClient(notebook, resources={"metadata": {"path": str(tmp_path)}}).execute()
    figure_count = sum("image/png" in output.get("data", {}) for output in list_outputs(notebook))
    assert (
        figure_count >= stored_figure_count
        if downloads
        else figure_count >= stored_figure_count // 2
    )
