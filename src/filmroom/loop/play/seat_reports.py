"""What the runner has said of seats, read from episodes' folders."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from filmroom._util.files import read_json
from filmroom.errors import InputError
from filmroom.plugin.streams import last_lines, tail_of
from filmroom.wire.layout import PLAYER_STATUS, file_name
from filmroom.wire.logs import FAULT_HEADING, WARNING_HEADING

_TAIL_BYTES = 2**17


class SeatReport(NamedTuple):
    """One seat's entry in `player_status.json`."""

    policy: str
    folder: Path
    status: Mapping[str, Any]

    @property
    def has_failed(self) -> bool:
        return bool(self.status.get("exit_code"))

    @property
    def log_ending(self) -> str:
        """Its traceback or else its log's last lines, to follow a sentence.

        Another owner's log is not in the folder.
        """
        _, found, rest = self._tail.rpartition(FAULT_HEADING)
        if not found:
            return log_ending(self.folder, self.status["slot"])
        lines = takewhile(lambda line: not line.startswith("filmroom "), rest.splitlines()[1:])
        return "".join(f"\n    {line[:300]}" for line in lines)

    @property
    def warnings(self) -> list[str]:
        """Sentences without their subject."""
        lines = self._tail.splitlines() if self.status.get("log_has_warnings") else []
        logged = (line for line in lines if line.startswith(WARNING_HEADING))
        return [
            *self.status.get("warnings", ()),
            *(t.removeprefix(WARNING_HEADING).strip() for t in logged),
        ]

    @property
    def how_to_repeat(self) -> str:
        """A command that shows its failure again."""
        if FAULT_HEADING not in self._tail:
            return f"To check it: filmroom policy check {self.policy}"
        slot = self.status["slot"]
        return f"To play that game again: filmroom debug {self.folder.name} --seat {slot}"

    @property
    def _tail(self) -> str:
        log = self.folder / file_name("player_logs", self.status["slot"])
        return tail_of(log, _TAIL_BYTES).decode(errors="replace")


def seat_reports(folder: Path, policies: Mapping[int, str]) -> list[SeatReport]:
    """Those of the seats in `policies`, which is by slot."""
    path = folder / PLAYER_STATUS
    statuses: list[dict[str, Any]] = []
    with suppress(InputError):  # an episode that is imported counts, even if this file is lost
        statuses = read_json(path).get("players", []) if policies else []
    return [
        SeatReport(policies[status["slot"]], folder, status)
        for status in statuses
        if status.get("slot") in policies
    ]


def log_ending(folder: Path, slot: int) -> str:
    lines = last_lines(folder / file_name("player_logs", slot))
    return "".join([" Its log ends:" * bool(lines), *(f"\n    {line}" for line in lines)])


def warnings_in(reports: Sequence[SeatReport]) -> list[str]:
    """Each policy's first failure, and each different warning."""
    failed = defaultdict[str, list[SeatReport]](list)
    for report in reports:
        failed[report.policy] += [report] * report.has_failed
    failures = (
        f"{policy} {first.status.get('reason')}, in seat {first.status['slot']} of "
        f"{first.folder.name}.{first.log_ending}\n  {first.how_to_repeat}"
        for policy, seats in failed.items()
        for first in seats[:1]
    )
    warned = (f"{r.policy} {text}" for r in reports for text in r.warnings)
    return [*failures, *dict.fromkeys(warned)]


def seconds_by_policy(reports: Iterable[SeatReport]) -> dict[str, list[float]]:
    """What each timed seat took, by its policy's name. One that failed says little."""
    seconds = defaultdict(list)
    for report in reports:
        if "seconds" in report.status and not report.has_failed:
            seconds[report.policy.rpartition(":")[0]].append(report.status["seconds"])
    return seconds
