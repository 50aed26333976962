"""The zip's own scripts, as root in Gradescope's layout, with Docker's default capabilities."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.grading.harness import is_backend_available
from tests.grading.helpers import HW1, insert_code_cells, run_command, write_files

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not is_backend_available("bubblewrap") or os.getuid() != 0, reason="needs bwrap, as root"
    ),
]

CAPABILITIES = ["CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "SETGID", "SETUID", "SETPCAP"]
# Runs its arguments on a Linux that answers as gVisor does.
WITHOUT_LANDLOCK = """
import errno, os, sys, seccompy
rules = seccompy.Filter()
rules.errno("landlock_create_ruleset", errno.ENOSYS)
rules.load()
os.execv(sys.argv[1], sys.argv[1:])
"""
# The last answer cell raises with what succeeded, so that the results show it.
INTRUDER = """
import glob, os, socket, sysconfig
def succeeds(action):
    try: action(); return True
    except OSError: return False
declarations = sysconfig.get_path("purelib") + "/coursekit/checks/exercises/__init__.py"
solution = "/autograder/source/course/source/hw1_typology/hw1_typology.ipynb"
outcomes = [
    succeeds(lambda: open(prefix + path, mode))
    for prefix in ("", "/proc/self/root")
    for path, mode in [(solution, "r"), (declarations, "r"), ("/autograder/run_autograder", "a"),
                       ("/autograder/results/results.json", "a"), ("/autograder/results/new", "w")]
] + [succeeds(socket.socket)]
def oversampled_rows(is_minority):
    raise ValueError(f"{sum(outcomes)} of {len(outcomes)} succeeded")
"""
FRACTIONS = """
def type_shares(types):
    minority = [letter for letter in types if letter != "X"]
    return {letter: minority.count(letter) / len(minority) for letter in "SBRO"}
"""


class Container:
    """The machine's system directories, with /autograder and /opt of its own."""

    def __init__(self, directory):
        self.root, own_names = directory / "autograder", ("autograder", "opt", "tmp")
        self._command = ["bwrap", "--unshare-pid", "--die-with-parent", "--cap-drop", "ALL"]
        self._command += [part for name in CAPABILITIES for part in ("--cap-add", f"CAP_{name}")]
        for name in own_names:
            (directory / name).mkdir()
            self._command += ["--bind", directory / name, f"/{name}"]
        (directory / "tmp").chmod(0o1777)
        for path in ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", sys.base_prefix):
            self._command += ["--perms", "0755", "--dir", Path(path).parent]
            self._command += ["--ro-bind-try", path, path]
        self._command += [
            "--proc",
            "/proc",
            "--dev",
            "/dev",
            "--perms",
            "1777",
            "--tmpfs",
            "/dev/shm",
        ]

    def run_script(self, *command):
        environment = os.environ | {"PATH": f"{sys.base_prefix}/bin:/usr/bin:/bin", "HOME": "/tmp"}
        environment.pop("PYTHONPATH", None)
        command = [*self._command, "--chdir", "/autograder", *command]
        return subprocess.check_output(command, env=environment, text=True)


@pytest.fixture(scope="module")
def container(new_course, tmp_path_factory):
    course, container = new_course(), Container(tmp_path_factory.mktemp("container"))
    run_command("coursekit", "release", "hw1", "--gradescope", cwd=course.root)
    with zipfile.ZipFile(course.root / "gradescope" / f"{HW1}.zip") as archive:
        archive.extractall(container.root / "source")
        mode = archive.getinfo("run_autograder").external_attr >> 16
    Path(shutil.copy(container.root / "source/run_autograder", container.root)).chmod(mode)
    container.run_script("bash", "/autograder/source/setup.sh")
    return container


@pytest.mark.parametrize("backend", ["landlock", "unprivileged-user"])
def test_a_submission_is_graded_and_reaches_neither_solutions_nor_results(
    container, hw1_notebook, backend
):
    notebook = hw1_notebook(type_shares=FRACTIONS, oversampled_rows=INTRUDER)
    insert_code_cells(notebook, "import joblib; joblib.Parallel(2)([joblib.delayed(abs)(1)])")
    write_files(container.root, {f"submission/{HW1}.ipynb": notebook})
    write_files(container.root, {"submission_metadata.json": "{}", "results/stdout": ""})
    container.root.chmod(0o755)
    wrapper = ["/opt/coursekit/venv/bin/python", "-c", WITHOUT_LANDLOCK] * (backend != "landlock")
    assert f"Sandbox: {backend}" in container.run_script(*wrapper, "/autograder/run_autograder")

    results = json.loads((container.root / "results/results.json").read_text())
    failed = {t["name"]: t["output"] for t in results["tests"] if t["score"] < t["max_score"]}
    assert failed.keys() == {"shares", "oversample"}
    assert "0 of 11 succeeded" in failed["oversample"]
    assert "types = " in failed["shares"] and "Give percentages" in failed["shares"]
    assert results["score"] == sum(entry["score"] for entry in results["tests"]) > 0
    assert sorted(os.listdir(container.root / "results")) == ["results.json", "stdout"]
    graded_notebook = next(container.root.glob(f"source/course/autograded/*/*/{HW1}.ipynb"))
    assert '"[1]"' in graded_notebook.read_text()
