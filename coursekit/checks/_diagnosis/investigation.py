"""What the student's code did on each case, and the judge's access to a probe."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import msgspec

from coursekit.checks._cases import Case, Cases, Reply, RequestHandler
from coursekit.checks._probe.messages import ProbeRequest, Replay, ReplayCases
from coursekit.checks._serialization import decode_value

T = TypeVar("T")
REPLAY_SECONDS = 0.4  # whatever the budget, as all other evidence needs the replays


@dataclass
class Investigation:
    """The failure of case `case_index` of `group`. `budget_seconds` is the CPU time left."""

    group: Cases
    case_index: int
    reply: Reply
    ask: RequestHandler
    budget_seconds: float
    _is_stopped: bool = field(default=False, init=False)

    @property
    def case(self) -> Case:
        return self.group.cases[self.case_index]

    def create_request(self, case: Case) -> dict[str, Any]:
        return self.group.request(case) | {"forbid": []}  # tracing would only slow a probe down

    def run_probe(self, probe: ProbeRequest, result_type: type[T]) -> list[T]:
        """The probe's results, or none if its reply is missing or malformed."""
        if not self._is_stopped:
            with suppress(Exception):
                reply = self.ask({"probe": msgspec.to_builtins(probe)})
                self.budget_seconds -= max(0, reply["cpu_seconds"])
                return msgspec.convert(reply["results"], list[result_type])  # type: ignore[valid-type]
        self._is_stopped = True
        return []

    def replay_requests(self, requests: list[dict[str, Any]], seconds: float) -> dict[int, Replay]:
        """The replays that finish in time, by the index of their request."""
        replays = self.run_probe(ReplayCases(requests, seconds), Replay)
        return {replay.index: replay for replay in replays if 0 <= replay.index < len(requests)}

    @cached_property
    def replays(self) -> dict[int, Replay]:
        """Of the failing case, at index 0, and of the later cases."""
        cases = self.group.cases[self.case_index :]
        return self.replay_requests(list(map(self.create_request, cases)), REPLAY_SECONDS)

    @cached_property
    def replies(self) -> list[tuple[Case, Reply]]:
        """Each case whose reply is known. The earlier cases passed, so theirs is as expected."""
        cases, start = self.group.cases, self.case_index
        earlier = [(case, {"value": case.expected}) for case in cases[:start]]
        later = [(cases[start + i], replay.reply) for i, replay in self.replays.items() if i]
        return [*earlier, (self.case, self.reply), *later]

    def is_correct(self, case: Case, reply: Reply) -> bool:
        try:
            expected, actual = decode_value(case.expected), decode_value(reply["value"])
            return self.group.compare.difference(expected, actual) is None
        except Exception:  # an error, or a malformed value
            return False
