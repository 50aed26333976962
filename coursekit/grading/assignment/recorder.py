"""Run a model solution, and record the exercise of each ``check``. It is a process of its own.

The request arrives as JSON on stdin, and the `Recording` is written to the path in ``argv[1]``.
"""

import sys
from pathlib import Path
from typing import Any

import cloudpickle
import msgspec
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from coursekit import checks
from coursekit.checks.authoring import create_exercise
from coursekit.errors import CoursekitError
from coursekit.grading.assignment.answer_key import Recording


class _HeadlessShell(InteractiveShell):
    def enable_matplotlib(self, gui: Any = None) -> Any:
        return gui, "agg"


def record_exercises(sources: list[str], names: list[str]) -> Recording:
    recording, directory = Recording(), Path.cwd()

    def record_check(name: str, solution: Any, **options: Any) -> None:
        if name not in names:
            return
        try:
            exercise = create_exercise(name, solution, **options)
            for module in list(sys.modules.values()):  # the judge cannot import the local ones
                if str(getattr(module, "__file__", "")).startswith(str(directory)):
                    cloudpickle.register_pickle_by_value(module)
            recording.exercises.setdefault(name, []).append(cloudpickle.dumps(exercise))
        except CoursekitError as error:
            recording.errors[name] = str(error)
        except Exception as error:
            recording.errors[name] = f"Cannot store the model solution of {name}: {error!r}."

    vars(checks)["check"] = record_check
    shell = _HeadlessShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    sys.path.insert(0, str(directory))
    for source in sources:
        result = shell.run_cell(source, store_history=True)
        if error := result.error_before_exec or result.error_in_exec:
            recording.first_error = recording.first_error or repr(error)[:300]
    return recording


if __name__ == "__main__":
    output_path = Path(sys.argv[1])
    request = msgspec.json.decode(sys.stdin.buffer.read())
    output_path.write_bytes(msgspec.json.encode(record_exercises(*request)))
