"""Macro-F1, Brier score and CPU time of ``rule="auto"`` and the baselines of `compare`.

Prints Markdown tables, from 5-fold cross-validation. It takes about 20 CPU-minutes, and needs
CatBoost and the packages that `auto_tables` names.
"""

import time
import warnings

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from benchmarks.auto_tables import DESIGN, HELD_OUT, load_table, select_installed_tables
from coursekit._lazy.baselines import DEFAULT_BASELINES, create_baseline
from coursekit._lazy.encoding.adapter import MixedTableAdapter
from coursekit.patterns import PatternClassifier

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


def run_folds(model_name, table_name):
    """Each fold's predicted classes, probabilities and CPU seconds."""
    X, y = load_table(table_name)
    is_auto = model_name == "auto"
    model = PatternClassifier() if is_auto else MixedTableAdapter(create_baseline(model_name, 0))
    for train, test in FOLDS.split(X, y):
        start = time.process_time()
        predicted = model.fit(X.iloc[train], y[train]).predict(X.iloc[test])
        seconds = time.process_time() - start
        probabilities = np.zeros((len(test), y.max() + 1))
        probabilities[:, model.classes_] = model.predict_proba(X.iloc[test])
        yield predicted, probabilities, seconds


def measure_model(model_name, table_name):
    X, y = load_table(table_name)
    scores = []
    for (_, test), fold in zip(FOLDS.split(X, y), run_folds(model_name, table_name), strict=True):
        predicted, probabilities, seconds = fold
        brier = np.square(probabilities - np.eye(y.max() + 1)[y[test]]).sum(axis=1).mean()
        scores.append((f1_score(y[test], predicted, average="macro"), brier, seconds))
    f1_scores, brier_scores, seconds = np.transpose(scores)
    return f1_scores.mean(), f1_scores.std(ddof=1), brier_scores.mean(), seconds.mean()


def print_report(title, table_names, baselines):
    models = ["auto", *baselines]
    results = np.array([[measure_model(model, name) for model in models] for name in table_names])
    f1, spread, brier, seconds = (
        pd.DataFrame(values, table_names, models) for values in results.transpose(2, 0, 1)
    )
    print_row(title, "Rows × columns", *models)
    print_row(*["---"] * (len(models) + 2))
    for name in table_names:
        cells = map("{:.3f} ± {:.3f}".format, f1.loc[name], spread.loc[name])
        print_row(name, "{} × {}".format(*load_table(name)[0].shape), *cells)
    print_row("**Mean macro-F1**", "", *f1.mean().map("**{:.3f}**".format))
    print_row("Mean Brier score", "", *brier.mean().map("{:.3f}".format))
    print_row("Mean CPU seconds a fold", "", *seconds.mean().map("{:.2f}".format))
    print()
    for baseline in baselines:
        leads = f1["auto"] - f1[baseline]
        print(
            f"Lead over {baseline}: {leads.mean():+.3f} (standard error {leads.sem():.3f}; target "
            f"+0.02), ahead on {(leads > 0).sum()} and behind on {(leads < 0).sum()}; lower Brier "
            f"score on {(brier['auto'] < brier[baseline]).sum()} of {len(leads)}."
        )
    speedups = seconds["random forest"] / seconds["auto"]
    print(
        f"{speedups.min():.0f} to {speedups.max():.0f} times as fast as the forest "
        f"(median {speedups.median():.0f}; target 10).\n"
    )


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "The least populated class")
    PatternClassifier().fit([[0.0], [1.0]], [0, 1]).predict([[0.0]])  # loads the kernels
    with threadpool_limits(1):
        print_report("Held out", select_installed_tables(HELD_OUT), DEFAULT_BASELINES)
        print_report("Design", select_installed_tables(DESIGN), ["random forest", "extra trees"])
