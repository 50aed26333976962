"""Search for small edits of the student's code that make every case pass."""

import json
import time

from coursekit.checks._cases import Case
from coursekit.checks._diagnosis.investigation import Investigation
from coursekit.checks._probe.edits import TIERS
from coursekit.checks._probe.messages import Slip, Trial, TryEdits

MAX_CANDIDATE_COUNT = 80
MIN_TIMEOUT_SECONDS = 0.01
TIMEOUT_FACTOR = 5
# Of the remaining budget, for the search on one case. The rest confirms its candidates.
SEARCH_SHARE = 0.8
MIN_SEARCH_SECONDS = 0.03
MIN_CONFIRMATION_SECONDS = 0.08


def find_repairs(investigation: Investigation, tier_count: int = len(TIERS)) -> list[Slip]:
    """The slips whose edit passes all cases, from the first tier that has any."""
    group, replays = investigation.group, investigation.replays
    # A probe can tell which candidates the judge keeps, so the expected values must be public.
    if not group.visible or 0 not in replays:
        return []
    other_cases = [case for case in group.cases if case is not investigation.case]
    is_mutating = bool(replays[0].slip and replays[0].slip.kind == "mutation")
    total_seconds = sum(replay.cpu_seconds for replay in replays.values())

    def run_trials(cases: list[Case], probe: TryEdits) -> list[Trial]:
        probe.requests = list(map(investigation.create_request, cases))
        outcomes: dict[str, bool] = {}  # most edits give one of a few results

        def is_passing(trial: Trial) -> bool:
            if (key := json.dumps(trial.values)) not in outcomes:
                outcomes[key] = len(trial.values) == len(cases) and all(
                    investigation.is_correct(case, {"value": value})
                    for case, value in zip(cases, trial.values, strict=True)
                )
            return outcomes[key]

        trials, start_seconds = investigation.run_probe(probe, Trial), time.thread_time()
        passing_trials = list(filter(is_passing, trials))
        investigation.budget_seconds -= time.thread_time() - start_seconds
        return passing_trials

    for tier in range(tier_count):
        if (seconds := SEARCH_SHARE * investigation.budget_seconds) < MIN_SEARCH_SECONDS:
            break
        timeout = MIN_TIMEOUT_SECONDS + TIMEOUT_FACTOR * replays[0].cpu_seconds
        trials = run_trials([investigation.case], TryEdits([], seconds, timeout, tier))
        if trials and other_cases:
            indices = [trial.index for trial in trials[:MAX_CANDIDATE_COUNT]]
            timeout = 5 * MIN_TIMEOUT_SECONDS + TIMEOUT_FACTOR * total_seconds
            seconds = max(investigation.budget_seconds, MIN_CONFIRMATION_SECONDS)
            trials = run_trials(other_cases, TryEdits([], seconds, timeout, tier, indices))
        # An edit that starts to change an argument passes by accident.
        if slips := [t.slip for t in trials if is_mutating or not t.is_mutating]:
            return slips
    return []
