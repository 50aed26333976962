"""A cell that exceeds a limit costs only itself, and the machine's speed costs nothing.

Every cell that must finish does so in milliseconds, so these tests hold on any machine.
"""

import pytest
from nbformat.v4 import new_code_cell

from coursekit.grading.commands.simulate import load_model_answers
from coursekit.grading.execution.protocol.outputs import TRUNCATION_NOTICE
from tests.grading.execution.helpers import mark_backends_slow
from tests.grading.harness import RIGHT, create_test
from tests.grading.helpers import HW1, create_cell, write_files, write_source

pytestmark = mark_backends_slow("landlock", "landlock-abi4")

UNINTERRUPTIBLE = "while True:\n    try:\n        while True: pass\n    except BaseException: pass"
# The body of the student's function, and cells that they added.
SUBMISSIONS = {
    "loop": ("while True: pass", [UNINTERRUPTIBLE, "while True: print('x' * 1000, end='')"]),
    "await": ("assert False", ["import asyncio\nawait asyncio.sleep(999)"]),
    "exit": ("import sys; sys.exit(0)", ["exit()"]),
    "crash": ("import os; os._exit(0)", ["import ctypes; ctypes.string_at(0)"]),
    "memory": (
        "return bytearray(2**31)",
        ["kept = []\nfor _ in range(200): kept += [bytes(2**22)]"],
    ),
}


@pytest.fixture(scope="module")
def harness(sandbox_backend, create_harness):
    harness, model = create_harness({}), load_model_answers(HW1)
    setup = "import numpy as np\nfrom coursekit.checks import check"
    cells = [create_cell("setup", setup, locked=True)]
    for function, name in (("oversampled_rows", "oversample"), ("type_shares", "shares")):
        cells += [create_cell(function, model[function], solution=True)]
        cells += [create_test(name, f'check("hw1.{name}", {function})')]
    write_source(harness.course, "ps1", cells)
    harness.write_settings("limits", cell_seconds=2, memory_mb=400)
    for student, (body, sources) in SUBMISSIONS.items():
        function = f"def oversampled_rows(is_minority):\n    {body}"
        notebook = harness.create_notebook(
            oversampled_rows=function, type_shares=model["type_shares"]
        )
        notebook.cells[1:1] = map(new_code_cell, sources)
        harness.submit_work(student, notebook)
    harness.grade_class(sandbox=sandbox_backend)
    return harness


@pytest.mark.parametrize("student", SUBMISSIONS)
def test_only_the_exercise_at_fault_fails(harness, student):
    assert harness.list_failed_tests(student) == {"oversample"}


@pytest.mark.parametrize("student", ["loop", "crash"])
def test_a_stopped_check_is_reported_with_its_input(harness, student):
    result = harness.get_result(student)
    assert result.cells[0].verdicts[0].outcome == "stopped"
    assert "is_minority = " in result.cells[0].verdicts[0].details["Input"]
    assert any("oversample" in warning for warning in result.warnings)


def test_endless_output_is_truncated_with_a_notice(harness):
    outputs = harness.get_outputs("loop", "while True: print")
    assert TRUNCATION_NOTICE in [output.get("text") for output in outputs]
    assert len(str(outputs)) < 60_000
    assert len(harness.read_feedback("loop")) < 300_000


def test_a_deleted_file_counts_towards_the_disk_limit(create_harness, sandbox_backend):
    source = (
        "import tempfile, time\nfiles = [tempfile.TemporaryFile() for _ in range(8)]\n"
        "for file in files: file.write(bytes(2**21))\ntime.sleep(20)"
    )
    harness = create_harness({"test": "assert double(2) == 4"})
    harness.write_settings("limits", disk_mb=4)
    notebook = harness.create_notebook(double=RIGHT)
    notebook.cells[1:1] = [new_code_cell(source)]
    harness.submit_work("ann", notebook)
    harness.grade_class(sandbox=sandbox_backend)
    assert harness.get_outputs("ann", source)[-1].ename in ("OSError", "CellStopped")
    assert harness.list_failed_tests("ann") == set()


@pytest.mark.slow
def test_files_that_exceed_the_next_notebooks_disk_do_not_stop_the_batch(
    create_harness, sandbox_backend
):
    harness = create_harness({"test": "assert double(2) == 4"})
    harness.write_settings("limits", disk_mb=4)
    second = harness.create_notebook()
    second.cells = [create_test("later", "assert True")]
    write_files(harness.source_directory, {"ps2.ipynb": second})
    # Sparse files use no disk until they are unpacked.
    sparse_files = "for number in range(350): open(f'file{number}', 'wb').truncate(2**14)"
    for student, code in {"ann": f"{RIGHT}\n{sparse_files}", "bob": RIGHT}.items():
        notebooks = {"ps1.ipynb": harness.create_notebook(double=code), "ps2.ipynb": second}
        harness.submit_work(student, notebooks)
    summary = harness.grade_class(sandbox=sandbox_backend)
    assert (list(summary.no_mark), summary.graded) == (["ann"], ["bob"])
