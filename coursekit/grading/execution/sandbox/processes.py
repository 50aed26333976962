"""Start a supervised child, and find and end a process with its descendants."""

import os
from contextlib import suppress

import psutil

from coursekit.grading.execution.sandbox import syscalls


def fork_supervised_child() -> int:
    """As ``os.fork``, in a new session. The child's orphans stay descendants of the parent."""
    os.setsid()
    adopt_orphans()
    return os.fork()


def adopt_orphans() -> None:
    with suppress(OSError):  # every Linux has this option, but older versions of gVisor do not
        syscalls.set_process_option(syscalls.PR_SET_CHILD_SUBREAPER, 1)


def list_process_tree(root_process: psutil.Process) -> list[psutil.Process]:
    try:
        return [root_process, *root_process.children(recursive=True)]
    except psutil.Error:
        return []


def kill_process_tree(root_process: psutil.Process) -> None:
    """The root is killed last, so that it adopts the children that appear in the meantime."""
    with suppress(psutil.Error):
        root_process.suspend()
    killed = {root_process}
    while processes := set(list_process_tree(root_process)) - killed:
        _kill_processes(processes)
        killed |= processes
    _kill_processes({root_process})


def kill_descendants() -> None:
    """Kill and reap every descendant of this process, which must be a subreaper."""
    with suppress(ChildProcessError):
        while True:
            _kill_processes(set(psutil.Process().children(recursive=True)))
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


def kill_user_processes(user_id: int) -> None:
    killed: set[psutil.Process] = set()
    while True:
        candidates = psutil.process_iter(["uids"])
        owned = {p for p in candidates if p.info["uids"] and p.info["uids"].real == user_id}
        if owned <= killed:
            return
        _kill_processes(owned)
        killed |= owned


def _kill_processes(processes: set[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
