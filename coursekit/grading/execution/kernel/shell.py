"""ipykernel's own shell, changed only where grading has no user, window or network."""

import ast
import re
import sys
import traceback
from collections.abc import Callable
from typing import Any

from ipykernel import zmqshell

_SKIPPED_INSTALL = "Nothing is installed during grading."
# An installer at the start of a shell command. Quoted text is matched only to be skipped.
_INSTALL_COMMAND = re.compile(
    r"""'[^']*'|"[^"]*"
    | (?P<separator>^|[;&|\n]) \s* (sudo\s+)? (\S+\s+-m\s+)? (\S*/)?
      (pip[\d.]*|conda|mamba|micromamba|uv|apt|apt-get) (\s+(pip|-\S+))* \s+(un)?install\b
      ('[^']*'|"[^"]*"|[<>]&|[^;&|\n])*""",
    re.VERBOSE,
)


class CheckStopped(AssertionError):
    """Ends a cell whose check failed. The client adds the verdict to the outputs."""


class ZMQInteractiveShell(zmqshell.ZMQInteractiveShell):
    """Notebooks detect Jupyter by this class name. `on_error` gets each displayed exception."""

    on_error: Callable[[BaseException, str], None]

    def init_magics(self) -> None:
        super().init_magics()
        for name in ("conda", "mamba", "micromamba"):  # these raise outside a conda environment
            self.register_magic_function(lambda _: print(_SKIPPED_INSTALL), "line", name)
        self.register_magic_function(lambda _: None, "line", "debug")

    def transform_ast(self, node: ast.Module) -> ast.Module:
        # Only at the top level: an import inside `try` tests for Colab, and must fail.
        node.body = [statement for statement in node.body if not self._needs_colab(statement)]
        return super().transform_ast(node)

    def _needs_colab(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.ImportFrom(module=str(name)) | ast.Import([ast.alias(name)]):
                return f"{name}.".startswith("google.colab.")
            case ast.Expr(ast.Call(ast.Attribute(owner, "mount"))):
                name = ast.unparse(owner)
                return name in ("drive", "google.colab.drive") and name not in self.user_ns
        return False

    def showtraceback(self, exc_tuple: Any = None, *args: Any, **options: Any) -> None:
        """Show Python's own traceback: IPython's coloured one can take longer than the notebook."""
        error_type, error, frames = exc_tuple or sys.exc_info()
        if error is None or isinstance(error, CheckStopped):
            return
        while frames and str(frames.tb_frame.f_globals.get("__name__")).startswith("IPython."):
            frames = frames.tb_next
        lines = traceback.format_exception(error_type, error, frames, limit=-12)
        self.on_error(error, "".join(lines))

    def _format_exception_for_storage(self, exception: Any, *args: Any, **options: Any) -> Any:
        """IPython 9 formats its traceback for the history too, which takes 0.1 s and is unused."""
        return {"ename": type(exception).__name__, "evalue": "", "traceback": []}

    def showsyntaxerror(self, *args: Any, **options: Any) -> None:
        self.showtraceback((*sys.exc_info()[:2], None))

    def system(self, cmd: str) -> None:
        def replace_installer(match: re.Match[str]) -> str:
            separator = match["separator"]
            return match[0] if separator is None else f"{separator} echo {_SKIPPED_INSTALL} "

        # The command's variables are those of the caller's frame, one above this.
        command = self.var_expand(cmd, depth=1)
        self.user_ns["_exit_code"] = zmqshell.system(
            _INSTALL_COMMAND.sub(replace_installer, command)
        )

    def enable_matplotlib(self, gui: Any = None) -> Any:
        return super().enable_matplotlib("inline")

    def enable_gui(self, gui: Any = None) -> None:
        """There is no window whose event loop could run."""

    def ask_exit(self) -> None:
        raise SystemExit
