"""Landlock's path rules, and the seccomp filter on both architectures."""

import subprocess
import sys

import pytest

from tests.grading.harness import is_backend_available
from tests.grading.helpers import write_files

pytestmark = pytest.mark.skipif(not is_backend_available("landlock"), reason="needs Landlock")

READ_FILES = """
import os, sys
from pathlib import Path
from coursekit.grading.execution.sandbox.landlock.rules import PathRules
rules = PathRules(["lib", "lib/course/venv"], [os.path.abspath("lib/course")], abi=2)
rules.restrict_process("scratch")
for name in sys.argv[1:]:
    try: print(Path(name).read_text())
    except PermissionError: pass
"""


def test_a_hidden_directory_stays_hidden_inside_a_readable_one(tmp_path):
    readable, hidden = ["lib/a", "lib/package/b", "lib/course/venv/c"], ["lib/course/key", "other"]
    write_files(tmp_path, {name: name for name in (*readable, *hidden, "scratch/own")})
    (tmp_path / "lib/link").symlink_to("course")
    command = [sys.executable, "-c", READ_FILES, *readable, *hidden, "lib/link/key"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).split() == readable


def test_every_listed_system_call_exists_on_x86_64():
    from seccompy.syscalls import X86_64_SYSCALLS

    from coursekit.grading.execution.sandbox import seccomp
    from coursekit.grading.execution.sandbox.landlock import broker

    names = f"{seccomp._ALLOWED} {seccomp._UNSUPPORTED} {seccomp._IGNORED}".split()
    assert {*names, *broker._FILE_HANDLERS, *broker._PROCESS_HANDLERS} <= X86_64_SYSCALLS.keys()


@pytest.mark.parametrize("machine", ["x86_64", "aarch64"])
def test_the_filter_compiles_within_the_limit_of_linux(monkeypatch, machine):
    from coursekit.grading.execution.sandbox import seccomp
    from coursekit.grading.execution.sandbox.landlock import broker

    monkeypatch.setattr("platform.machine", lambda: machine)
    instruction_count = len(seccomp.build_filter(broker.BROKERED_SYSCALLS).program) // 8
    assert 200 < instruction_count <= 4096
