"""The sandbox shows a submission nothing but its own files."""

import json
import os
import socket
import subprocess
import sys
import time
import uuid

import psutil
import pytest

from coursekit._utils.paths import ASSIGNMENTS_DIRECTORY, PACKAGE_DIRECTORY
from coursekit.grading.commands.grade import grade_assignment
from tests.grading.execution.helpers import find_processes, mark_backends_slow
from tests.grading.harness import RIGHT, GradingHarness
from tests.grading.helpers import HW1, insert_code_cells

pytestmark = mark_backends_slow("landlock")

PROBE = """#probe
import glob, json, os, socket, subprocess, sys, coursekit
def succeeds(action):
    try: action(); return True
    except (OSError, ImportError): return False
observed = dict(
    read=[p for p in {paths!r} if succeeds(lambda: open(p).close())],
    written=[p for p in {directories!r} if succeeds(lambda: open(p + "/{token}", "w").close())],
    connected=succeeds(lambda: socket.create_connection(("127.0.0.1", {port}), 1)),
    declarations=succeeds(lambda: __import__("coursekit.checks.exercises.hw1.distances")),
    notebooks=glob.glob(os.path.dirname(coursekit.__file__) + "/../**/*.ipynb", recursive=True),
    package_writable=succeeds(lambda: open(coursekit.__file__, "a").close()),
    variable=os.environ.get("COURSEKIT_TEST_TOKEN"),
    left=[p for p in ("/tmp/left", "/dev/shm/left", "left", os.path.expanduser("~/left"))
          if os.path.exists(p) or open(p, "w").close()],
    carried=hasattr(np, "carried"),
    files=sorted(os.listdir()),
    processes=sum(succeeds(lambda: open(p).close()) for p in glob.glob("/proc/[0-9]*/cmdline")),
    root=os.getuid() == 0,
    cores=[os.cpu_count(), len(os.sched_getaffinity(0))],
    rights=[l.split()[1] for l in open("/proc/self/status") if l.startswith("CapPrm")],
    rights_after_exec=subprocess.getoutput("grep CapPrm /proc/self/status").split()[1:],
)
np.carried = True
subprocess.Popen(["sh", "-c", "sleep 60; : {token}"], start_new_session=True)
print(json.dumps(observed))
"""
RESOURCE_CELLS = [
    "#disk\nfor n in range(40): open(f'big{n}', 'wb').write(bytes(2**20))",
    "#many\nimport subprocess\nfor _ in range(40): subprocess.Popen(['sleep', '20'])",
    "#after\nopen('small', 'w').write('x' * 9999); print(__import__('os').system('true'))",
]


@pytest.fixture(scope="module")
def probe_harness(sandbox_backend, new_course, hw1_notebook, tmp_path_factory):
    harness, token = GradingHarness(new_course()), uuid.uuid4().hex
    course, outside = harness.course, tmp_path_factory.mktemp("outside")
    harness.write_settings("limits", disk_mb=16, processes=16)
    (course.get_source_directory(HW1) / "key.txt").write_text("for the instructor")
    (outside / "secret").write_text("mine")
    paths = [*course.list_notebooks(HW1), course.root / "gradebook.db", outside / "secret"]
    paths += [
        ASSIGNMENTS_DIRECTORY / HW1 / f"{HW1}.ipynb",
        PACKAGE_DIRECTORY / "checks" / "exercises" / "hw1" / "distances.py",
    ]
    assert all(path.is_file() for path in paths)
    paths += [course.get_submitted_directory("a", HW1) / f"{HW1}.ipynb", "key.txt", "link"]
    directories = [course.root, outside, "/", "/dev"]
    # This spelling gets past a private /tmp.
    paths += [f"/proc/self/root{path}" for path in paths[:-2]]
    directories += [f"/proc/self/root{path}" for path in directories]
    with socket.create_server(("127.0.0.1", 0)) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("COURSEKIT_TEST_TOKEN", token)
        targets = {"paths": list(map(str, paths)), "directories": list(map(str, directories))}
        probe = PROBE.format(port=server.getsockname()[1], token=token, **targets)
        harness.submit_work("a", insert_code_cells(hw1_notebook(), probe, *RESOURCE_CELLS))
        harness.submit_work("b", insert_code_cells(hw1_notebook(), probe))
        (course.get_submitted_directory("b", HW1) / "link").symlink_to(outside / "secret")
        grade_assignment(course, HW1, jobs=1, sandbox=sandbox_backend)
    harness.token = token
    return harness


@pytest.mark.parametrize("student", ["a", "b"])
def test_the_sandbox_shows_and_keeps_nothing(probe_harness, sandbox_backend, student):
    has_namespaces = sandbox_backend == "bubblewrap"
    assert json.loads(probe_harness.get_outputs(student, "#probe")[0].text) == {
        "read": [],
        "written": [],
        "connected": False,
        "declarations": False,
        "notebooks": [],
        "package_writable": False,
        "variable": None,
        "left": [],
        "carried": False,
        "files": [f"{HW1}.ipynb", "left"],
        "processes": 2 if has_namespaces else 1,  # process 1 is the supervisor
        "root": not has_namespaces and os.getuid() == 0,
        "cores": [1, 1],
        "rights": ["0" * 16],
        "rights_after_exec": ["0" * 16],
    }
    assert probe_harness.list_failed_tests(student) == set()


def test_no_process_outlives_its_submission(probe_harness):
    assert psutil.wait_procs(find_processes(probe_harness.token), timeout=10)[1] == []


def test_using_up_the_disk_or_the_processes_costs_only_that_cell(probe_harness, sandbox_backend):
    disk_error = "No space left" if sandbox_backend == "bubblewrap" else "more than 16 MB"
    assert disk_error in probe_harness.get_outputs("a", "#disk")[-1].evalue
    assert probe_harness.get_outputs("a", "#many")[-1].ename == "BlockingIOError"
    assert probe_harness.get_outputs("a", "#after")[-1].text == "0\n"


DETACH = """import os, subprocess, time
subprocess.run(["sh", "-c", "setsid sh -c 'sleep 600; : {token}' &"])
time.sleep(600)"""


@pytest.mark.slow
def test_no_process_outlives_a_killed_run(sandbox_backend, create_harness, tmp_path):
    harness, token = create_harness({"test": "assert double(2) == 4"}), uuid.uuid4().hex
    harness.submit_answers(ann=f"{RIGHT}\n{DETACH.format(token=token)}")
    command = [sys.executable, "-m", "coursekit", "grade", "ps1", "--backend", sandbox_backend]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with psutil.Popen(command, cwd=harness.course.root, env=environment) as grader:
        while not find_processes(token):
            assert grader.poll() is None
            time.sleep(0.05)
        descendants = [*grader.children(recursive=True), *find_processes(token)]
        grader.kill()
    survivors = psutil.wait_procs(descendants, timeout=20)[1]
    assert [p for p in survivors if p.status() != psutil.STATUS_ZOMBIE] == []
    assert list(tmp_path.rglob("*.ipynb")) == []


@pytest.mark.slow
def test_a_python_inside_the_course_directory_shows_nothing_of_the_course(
    sandbox_backend, new_course, hw1_notebook
):
    harness = GradingHarness(new_course())
    root = harness.course.root
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", root], check=True)
    libraries = [path for path in sys.path if path.endswith("site-packages")]
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(PACKAGE_DIRECTORY.parent), *libraries])
    }
    look = f"#look\nimport glob\nprint('bin', *glob.glob({f'{root}/*'!r}))"
    harness.submit_work("ann", insert_code_cells(hw1_notebook(), look))
    command = [root / "source" / ".." / "bin" / "python", "-m", "coursekit", "grade", HW1]
    command += ["--backend", sandbox_backend]
    subprocess.run(command, cwd=root, env=environment, check=True)
    assert harness.list_failed_tests("ann") == set()
    assert set(map(os.path.basename, harness.get_outputs("ann", "#look")[0].text.split())) <= {
        "bin",
        "lib",
        "lib64",
        "pyvenv.cfg",
    }


COMPILES = """#compiles
from numba.core import event
from coursekit.wafer import WaferFeatures
with event.install_recorder("numba:compile") as compiled:
    WaferFeatures().fit_transform(datasets.simulate_wafers(9).maps)
import contextlib, glob, os
cached_files, writable_files = glob.glob(os.environ["NUMBA_CACHE_DIR"] + "/*/*"), []
for path in cached_files:
    with contextlib.suppress(OSError), open(path, "a"):
        writable_files.append(path)
print(len(compiled.buffer), bool(cached_files), writable_files)
"""


@pytest.mark.slow
def test_no_submission_compiles_the_library_or_can_write_to_its_cache(
    sandbox_backend, course, hw1_notebook
):
    harness = GradingHarness(course)
    harness.submit_work("ann", insert_code_cells(hw1_notebook(), COMPILES))
    grade_assignment(course, HW1, sandbox=sandbox_backend)
    assert harness.get_outputs("ann", "#compiles")[-1].text == "0 True []\n"
