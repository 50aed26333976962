"""The messages between the client and a kernel. Each is a length and then JSON, never a pickle."""

import struct
from json import dumps, loads  # bound here, so that a cell which patches `json` changes nothing
from typing import Any

import msgspec

from coursekit.grading.common.files import parse_json
from coursekit.grading.common.limits import Limits

HEADER = struct.Struct("!Q")
MAX_REPLY_BYTES = 16 * 2**20  # of one answer to a check
# The cache directory that each environment variable names, below the kernel cache.
CACHE_VARIABLES = {"MPLCONFIGDIR": "matplotlib", "NUMBA_CACHE_DIR": "numba"}


class _Message(msgspec.Struct, tag_field="kind", tag=True):
    pass


class LaunchConfig(_Message):
    """The first line of a new process's standard input.

    With `listener_fd` the process is a fork server. Otherwise it is one kernel, which connects to
    `port` and sends `token`. With `private_home` it gets its own home directory, and copies of the
    caches in `cache_directory`.
    """

    backend: str
    limits: Limits
    scratch_directory: str
    private_home: bool
    cache_directory: str | None
    imports: list[str]
    preload_manifest_path: str | None
    listener_fd: int | None = None
    port: int = 0
    token: str = ""


class StartKernel(_Message):
    """Unpack the tar `archive` into `directory`, and work in its `subdirectory`."""

    scratch_directory: str
    directory: str
    subdirectory: str
    archive: bytes
    student_modules: list[str]
    seed: int


class RunCell(_Message):
    source: str
    is_student_code: bool
    is_test: bool
    redirects_checks: bool
    max_text_characters: int
    max_total_characters: int


class InterruptCell(_Message):
    pass


class EvaluateCase(_Message):
    request: dict[str, Any]


class CheckVerdict(_Message):
    passed: bool


class ExportWorkspace(_Message):
    pass


class KernelReady(_Message):
    resident_bytes: int
    mapped_bytes: int


class StartupFailed(_Message):
    cause: str


class ImportProgress(_Message):
    """The main thread started or finished its first import of an installed library."""

    is_importing: bool


class CheckRequested(_Message):
    """`is_direct` is false if the call did not come from the test cell's own source."""

    name: str
    is_direct: bool


class CaseReply(_Message):
    reply: dict[str, Any]


class CellError(msgspec.Struct):
    type_name: str
    message: str
    errno: int | None = None
    missing_module: str | None = None
    undefined_name: str | None = None

    def __post_init__(self) -> None:
        self.type_name, self.message = self.type_name[:100], self.message[:1000]
        self.missing_module = self.missing_module and self.missing_module[:100]
        self.undefined_name = self.undefined_name and self.undefined_name[:100]


class StderrReport(msgspec.Struct):
    """What a test cell wrote to stderr, without warnings and what the student's code wrote.

    `direct_text` is from the test's own code. `indirect_text` is from a library, thread or process
    that it used, where it may or may not mean a failure.
    """

    direct_text: str = ""
    indirect_text: str = ""
    has_traceback: bool = False


class CellFinished(_Message):
    """`error` was raised or displayed. `result_text` is the text of the cell's first value."""

    outputs: list[Any]
    error: CellError | None
    result_text: str | None
    stderr: StderrReport


class WorkspaceExported(_Message):
    archive: bytes


ClientMessage = (
    StartKernel | RunCell | InterruptCell | EvaluateCase | CheckVerdict | ExportWorkspace
)
KernelMessage = (
    KernelReady
    | StartupFailed
    | ImportProgress
    | CheckRequested
    | CaseReply
    | CellFinished
    | WorkspaceExported
)


def encode_message(message: _Message) -> bytes:
    # Not msgspec.json, which writes NaN and infinity as null.
    body = dumps(msgspec.to_builtins(message)).encode()
    return HEADER.pack(len(body)) + body


def decode_client_message(payload: bytes) -> ClientMessage:
    return msgspec.convert(loads(payload), ClientMessage)


def decode_kernel_message(payload: bytes | bytearray) -> KernelMessage:
    """Decode untrusted input. Raises ``ValueError`` if it is not a valid message."""
    try:
        return msgspec.convert(parse_json(payload), KernelMessage)
    except (msgspec.ValidationError, RecursionError) as error:
        raise ValueError(f"invalid kernel message: {error}") from None
