"""The small edits that may repair a function. They are tried in the order of `TIERS`."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import Any

from coursekit.checks._probe.edits.calls import generate_call_texts, generate_enclosing_call_texts
from coursekit.checks._probe.edits.edit import Edit
from coursekit.checks._probe.edits.operators import generate_operator_texts
from coursekit.checks._probe.edits.statements import generate_statement_edits
from coursekit.checks._probe.edits.values import generate_value_texts
from coursekit.checks._probe.source import FunctionSource

#: The kinds of slip. Where several edits repair the code, the earlier kind is the more specific.
TIERS = [
    tier.split()
    for tier in (
        "return_in_loop partial_comparison caret identity nan_comparison boolean_operator "
        "comparison_for_assignment reversed_update print_for_return discarded_result none_result "
        "uncalled called_attribute not_instantiated global missing_return quoted spelling "
        "division rounding rounding_direction scalar_function repeated_index slice_end "
        "argument_tuple concatenation and_or boundary direction reset_in_loop not_reset "
        "indentation overwritten elif missing_elif missing_increment loop_exit axis "
        "sort_direction stability dtype precedence swapped container pairing truth_value "
        "off_by_one operator function length slice comparison option range split_items self_pair",
        "mutated_iterable aliasing negation constant hard_coded variable array_condition "
        "float_equality test_order empty_test brackets statement_order extra_call extra_term "
        "arguments index shape conversion order sign missing_step nesting aggregation condition "
        "array_index extra_statement",
    )
]
# Slips that a student tends to make in every expression where they are possible.
_HABITUAL_KINDS = (
    "division",
    "boundary",
    "identity",
    "boolean_operator",
    "caret",
    "slice_end",
    "quoted",
)


def list_edits(sources: list[FunctionSource], tier: int) -> list[tuple[FunctionSource, Edit]]:
    """The edits whose kind is in ``TIERS[tier]``, in the order of their kinds."""
    priorities = {kind: priority for priority, kind in enumerate(TIERS[tier])}
    edits = [
        (source, edit)
        for source in sources
        for edit in _list_all_edits(source)
        if edit.kind in priorities
    ]
    return sorted(edits, key=lambda item: priorities[item[1].kind])


@lru_cache(maxsize=8)  # one diagnosis asks several times
def _list_all_edits(source: FunctionSource) -> list[Edit]:
    return [*generate_statement_edits(source), *_generate_expression_edits(source)]


def _generate_expression_edits(source: FunctionSource) -> Iterator[Edit]:
    """Each edit alone, and also at all occurrences of its expression, as a slip is often copied."""
    occurrences: dict[tuple[str, str, str], list[Any]] = defaultdict(list)
    for node in filter(_is_replaceable, source.nodes):
        parent, original = source.parents[node], ast.unparse(node)
        for kind, text in dict.fromkeys(
            chain(
                generate_operator_texts(node, parent),
                generate_call_texts(node, parent),
                generate_enclosing_call_texts(node),
                generate_value_texts(source, node),
            )
        ):
            if text != original:
                occurrences[kind, original, text].append(node)
    for (kind, _, text), nodes in occurrences.items():
        yield from (Edit(kind, {node: text}) for node in nodes)
        if len(nodes) > 1:
            yield Edit(kind, dict.fromkeys(nodes, text))
    for habit in _HABITUAL_KINDS:
        items = [(key[2], nodes) for key, nodes in occurrences.items() if key[0] == habit]
        if len(items) > 1:
            yield Edit(habit, {node: text for text, nodes in items for node in nodes})
    # One operator written for another with the same constant, as in `a * 2 + b * 2` for squares.
    operations: dict[tuple[str, ...], dict[Any, str]] = defaultdict(dict)
    for (kind, _, text), nodes in occurrences.items():
        if kind == "operator" and isinstance(getattr(nodes[0], "right", None), ast.Constant):
            key = (type(nodes[0].op).__name__, *text.rsplit(" ", 2)[1:])
            operations[key] |= dict.fromkeys(nodes, text)
    yield from (Edit("operator", {**texts}) for texts in operations.values() if len(texts) > 1)


def _is_replaceable(node: ast.AST) -> bool:
    is_target = isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
    is_fragment = isinstance(node, ast.Slice | ast.Starred | ast.FormattedValue)
    return isinstance(node, ast.expr) and not is_target and not is_fragment
