"""Measuring and removing a scratch directory that a submission has filled."""

import os
import sys

import pytest

from coursekit.grading.execution.sandbox.scratch import (
    create_temporary_directory,
    measure_disk_usage,
)

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")


def test_a_tree_too_deep_to_list_exceeds_the_limit_and_is_removed(tmp_path, monkeypatch):
    (tmp_path / "outside").mkdir(0o500)
    with create_temporary_directory() as directory, monkeypatch.context() as patch:
        patch.chdir(directory)
        os.symlink(tmp_path / "outside", "link")
        assert not measure_disk_usage(directory).exceeds_limit(0)
        for _ in range(1100):
            os.mkdir("deep", 0o300)
            os.chdir("deep")
        assert measure_disk_usage(directory).exceeds_limit(2**40)
    assert not directory.exists()
    assert (tmp_path / "outside").stat().st_mode & 0o777 == 0o500
