"""Print the output of ``coursekit explain``."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from coursekit.cli._output import print_line, print_table
from coursekit.grading.commands.explain import AssignmentExplanation, Explanation
from coursekit.grading.common.notes import escape_control_characters, format_count
from coursekit.grading.scoring.final_marks import StudentMarks, format_mark
from coursekit.grading.scoring.policy import AssignmentPolicy
from coursekit.grading.storage.gradebook.marks import Mark

Row = tuple[str, str, str]  # a step, its value, and its explanation


def print_explanation(explanation: Explanation) -> None:
    print_line(explanation.label)
    for assignment in explanation.assignments:
        _print_rows((assignment.policy.name, "Points", ""), _list_steps(assignment))
        _print_history(assignment)
    _print_rows(("Course total", "Mark", "Weight"), _list_total_steps(explanation))
    if budget := explanation.slip_day_budget:
        used = [
            each.marks.mark.lateness.slip_days for each in explanation.assignments if each.marks
        ]
        count = sum(filter(None, used))
        print(f"\nSlip days used: {'at least ' * (None in used)}{count} of {budget}")


def _print_rows(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    cells = ([f"  {row[0]}", *row[1:]] for row in rows)
    print()
    print_table(headings, ([*map(escape_control_characters, row)] for row in cells))


def _format_time(time: datetime) -> str:
    return time.strftime("%Y-%m-%d %H:%M %Z")


def _format_fraction(points: float | None, maximum: float | None) -> str:
    return f"{format_mark(points) or '?'} / {format_mark(maximum)}"


def _list_steps(assignment: AssignmentExplanation) -> Iterator[Row]:
    policy, marks = assignment.policy, assignment.marks
    if assignment.group_label:
        yield "group", "", assignment.group_label
    if marks:
        for cell, mark in zip(policy.graded_cells, assignment.cell_marks, strict=True):
            if cell.key in policy.void_keys:
                yield cell.name, "void", "in neither the points nor the maximum"
            elif marks.submission.is_graded:
                yield cell.name, _format_fraction(mark.score, cell.max_points), _describe_mark(mark)
        yield from _list_policy_steps(policy, marks)
    elif assignment.unclaimed_work and not assignment.is_excused:
        yield from (("may be theirs", "", item) for item in assignment.unclaimed_work)
    else:
        yield "not submitted", "", "the deadline has not passed" * assignment.is_before_deadline
    if assignment.is_excused:
        yield "excused", "", "left out of the total"


def _describe_mark(mark: Mark) -> str:
    if mark.score is None:
        return "not marked yet"
    parts = ["automatic" if mark.manual is None else "manual"]
    if mark.manual is not None and mark.auto not in (None, mark.manual):
        parts.append(f"in place of the automatic {format_mark(mark.auto)}")
    if (mark.manual or 0) > (mark.max_points or 0):
        parts.append(f"capped from {format_mark(mark.manual)}")
    if mark.extra:
        parts.append(f"with {format_mark(mark.extra)} of extra credit")
    return ", ".join(parts + ["for an earlier answer"] * mark.stale)


def _list_policy_steps(policy: AssignmentPolicy, marks: StudentMarks) -> Iterator[Row]:
    mark, lateness = marks.mark, marks.mark.lateness
    yield "sum", _format_fraction(mark.raw, policy.max_points), "; ".join(marks.submission.remarks)
    if lateness.due:
        yield (
            "due",
            "",
            _format_time(lateness.due) + ", by extension" * (lateness.due != policy.rules.due),
        )
        parts = [_format_time(lateness.submitted)] if lateness.submitted else []
        yield "submitted", "", ", ".join(parts + (lateness.list_remarks() or ["on time"]))
    if mark.penalty:
        rules, days = lateness.policy, (lateness.late_days or 0) - (lateness.slip_days or 0)
        base = mark.raw if rules.percent_of == "earned" else policy.max_points
        detail = f"{format_count(days, 'day')} at {rules.percent_per_day:g}%"
        if days * rules.percent_per_day > rules.max_percent:
            detail += f", at most {rules.max_percent:g}%,"
        detail += f" of the {format_mark(base)} points {rules.percent_of}"
        yield "late penalty", f"-{format_mark(mark.penalty)}", detail
    if mark.adjustment:
        yield "adjustment", f"{mark.adjustment.points:+g}", mark.adjustment.reason
    is_scaled = mark.final is not None and policy.out_of != policy.max_points
    detail = f"scaled from {_format_fraction(mark.points, policy.max_points)}" * is_scaled
    yield "final", _format_fraction(mark.final, policy.out_of), detail


def _print_history(assignment: AssignmentExplanation) -> None:
    # A first automatic mark is no change: the table above shows it.
    changes = [c for c in assignment.history if c.old_value is not None or c.field != "automatic"]
    zone = assignment.policy.deadlines.timezone
    rows = [
        (
            _format_time(change.timestamp.astimezone(zone)),
            f"{change.author or 'unknown'} ({change.source})",
            f"{change.cell}, {change.field}",
            format_mark(change.old_value) or "none",
            format_mark(change.new_value) or "none",
            change.reason,
        )
        for change in changes
    ]
    if rows:
        _print_rows(("  Changed", "By", "Mark", "Old", "New", "Reason"), rows)


def _list_total_steps(explanation: Explanation) -> Iterator[Row]:
    total, terms, weight_sum = explanation.total, [], 0.0
    excused = {each.policy.name: each.is_excused for each in explanation.assignments}
    for name, weight in explanation.weights.items():
        weight_text = format_mark(100 * weight)
        if name not in total.fractions:
            cause = "excused" if excused.get(name) else "" if name in excused else "not collected"
            if weight or name in excused:
                yield name, "", f"{weight_text}, left out" + f": {cause}" * bool(cause)
        elif (fraction := total.fractions[name]) is None:
            yield name, "pending", weight_text
        elif name in total.dropped:
            yield name, f"{format_mark(100 * fraction)}%", f"{weight_text}, left out: dropped"
        else:
            yield name, f"{format_mark(100 * fraction)}%", weight_text
            terms.append(f"{format_mark(100 * fraction)} x {weight_text}")
            weight_sum += 100 * weight
    if total.percent is None:
        yield "total", "none", "a mark is pending" if total.fractions else "no assignment counts"
    else:
        formula = f"({' + '.join(terms)}) / {format_mark(weight_sum)}"
        yield "total", f"{format_mark(total.percent)}%", formula
