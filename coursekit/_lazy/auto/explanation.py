"""The hypotheses of the `auto` rule, simplified and generalised for display."""

import operator
from collections import Counter
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from coursekit._lazy.auto.conditions import (
    ABOVE,
    ANY,
    AT_MOST,
    HAS,
    KNOWN,
    LACKS,
    MEET,
    MISSING,
    Condition,
)
from coursekit._lazy.auto.kernels import fill_condition_extent
from coursekit._lazy.auto.layout import Layout
from coursekit._lazy.auto.precision import PrecisionEstimator
from coursekit._lazy.rows import Hypothesis, Rows

GENERALISED_PER_CLASS = 20
MAX_READABLE_CONDITIONS = 3


class _Rule(NamedTuple):
    """Some conditions for the class `label`. `extent` is the bitset of the rows that they cover."""

    label: int
    conditions: list[Condition]
    extent: np.ndarray
    rows: np.ndarray
    precision: float
    quality: float


@dataclass
class HypothesisBuilder:
    """Turns the kernel's conditions for one query into `Hypothesis` objects.

    `vote_weights` is the weight of one vote for each class.
    """

    layout: Layout
    slots: np.ndarray
    query: Rows
    attribute_columns: np.ndarray
    objects: list[np.ndarray]
    meet_columns: list[int]
    estimator: PrecisionEstimator
    vote_weights: np.ndarray

    def build_hypotheses(self, condition_steps: np.ndarray, top: int | None) -> list[Hypothesis]:
        """All hypotheses, best first, or the best `top` generalisations for each class."""
        by_class: dict[int, list[tuple[_Rule, float]]] = {}
        for extent, conditions, count in self._merge_equal_extents(condition_steps):
            rows = self._list_rows(extent)
            weights = self._compute_weights(rows) * count
            rule = self._rate_rule(int(weights.argmax()), conditions, extent, rows)
            by_class.setdefault(rule.label, []).append((rule, weights.max()))

        hypotheses = []
        for _, pairs in sorted(by_class.items()):
            pairs.sort(key=lambda pair: -pair[0].quality)
            if top is not None:
                extents = np.array([rule.extent for rule, _ in pairs])
                weights = np.array([weight for _, weight in pairs])
                candidates = pairs[: max(top, GENERALISED_PER_CLASS)]
                rules = [self._generalise_rule(rule) for rule, _ in candidates]
                # A rule has the weight of all hypotheses whose extents it contains.
                pairs = [
                    (rule, weights[~(extents & ~rule.extent).any(axis=1)].sum())
                    for rule in _select_diverse_rules(rules, top)
                ]
            hypotheses += [self._build_hypothesis(*pair) for pair in pairs]
        return hypotheses

    def _merge_equal_extents(
        self, condition_steps: np.ndarray
    ) -> list[tuple[np.ndarray, list[Condition], int]]:
        """Each distinct extent, its shortest conditions, and how many hypotheses have it."""
        shortest: dict[bytes, list[Condition]] = {}
        occurrences: Counter[bytes] = Counter()
        for steps in condition_steps.tolist():
            conditions = [
                (int(kind), int(feature), threshold)
                for kind, feature, threshold in steps
                if kind != ANY
            ]
            extent, required = self._prune_conditions(conditions)
            shortest[extent] = min(shortest.get(extent, required), required, key=len)
            occurrences[extent] += 1
        return [
            (np.frombuffer(extent, np.uint64), shortest[extent], count)
            for extent, count in occurrences.items()
        ]

    def _compute_condition_extents(self, conditions: list[Condition]) -> np.ndarray:
        """The bitset of each condition, and then that of all rows."""
        extents = np.empty((len(conditions) + 1, len(self.layout.words)), np.uint64)
        for i, condition in enumerate([*conditions, (ANY, 0, 0.0)]):
            fill_condition_extent(self.layout, condition, extents[i])
        return extents

    def _prune_conditions(self, conditions: list[Condition]) -> tuple[bytes, list[Condition]]:
        """The extent, and the conditions without those that the others imply."""
        condition_extents = self._compute_condition_extents(conditions)
        extent = np.bitwise_and.reduce(condition_extents).tobytes()
        required = np.ones(len(condition_extents), bool)
        for i in range(len(conditions)):
            required[i] = False
            required[i] = np.bitwise_and.reduce(condition_extents[required]).tobytes() != extent
        return extent, [conditions[i] for i in np.flatnonzero(required[:-1])]

    def _list_rows(self, extent: np.ndarray) -> np.ndarray:
        is_covered = np.unpackbits(extent.view(np.uint8), bitorder="little").view(bool)
        return np.flatnonzero(is_covered[self.slots])

    def _compute_weights(self, rows: np.ndarray) -> np.ndarray:
        """What one hypothesis that covers `rows` adds to each class."""
        sizes = np.bincount(self.estimator.labels[rows], minlength=len(self.vote_weights))
        return sizes / len(rows) * self.vote_weights

    def _rate_rule(
        self, label: int, conditions: list[Condition], extent: np.ndarray, rows: np.ndarray
    ) -> _Rule:
        """Quality is the gain in precision over the class's share, in standard errors."""
        precision = self.estimator.estimate_precision(rows, label, len(conditions))
        quality = (precision - self.estimator.class_shares[label]) * len(rows) ** 0.5
        if quality > 0:
            quality /= max(len(conditions) / MAX_READABLE_CONDITIONS, 1)
        return _Rule(label, conditions, extent, rows, precision, quality)

    def _generalise_rule(self, rule: _Rule) -> _Rule:
        """Drop one condition at a time, while that raises the quality and keeps the class."""
        while len(rule.conditions) > 1:
            candidates = [rule]
            condition_extents = self._compute_condition_extents(rule.conditions)
            for i in range(len(rule.conditions)):
                extent = np.bitwise_and.reduce(np.delete(condition_extents, i, axis=0))
                rows = self._list_rows(extent)
                if self._compute_weights(rows).argmax() == rule.label:
                    conditions = rule.conditions[:i] + rule.conditions[i + 1 :]
                    candidates.append(self._rate_rule(rule.label, conditions, extent, rows))
            best = max(candidates, key=lambda candidate: candidate.quality)
            if best is rule:
                break
            rule = best
        return rule

    def _build_hypothesis(self, rule: _Rule, weight: float) -> Hypothesis:
        """Each random threshold is tightened to a value of the query or of a covered row."""
        rows, conditions = rule.rows, rule.conditions
        examples = rows[self.estimator.labels[rows] == rule.label].tolist()
        intervals: dict[int, tuple[float, float]] = {}
        objects = {}
        for kind, feature, _ in conditions:
            if kind in (AT_MOST, ABOVE):
                query_value = self.query.numbers[0, feature]
                values = self.layout.numbers[feature, self.slots[rows]]
                low, high = intervals.get(feature, (-np.inf, np.inf))
                intervals[feature] = (
                    float(values.min(initial=query_value)) if kind == ABOVE else low,
                    float(values.max(initial=query_value)) if kind == AT_MOST else high,
                )
            elif kind == KNOWN:
                intervals.setdefault(feature, (-np.inf, np.inf))
            elif kind == MEET:
                column = self.meet_columns[feature]
                patterns = (self.objects[row][column] for row in rows)
                objects[column] = reduce(operator.and_, patterns, self.query.objects[0, column])
        attributes = [feature for kind, feature, _ in conditions if kind == HAS]
        absent = [feature for kind, feature, _ in conditions if kind == LACKS]
        # "is blue" is more informative than "is not red, and not green".
        columns = self.attribute_columns
        for value in self.query.codes[0, self.query.codes[0] >= 0]:
            same_column = [other for other in absent if columns[other] == columns[value]]
            if same_column and self._all_rows_have_attribute(rows, value):
                attributes.append(int(value))
                absent = [attribute for attribute in absent if attribute not in same_column]
        return Hypothesis(
            label=rule.label,
            support=len(examples),
            counterexamples=len(rows) - len(examples),
            weight=float(weight),
            examples=examples,
            intervals=intervals,
            attributes=attributes,
            absent=absent,
            objects=objects,
            missing=[feature for kind, feature, _ in conditions if kind == MISSING],
            precision=rule.precision,
        )

    def _all_rows_have_attribute(self, rows: np.ndarray, attribute: int) -> bool:
        spans = self.layout.spans[self.slots[rows]]
        return all(attribute in self.layout.ids[start:end] for start, end in spans)


def _select_diverse_rules(rules: list[_Rule], top: int) -> list[_Rule]:
    """Best first. Near-duplicates rank below rules that cover new rows."""
    rules = list({rule.extent.tobytes(): rule for rule in rules}.values())
    selected: list[_Rule] = []
    covered = np.zeros_like(rules[0].extent)
    while rules and len(selected) < top:
        overlaps = [
            np.bitwise_count(rule.extent & covered).sum() / len(rule.rows) for rule in rules
        ]
        qualities = np.array([rule.quality for rule in rules])
        selected.append(rules.pop(np.argmax(qualities - 0.9 * np.abs(qualities) * overlaps)))
        covered = covered | selected[-1].extent
    return selected
