"""``check``: the judge and the student's code in one process."""

import os
from functools import partial
from itertools import chain
from typing import Any

from coursekit._utils.check_calls import check_names
from coursekit.checks._judge import judge
from coursekit.checks._lookup import load_case_groups
from coursekit.checks._probe import answer
from coursekit.checks._probe.exceptions import find_student_traceback
from coursekit.checks._probe.history import explain_undefined_name
from coursekit.checks._probe.isolation import get_shell
from coursekit.checks._probe.source import locate_slip
from coursekit.checks._progress import latest_verdicts
from coursekit.checks._verdict import Verdict
from coursekit.errors import CoursekitError

_BOLD, _RESET = "\x1b[1m", "\x1b[0m"


class CheckFailed(AssertionError):
    """A check did not pass. `verdict` says why."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(verdict)
        self.verdict = verdict
        self._is_displayed = False

    def _render_traceback_(self) -> list[str]:
        """What IPython shows in place of a traceback through the engine."""
        # IPython may call this twice. Code that catches the error gets no card.
        self._is_displayed = self._is_displayed or _display_card(self.verdict)
        text = self.verdict.heading if self._is_displayed else str(self.verdict)
        for label in (self.verdict.heading, "\nHint:"):
            text = text.replace(label, f"{_BOLD}{label}{_RESET}", 1)
        return text.splitlines()


def check(name: str, solution: Any, **options: Any) -> None:
    """Test your solution of an exercise.

    Parameters
    ----------
    name : str
        The exercise, such as ``"hw1.hvdm"``.
    solution : object
        Your function or class itself, or the value that the question asks for. Of a value, only
        the form is tested here.
    **options
        Set by the author of an exercise that compares with the model solution: `rtol`, `atol`,
        `ignore_order`, `ignore_case` and `choices`. Grading uses those of the source notebook.

    Raises
    ------
    CheckFailed
        With the smallest input on which your solution fails, and a hint on the cause.
    """
    latest_verdicts.pop(name, None)
    try:
        groups = iter(load_case_groups(name, solution, options))
        first_group = next(groups)
        if first_group.call != "value" and not callable(solution):
            raise CoursekitError(
                f"Pass the function to check, not its result: check({name!r}, f), not f(...)."
            )
        verdict = judge(chain([first_group], groups), partial(answer, solution))
    except KeyboardInterrupt as interrupt:
        raise _shorten_interrupt(name, solution, interrupt) from None
    latest_verdicts[name] = verdict
    if not verdict.passed:
        raise CheckFailed(verdict)
    print(verdict)


def _display_card(verdict: Verdict) -> bool:
    """Show the card in a notebook, and return whether it was shown."""
    shell = get_shell()
    # nbgrader's Validate button shows only the text of the error.
    if not hasattr(shell, "kernel") or "NBGRADER_EXECUTION" in os.environ or not verdict.details:
        return False
    shell.display_pub.publish({"text/html": verdict.render_html(), "text/plain": str(verdict)})
    return True


def _shorten_interrupt(name: str, solution: Any, interrupt: KeyboardInterrupt) -> KeyboardInterrupt:
    """An interrupt that shows the student's line in place of a traceback through the engine."""
    lines = [f"Interrupted: {name}"]
    if entry := find_student_traceback(interrupt, solution):
        slip = locate_slip("interrupt", entry.tb_frame.f_code, entry.tb_lineno)
        lines.append(f"Your code was at line {entry.tb_lineno}, in {slip.function_name}:")
        lines += [f"    {slip.source_line}", "Hint: Does a loop there never end?"]
    shortened = KeyboardInterrupt("\n".join(lines))
    vars(shortened)["_render_traceback_"] = lines.copy
    return shortened


def _explain_missing_solution(result: Any) -> None:
    """After a cell: Python raises for an undefined solution before ``check`` is even called."""
    error = getattr(result, "error_in_exec", None)
    if isinstance(error, NameError) and error.name and check_names(result.info.raw_cell):
        print(f"Hint: {explain_undefined_name(error.name, list(get_shell().user_ns))}")


if _shell := get_shell():
    _shell.events.register("post_run_cell", _explain_missing_solution)
