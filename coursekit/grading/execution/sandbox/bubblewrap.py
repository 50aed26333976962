"""bubblewrap hides the machine from the fork server. Namespaces separate its forks."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import psutil

from coursekit.grading.execution.sandbox import paths, processes, scratch, syscalls
from coursekit.grading.execution.sandbox.backend import BackendError, KernelResources, SandboxPolicy
from coursekit.grading.execution.sandbox.syscalls import mount_filesystem

_SCRATCH_DIRECTORY = "/submission"
_NOBODY = 65534
_SAFE_FLAGS = syscalls.MS_NOSUID | syscalls.MS_NODEV


class BubblewrapBackend:
    name = "bubblewrap"
    is_isolated = True
    needs_disk_monitor = False

    def check_availability(self) -> None:
        command = [self._find_executable(), *_list_namespace_options(), "--ro-bind", "/", "/"]
        process = subprocess.run([*command, "true"], capture_output=True, errors="replace")
        if process.returncode:
            raise self.create_startup_error(process.stderr.strip().partition("\n")[0].rstrip("."))

    def describe_mechanism(self) -> str:
        return "Linux namespaces"

    def _find_executable(self) -> str:
        if sys.platform != "linux":
            raise self.create_startup_error("this is not Linux")
        if path := shutil.which("bwrap") or shutil.which("bwrap", path=f"{sys.prefix}/bin"):
            return path
        raise self.create_startup_error("bwrap was not found")

    def create_startup_error(self, cause: str) -> BackendError:
        remedy = "on Linux or in WSL2, install bubblewrap and allow nested user namespaces"
        return BackendError(self.name, cause, remedy)

    def build_command(self, command: Sequence[str], policy: SandboxPolicy) -> list[str]:
        """`command` in an empty, read-only root that holds only the system and Python."""
        options = _list_namespace_options()
        options += ["--new-session", "--proc", "/proc", "--dev", "/dev", "--dir", "/tmp"]
        options += ["--perms", "0777", "--tmpfs", _SCRATCH_DIRECTORY]
        options += ["--perms", "0755", "--dir", "/etc"]
        for name in scratch.SYSTEM_FILES:
            options += ["--symlink", f"{_SCRATCH_DIRECTORY}/{name}", f"/etc/{name}"]
        mounts = _plan_mounts(paths.list_readable_paths(policy), paths.list_hidden_paths(policy))
        for target, option in mounts.items():
            # By default, bwrap creates parent directories that only root can enter.
            options += ["--perms", "0755", "--dir", str(target.parent), *option, str(target)]
        masks = [target for target, option in mounts.items() if option == ["--tmpfs"]]
        for target in (*masks, Path("/dev"), Path("/")):
            options += ["--remount-ro", str(target)]
        return [self._find_executable(), *options, "--chdir", "/", *command]

    def build_environment(self, policy: SandboxPolicy) -> dict[str, str]:
        return paths.build_clean_environment(policy)

    def create_scratch_directory(self) -> AbstractContextManager[Path]:
        return nullcontext(Path(_SCRATCH_DIRECTORY))  # each fork mounts its own

    def terminate_processes(self, root_process: psutil.Process) -> None:
        root_process.kill()  # Linux ends a PID namespace with its process 1

    def prepare_server(self) -> None:
        """Drop root's privileges, since the limit on processes does not apply to root."""
        if os.getuid() == 0:
            _mount_proc()  # a fork may mount /proc only if it sees one without overmounts
            os.setgroups([])
            os.setgid(_NOBODY)
            os.setuid(_NOBODY)
            syscalls.set_process_option(syscalls.PR_SET_DUMPABLE, 1)  # forks write their uid_map

    def fork_kernel(self, resources: KernelResources) -> int:
        self._enter_namespaces(resources.scratch_directory, resources.disk_bytes)
        syscalls.set_process_option(syscalls.PR_SET_DUMPABLE, 0)  # the kernel cannot trace this one
        if (kernel_pid := processes.fork_supervised_child()) == 0:
            syscalls.set_process_option(syscalls.PR_SET_DUMPABLE, 1)
            syscalls.set_resource_limit("RLIMIT_NPROC", resources.process_count)
        return kernel_pid

    def clean_up(self, resources: KernelResources) -> None:
        """The namespaces end with this process."""

    def _enter_namespaces(self, scratch_directory: Path, disk_bytes: int) -> None:
        """Continue as process 1 of new namespaces, with one private tmpfs and no capabilities."""
        user, group = os.getuid(), os.getgid()
        syscalls.unshare_namespaces()
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
        if os.fork():
            os._exit(0)
        _mount_proc()
        Path("/proc/sys/user/max_user_namespaces").write_text("0")  # they would grant capabilities
        flags = syscalls.MS_NOSUID | syscalls.MS_NOEXEC
        mount_filesystem("devpts", "/dev/pts", "devpts", flags, "newinstance,ptmxmode=0666")
        options = f"size={disk_bytes},nr_inodes={scratch.MAX_FILE_COUNT}"
        mount_filesystem("tmpfs", scratch_directory, "tmpfs", _SAFE_FLAGS, options)
        for target in (Path("/tmp"), Path("/dev/shm")):
            _replace_directory(target, scratch_directory / target.name)
        scratch.write_system_files(scratch_directory)
        syscalls.enable_loopback()  # of this namespace alone
        syscalls.drop_capabilities()


def _list_namespace_options() -> list[str]:
    options = ["--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts"]
    if os.getuid() != 0:
        return [*options, "--unshare-user"]
    options += ["--cap-drop", "ALL"]
    # `prepare_server` needs these to become nobody, and so loses them.
    for capability in ("CAP_SETUID", "CAP_SETGID", "CAP_SYS_ADMIN"):
        options += ["--cap-add", capability]
    return options


def _mount_proc() -> None:
    mount_filesystem("proc", "/proc", "proc", _SAFE_FLAGS | syscalls.MS_NOEXEC)


def _replace_directory(target: Path, replacement: Path) -> None:
    flags = syscalls.MS_BIND | syscalls.MS_REC
    replacement.mkdir()
    for directory in target.iterdir():  # Python itself may be installed there
        (replacement / directory.name).mkdir()
        mount_filesystem(directory, replacement / directory.name, "", flags)
    mount_filesystem(replacement, target, "", flags)


def _plan_mounts(readable_paths: list[Path], hidden_paths: set[Path]) -> dict[Path, list[str]]:
    """bwrap's option for each mount point. Deeper ones come later, and so take precedence."""
    sources = {Path(os.path.normpath(p)): p.resolve() for p in readable_paths if p.exists()}
    sources |= {path: path for path in sources.values()}
    masks = {
        target / hidden_path.relative_to(source)
        for target, source in sources.items()
        for hidden_path in hidden_paths
        if hidden_path.is_relative_to(source) and hidden_path.exists()
    }
    mounts: dict[Path, list[str]] = {}
    for path in sorted({*sources, *masks}, key=lambda path: len(path.parts)):
        parent_option = next((mounts[parent] for parent in path.parents if parent in mounts), None)
        is_visible = parent_option not in (None, ["--tmpfs"])
        if path in masks and is_visible:
            mounts[path] = ["--tmpfs"] if path.is_dir() else ["--ro-bind", os.devnull]
        elif path not in masks and not is_visible:
            mounts[path] = ["--ro-bind", str(sources[path])]
    return mounts
