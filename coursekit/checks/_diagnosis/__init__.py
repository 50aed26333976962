"""The judge's side of a diagnosis: collect evidence on a failure, and write the hint.

A hint has up to two parts. The *cause* is the best-ranked guess at what is wrong in the code (see
`Rank`). The *symptom* is a fact: what the exception means, or how the answers relate to the
expected ones. A diagnosis starts after the outcome is decided, and cannot change it.
"""

import logging
from collections.abc import Iterator
from dataclasses import replace

from coursekit.checks._comparators.close import Close
from coursekit.checks._diagnosis import inputs
from coursekit.checks._diagnosis.evidence import Evidence, Rank
from coursekit.checks._diagnosis.investigation import Investigation
from coursekit.checks._diagnosis.mistakes import find_mistakes
from coursekit.checks._diagnosis.relations import find_relations
from coursekit.checks._diagnosis.relations.values import Answer
from coursekit.checks._diagnosis.repairs import find_repairs
from coursekit.checks._diagnosis.sentences import SENTENCES
from coursekit.checks._probe.messages import InspectCode, Slip
from coursekit.checks._serialization import decode_value
from coursekit.checks._verdict import Verdict

logger = logging.getLogger(__name__)

# The rank of each kind of pattern that is not `Rank.PATTERN`.
_PATTERN_RANKS = dict.fromkeys(("stale_definition", "leftover_raise"), Rank.NOT_RUN)
_PATTERN_RANKS |= dict.fromkeys(
    (
        "global_read",
        "unused_variable",
        "unused_parameter",
        "unused_loop_variable",
        "identity",
        "first_index",
    ),
    Rank.SUSPICION,
)
_RETURN_KINDS = ("missing_return", "print_for_return")


def add_diagnosis(verdict: Verdict, investigation: Investigation) -> Verdict:
    """`verdict` with a hint, if there is evidence for one."""
    try:
        parts = _collect_evidence(verdict, investigation)
    except Exception:  # a student's process can send anything, and the mark must stand
        logger.debug("Cannot diagnose %s.", verdict.name, exc_info=True)
        return verdict
    if not parts:
        return verdict
    location = next(filter(None, (part.location for part in parts)), "")
    safe_parts = parts[:1] if parts[0].mistake else parts  # the class report groups by this text
    return replace(
        verdict,
        hint=" ".join(filter(None, [*(part.text for part in parts), location])),
        safe_hint=" ".join(filter(None, (part.safe_text for part in safe_parts))),
        mistake=parts[0].mistake,
    )


def _collect_evidence(verdict: Verdict, investigation: Investigation) -> list[Evidence]:
    if verdict.outcome == "violation":
        replay = investigation.replays.get(0) if "mutated" in investigation.reply else None
        return [Evidence(verdict.hint or "", verdict.safe_hint, replay.slip if replay else None)]
    patterns = _find_patterns(investigation)
    causes = [(_PATTERN_RANKS.get(s.kind, Rank.PATTERN), Evidence.from_slip(s)) for s in patterns]
    if not_run := [evidence for rank, evidence in causes if rank == Rank.NOT_RUN]:
        return not_run[:1]
    if verdict.outcome == "blank":
        return []
    causes += find_mistakes(investigation)
    ranks = {rank for rank, _ in causes}
    if Rank.EXACT_MISTAKE not in ranks:
        causes += _rank_repairs(find_repairs(investigation), patterns)
    elif Rank.PATTERN in ranks:  # the match may be a coincidence
        causes += _rank_repairs(find_repairs(investigation, tier_count=1), patterns)
    if (replay := investigation.replays.get(0)) and replay.slip and replay.slip.kind == "mutation":
        causes.append((Rank.SUSPICION, Evidence.from_slip(replay.slip)))
    rank, cause = min(causes, key=lambda item: item[0], default=(None, None))
    if cause and rank == Rank.EXACT_MISTAKE:  # it says what is wrong, and a pattern may say why
        return [cause, *[evidence for other, evidence in causes if other == Rank.PATTERN][:1]]
    if cause and rank == Rank.CONFIRMED_PATTERN:
        return [cause]
    symptom = next(_find_symptoms(investigation, has_cause=cause is not None), None)
    if symptom and symptom.slip and rank in (Rank.SUSPICION, Rank.PARTIAL_MISTAKE):
        return [symptom]  # the exception is certain, and a guess would distract from it
    if cause and symptom and not symptom.slip and rank != Rank.SUSPICION:
        symptom = None if cause.mistake else symptom.remove_questions()
    return list(filter(None, [cause, symptom]))


def _find_patterns(investigation: Investigation) -> list[Slip]:
    slips = investigation.run_probe(InspectCode(), Slip)
    # A helper or a `fit` method may rightly return nothing.
    returns_none = investigation.reply.get("value", ...) is None
    return [
        s for s in slips if s.kind in SENTENCES and (returns_none or s.kind not in _RETURN_KINDS)
    ]


def _rank_repairs(repairs: list[Slip], patterns: list[Slip]) -> Iterator[tuple[Rank, Evidence]]:
    repaired_lines = {(slip.function_name, slip.line_number) for slip in repairs}
    for slip in patterns:
        if (slip.function_name, slip.line_number) in repaired_lines:
            yield Rank.CONFIRMED_PATTERN, Evidence.from_slip(slip)
    yield from ((Rank.REPAIR, Evidence.from_slip(slip)) for slip in repairs[:1])


def _find_symptoms(investigation: Investigation, *, has_cause: bool) -> Iterator[Evidence]:
    """The most informative first. Each is computed only if no earlier one was found."""
    replay = investigation.replays.get(0)
    if "error" in investigation.reply:
        if replay and replay.slip and replay.reply.get("error") == investigation.reply["error"]:
            yield Evidence.from_slip(replay.slip)
        return
    yield from inputs.find_dependence_on_calls(investigation)
    if isinstance(investigation.group.compare, Close):
        answers, wrong_answers = [], []
        for case, reply in investigation.replies:
            if "value" in reply:
                arguments = {name: decode_value(data) for name, data in case.arguments.items()}
                answers.append(Answer(arguments, *decode_value([case.expected, reply["value"]])))
                wrong_answers += [] if investigation.is_correct(case, reply) else answers[-1:]
        yield from find_relations(answers, wrong_answers)
    if not has_cause:
        yield from inputs.find_failing_inputs(investigation)
        yield from inputs.find_ignored_arguments(investigation)
