"""What counts towards a cell's time limit."""

import os
import subprocess
import sys

import pytest
from nbformat.v4 import new_code_cell

from tests.grading.harness import RIGHT
from tests.grading.helpers import write_files


def test_after_notebook_seconds_only_added_cells_get_less_time(create_harness):
    harness = create_harness({"slow": "import time; time.sleep(1.6); assert double(2) == 4"})
    harness.write_settings("limits", notebook_seconds=0.01)
    notebook = harness.create_notebook(double=RIGHT)
    notebook.cells[1:1] = map(new_code_cell, ["import time; time.sleep(0.8)", "time.sleep(20)"])
    harness.submit_work("ann", notebook)
    harness.grade_class()
    assert harness.list_failed_tests("ann") == set()
    assert "within 1 s" in str(harness.get_outputs("ann", "time.sleep(20)"))


def test_a_slow_first_import_is_free_unless_the_module_is_the_students(
    create_harness, tmp_path, monkeypatch
):
    slow_module = "import time; time.sleep(2.5)"
    write_files(tmp_path, {"cold_library.py": slow_module})
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), *sys.path]))
    harness = create_harness({"test": "assert double(2) == 4"})
    harness.write_settings("limits", cell_seconds=1)
    harness.submit_answers(library=f"import cold_library\n{RIGHT}")
    notebook = harness.create_notebook(double=f"import own_module\n{RIGHT}")
    harness.submit_work("own", {"ps1.ipynb": notebook, "own_module.py": "while True: pass"})
    harness.grade_class(sandbox=False)
    assert [harness.get_points(student)["test"] for student in ("library", "own")] == [3, 0]


BUSY = """import os, time
os.sched_setaffinity(0, [{core}]); os.nice(5)
start = time.process_time()
while time.process_time() < start + 0.6: pass
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="pins processes to one core")
def test_waiting_for_a_busy_core_is_not_charged(create_harness):
    core = min(os.sched_getaffinity(0))
    harness = create_harness({"busy": BUSY.format(core=core)})
    harness.write_settings("limits", cell_seconds=1.2)
    harness.submit_answers(ann=RIGHT)
    harness.grade_class()
    code = f"import os, time\nos.sched_setaffinity(0, [{core}]); end = time.time() + 60\n"
    command = [sys.executable, "-c", code + "while time.time() < end: pass"]
    competitors = [subprocess.Popen(command, start_new_session=True) for _ in range(3)]
    try:
        harness.grade_class(force=True)
    finally:
        for process in competitors:
            process.kill()
            process.wait()
    assert harness.get_result("ann").seconds > 1.2
    assert harness.list_failed_tests("ann") == set()
