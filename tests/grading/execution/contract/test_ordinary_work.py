"""Processes, locks, temporary files and shell commands work alike on every backend."""

import pytest
from nbformat.v4 import new_code_cell

from tests.grading.execution.helpers import mark_backends_slow
from tests.grading.harness import RIGHT

IMPORTS = """import getpass, multiprocessing, os, pathlib, pwd, shutil, signal, socket, sqlite3
import subprocess, sys, tempfile, time, psutil
from concurrent.futures import ProcessPoolExecutor"""
# Each cell's source, and what it prints.
QUICK_CELLS = {
    "subprocess timeout": (
        "try: subprocess.run(['sleep', '30'], timeout=0.05)\n"
        "except subprocess.TimeoutExpired: print('expired')",
        "expired",
    ),
    "process group": (
        "child = subprocess.Popen(['sleep', '30'], start_new_session=True)\n"
        "os.killpg(child.pid, signal.SIGTERM); print(child.wait())",
        "-15",
    ),
    "child priority": (
        "child = psutil.Popen(['sleep', '30']); child.nice(19); print(child.nice())\n"
        "print(child in psutil.Process().children()); child.kill(); child.wait();",
        "19\nTrue",
    ),
    "pipelines": ("!for i in $(seq 30); do true | true | echo x | cat; done | wc -l", "30"),
    "script": (
        "pathlib.Path('tool.sh').write_text('#!/bin/sh\\necho ran'); os.chmod('tool.sh', 0o755)\n"
        "!./tool.sh",
        "ran",
    ),
    "archive": (
        "!mkdir a b && touch a/f && tar cf t a && tar xf t -C b && cp -p b/a/f g; ls g",
        "g",
    ),
    "file times": (
        "os.utime('g', (5, 7)); shutil.copy2('g', 'h'); print(os.stat('h').st_mtime)",
        "7.0",
    ),
    "move": ("os.rename('h', 'a/h'); os.truncate('a/h', 3); print(os.path.getsize('a/h'))", "3"),
    "/tmp": (
        "os.makedirs('/tmp/out/plots'); pathlib.Path('/tmp/out/plots/a').write_text('kept')\n"
        "os.replace('/tmp/out/plots/a', '/tmp/out/b'); shutil.copy2('/tmp/out/b', '/tmp/c')\n"
        "print(sorted(os.listdir('/tmp/out'))); shutil.rmtree('/tmp/out')\n"
        "print(os.path.exists('/tmp/out'), subprocess.getoutput('cat /tmp/c'))",
        "['b', 'plots']\nFalse kept",
    ),
    "tempfile": (
        "with tempfile.TemporaryDirectory() as path, tempfile.TemporaryFile() as file:\n"
        "    database = sqlite3.connect(path + '/db'); database.execute('create table t (x)')\n"
        "    print(file.write(b'abc'), os.listdir(path))",
        "3 ['db']",
    ),
    "optional system files": (
        "import mimetypes; mimetypes.init(); print(os.path.exists('/etc/shells'))",
        "False",
    ),
    "user": ("print(getpass.getuser(), pwd.getpwuid(os.getuid()).pw_name)", "student student"),
    "pool and lock": (
        "context = multiprocessing.get_context('fork'); counter = context.Value('i', 0)\n"
        "def increment(_):\n    with counter.get_lock(): counter.value += 1\n"
        "with context.Lock(), context.Pool(2) as pool: pool.map(increment, range(200))\n"
        "print(counter.value)",
        "200",
    ),
    "manager": ("with context.Manager() as manager: print(manager.list([1, 2])[1])", "2"),
}
SLOW_CELLS = {
    **{
        method: (
            f"with ProcessPoolExecutor(2, multiprocessing.get_context({method!r})) as pool:\n"
            "    print(list(pool.map(abs, [-1, -2])))",
            "[1, 2]",
        )
        for method in ("spawn", "forkserver")
    },
    "shared memory": (
        "from multiprocessing.shared_memory import SharedMemory\n"
        "first = SharedMemory(create=True, size=8); first.buf[0] = 7\n"
        "second = SharedMemory(first.name); print(second.buf[0]); first.unlink()",
        "7",
    ),
    "joblib with a memory map": (
        "import joblib, numpy as np\n"
        "print(*joblib.Parallel(n_jobs=2)(joblib.delayed(np.sum)(np.ones(2**18)) for _ in 'ab'))\n"
        "print([os.getpid()] == joblib.Parallel(n_jobs=2)([joblib.delayed(os.getpid)()]))",
        "262144.0 262144.0\nFalse",
    ),
    "plot file": (
        "import matplotlib.pyplot as plt\n"
        "plt.plot([1, 2]); plt.title('$x^2$'); plt.savefig('/tmp/plot.png'); plt.close()\n"
        "print(open('/tmp/plot.png', 'rb').read(4)[1:])",
        "b'PNG'",
    ),
}


def run_cells(create_harness, backend, cells):
    """What each of `cells` printed, with any error."""
    harness = create_harness({"test": "assert double(2) == 4"})
    notebook = harness.create_notebook(double=RIGHT)
    notebook.cells[1:1] = map(new_code_cell, [IMPORTS, *(source for source, _ in cells.values())])
    harness.submit_work("ann", notebook)
    harness.grade_class(sandbox=backend)
    assert harness.list_failed_tests("ann") == set()
    outputs = {name: harness.get_outputs("ann", source) for name, (source, _) in cells.items()}
    return {
        name: "".join(str(output.get("text", output)) for output in each).strip()
        for name, each in outputs.items()
    }


@mark_backends_slow("landlock")
@pytest.mark.parametrize(
    "cells", [QUICK_CELLS, pytest.param(SLOW_CELLS, marks=pytest.mark.slow)], ids=["quick", "slow"]
)
def test_cells_print_the_expected_text(create_harness, sandbox_backend, cells):
    expected = {name: text for name, (_, text) in cells.items()}
    assert run_cells(create_harness, sandbox_backend, cells) == expected
