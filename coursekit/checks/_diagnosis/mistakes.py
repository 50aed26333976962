"""Match the student's replies with those of the declared mistakes."""

import json
from collections.abc import Iterator

from coursekit.checks._cases import Cases, Reply
from coursekit.checks._comparators.close import Close
from coursekit.checks._diagnosis.evidence import Evidence, Rank
from coursekit.checks._diagnosis.investigation import Investigation
from coursekit.checks._serialization import decode_value


def find_mistakes(investigation: Investigation) -> Iterator[tuple[Rank, Evidence]]:
    """The known mistake that gives the failing reply, and explains most of the other wrong ones.

    On a small input, different mistakes can give the same reply, so the larger cases decide.
    """
    group, is_correct = investigation.group, investigation.is_correct

    def compute_match_rate(name: str) -> float:
        matches = [
            are_replies_equal(group, case.mistakes[name], reply)
            for case, reply in investigation.replies
            if not (is_correct(case, reply) and is_correct(case, case.mistakes[name]))
        ]
        return sum(matches) / len(matches)

    match_rates = {
        name: compute_match_rate(name)
        for name, reply in investigation.case.mistakes.items()
        if are_replies_equal(group, reply, investigation.reply)
    }
    if max(match_rates.values(), default=0) <= 0.5:
        return
    name = max(match_rates, key=match_rates.__getitem__)
    hint, rank = group.hints[name], Rank.EXACT_MISTAKE
    distinct_replies = {json.dumps(case.mistakes[name]) for case in group.cases}
    is_unconfirmed = len(investigation.replies) == investigation.case_index + 1 < len(group.cases)
    if match_rates[name] < 1 or is_unconfirmed:
        rank = Rank.PARTIAL_MISTAKE
    elif "error" in investigation.reply or len(distinct_replies) == 1:
        rank = Rank.WEAK_MISTAKE
    prefix = "Could this be the cause? " if rank == Rank.PARTIAL_MISTAKE else ""
    yield rank, Evidence(prefix + hint, prefix + hint, mistake=name)


def are_replies_equal(group: Cases, first: Reply, second: Reply) -> bool:
    """Whether both hold the same value, or the same type of error."""
    comparator = group.compare if isinstance(group.compare, Close) else Close()
    try:
        if "error" in first:
            return bool(first["error"] == second["error"])
        if json.dumps(first["value"]) == json.dumps(second["value"]):
            return True
        expected, actual = decode_value(first["value"]), decode_value(second["value"])
        return comparator.difference(expected, actual) is None
    except Exception:  # a reply without that key, or a malformed one
        return False
