"""The estimated and the held-out precision of the rules that `explain` shows for a rare class."""

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from benchmarks.auto_tables import load_table, select_installed_tables
from coursekit.patterns import PatternClassifier

TABLES = ["hepatitis", "german-credit", "haberman", "typology/thoracic"]
TABLES += ["keel/bands", "common/cm1", "common/kc1", "keel/phoneme"]  # held out
QUERIES_PER_FOLD = 10


def find_covered_rows(rule, rows, attribute_count):
    attributes = rows.to_sparse_matrix(attribute_count).toarray()
    is_covered = attributes[:, rule.attributes].all(axis=1) & ~attributes[:, rule.absent].any(
        axis=1
    )
    for column, (low, high) in rule.intervals.items():
        is_covered &= (low <= rows.numbers[:, column]) & (rows.numbers[:, column] <= high)
    return is_covered & np.isnan(rows.numbers[:, rule.missing]).all(axis=1)


def measure_rules(name):
    """One record for each rule shown for a held-out row that is predicted as the rare class."""
    X, y = load_table(name)
    rare_class = np.bincount(y).argmin()
    for train, test in StratifiedKFold(3, shuffle=True, random_state=1).split(X, y):
        model = PatternClassifier().fit(X.iloc[train], y[train])
        rows = model._encode_queries(X.iloc[test])
        for query in np.flatnonzero(model.predict(X.iloc[test]) == rare_class)[:QUERIES_PER_FOLD]:
            for rule in model._voter.explain_query(
                rows[query : query + 1], 3, model.class_weights_
            ):
                is_covered = find_covered_rows(rule, rows, model._schema.n_attributes)
                is_covered[query] = False
                if rule.label == rare_class and is_covered.any():
                    precision = np.mean(y[test][is_covered] == rare_class)
                    variance = rule.precision * (1 - rule.precision) / is_covered.sum()
                    yield {
                        "training rows": rule.support + rule.counterexamples,
                        "estimate": rule.precision,
                        "held out": precision,
                        "absolute error": abs(rule.precision - precision),
                        "sampling error": np.sqrt(2 / np.pi * variance),
                    }


if __name__ == "__main__":
    means = {
        name: pd.DataFrame(measure_rules(name)).mean() for name in select_installed_tables(TABLES)
    }
    print(pd.DataFrame(means).T.round(2).to_string())
