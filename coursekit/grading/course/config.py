"""nbgrader's configuration, read from the same files and in the same order as nbgrader reads it."""

import contextlib
import logging
import sys
from pathlib import Path
from typing import Any

from coursekit.errors import CoursekitError

CONFIG_FILENAME = "nbgrader_config.py"
# Sections from which nbgrader's application moves options to their current names.
_RENAMED_SECTIONS = ["NbGrader", "NbGraderConfig", "BasicConfig", "BaseNbGraderApp", "BaseApp"]
_RENAMED_SECTIONS += ["TransferApp", "BaseNbConvertApp"]

logger = logging.getLogger(__name__)


def load_nbgrader_config(*directories: Path) -> Any:
    """The traitlets ``Config`` of Jupyter's config path, overridden by each of `directories`.

    nbgrader's application takes over a second to import, so this calls the loader of its base
    class. Config files run in the first of `directories`, as if nbgrader were started there.
    """
    from jupyter_core.application import JupyterApp
    from traitlets.config import Application

    application = JupyterApp(
        config_file_name=CONFIG_FILENAME, raise_config_file_errors=True, log=logger
    )
    with contextlib.ExitStack() as stack:
        if directories[0] != Path.cwd():
            stack.enter_context(contextlib.chdir(directories[0]))
        sys.path.insert(0, str(directories[0]))  # config files may import the course's plugins
        stack.callback(sys.path.remove, str(directories[0]))
        try:
            application.load_config_file()
            for directory in directories:
                Application.load_config_file(application, CONFIG_FILENAME, str(directory))
        except Exception as error:
            raise CoursekitError(
                f"Cannot load {CONFIG_FILENAME} from {directories[-1]} or Jupyter's config path: "
                f"it raised {error!r}."
            ) from error
    return _rename_outdated_options(application.config)


def _rename_outdated_options(config: Any) -> Any:
    if "course_id" in config.Exchange or any(config.get(name) for name in _RENAMED_SECTIONS):
        from nbgrader.apps.baseapp import NbGrader

        return NbGrader(config=config, log=logging.Logger(__name__, logging.ERROR)).config
    return config


def get_option(config: Any, sections: str, name: str, default: Any) -> Any:
    """The option `name` of a class, whose `sections` are listed from base class to subclass."""
    value = default
    for section in sections.split():
        option = config[section].get(name, value)
        # `c.Section.name.append(...)` stores an edit, not a value.
        value = option.get_value(value) if hasattr(option, "get_value") else option
    return value
