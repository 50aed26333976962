"""Sliders for the walkthroughs, whose figure stays in a saved notebook."""

from collections.abc import Callable
from typing import Any


def explore(show: Callable[..., object], **controls: Any) -> None:
    """Call `show` with the values of the widgets in `controls`, and again after each change.

    Unlike that of ``ipywidgets.interact``, the output is an ordinary one. So it is saved with the
    notebook, and shows without a kernel.

    Parameters
    ----------
    show : callable
        It prints, and shows figures with ``plt.show()``: the same number in each call.
    **controls : widgets
        One for each parameter of `show`.
    """
    from IPython.display import DisplayHandle, display
    from IPython.utils.capture import capture_output

    handles: list[DisplayHandle] = []

    def update_outputs(_: object = None) -> None:
        with capture_output(stderr=False) as captured:
            show(**{name: control.value for name, control in controls.items()})
        bundles = [{"text/plain": captured.stdout.rstrip()}] if captured.stdout else []
        for index, bundle in enumerate(bundles + [output.data for output in captured.outputs]):
            if index < len(handles):
                handles[index].update(bundle, raw=True)
            else:
                handles.append(display(bundle, raw=True, display_id=True))

    for name, control in controls.items():
        control.description, control.continuous_update = control.description or name, False
        control.observe(update_outputs, "value")
        display(control)
    update_outputs()
