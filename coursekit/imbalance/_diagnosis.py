"""The typology, the overlap and the remedies of one table, and their HTML page."""

import base64
import io
from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from coursekit.imbalance._advice import ACTIONS, select_remedy, write_recommendation
from coursekit.imbalance._comparison import RemedyComparison, compare_remedies
from coursekit.imbalance._plots import plot_gains, plot_recall
from coursekit.typology import Overlap, Typology, measure_overlap, plot_map, plot_shares


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """The result of `diagnose`. It prints as its `recommendation`."""

    overlap: Overlap
    comparison: RemedyComparison

    @property
    def typology(self) -> Typology:
        """The type of each minority row."""
        return self.comparison.typology

    @property
    def remedy(self) -> str:
        """The name of the recommended remedy, which is "none" if no gain is clear."""
        return select_remedy(self.comparison)

    @property
    def recommendation(self) -> str:
        """What to do and why, in plain words."""
        return "\n\n".join(write_recommendation(self.comparison))

    def __repr__(self) -> str:
        return self.recommendation

    def write_report(
        self, path: str | PathLike[str], title: str = "Diagnosis", notes: tuple[str, ...] = ()
    ) -> None:
        """Write one self-contained HTML page. `notes` say how the table was read."""
        from jinja2 import Environment, PackageLoader, StrictUndefined

        comparison, typology = self.comparison, self.typology
        height = 1.4 + 0.4 * len(comparison.predictions)
        figures = {
            "shares": _render_figure(plot_shares, typology, 3.4),
            "map": _render_figure(plot_map, typology, 3.8),
            "gains": _render_figure(plot_gains, comparison, height),
            "recall": _render_figure(plot_recall, comparison, height),
        }
        environment = Environment(
            loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
        )
        page = environment.get_template("report.html").render(
            diagnosis=self, title=title, notes=notes, figures=figures, actions=ACTIONS
        )
        Path(path).write_text(page, encoding="utf-8")


def diagnose(X: Any, y: Any, minority: Any = None, **options: Any) -> Diagnosis:
    """Measure how hard the minority class is, compare the remedies, and recommend one.

    Parameters
    ----------
    X, y, minority, **options
        As in `compare_remedies`.

    Returns
    -------
    Diagnosis

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from coursekit import datasets
    >>> table = datasets.load("german-credit")
    >>> options = {"classifier": LogisticRegression(), "remedies": ["weights"], "miss_cost": 5}
    >>> diagnose(table.X, table.y, **options).remedy
    'weights'
    """
    comparison = compare_remedies(X, y, minority, **options)
    return Diagnosis(measure_overlap(X, y, comparison.typology.minority), comparison)


def _render_figure(plot: Callable[..., Any], result: Any, height: float) -> str:
    """The plot as a data URL."""
    from matplotlib.figure import Figure

    figure, buffer = Figure((5.4, height), layout="constrained"), io.BytesIO()
    plot(result, ax=figure.subplots())
    figure.savefig(buffer, format="png", dpi=150)
    return f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"
