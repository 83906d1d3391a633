"""Each seat's failures, warnings and timing, read from an episode's folder."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from filmroom._util.files import read_json
from filmroom._util.files.lines import last_lines, tail_of
from filmroom.errors import InputError
from filmroom.wire.headings import FAULT_HEADING, WARNING_HEADING
from filmroom.wire.layout import PLAYER_STATUS, file_name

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
        """The seat's traceback, or else its log's last lines, to append to a sentence.

        It is empty for another owner's seat, whose log is not in the folder.
        """
        _, found, rest = self._tail.rpartition(FAULT_HEADING)
        if not found:
            return log_ending(self.folder, self.status["slot"])
        lines = takewhile(lambda line: not line.startswith("filmroom "), rest.splitlines()[1:])
        return "".join(f"\n    {line[:300]}" for line in lines)

    @property
    def warnings(self) -> list[str]:
        """The seat's warnings, each of which continues the name of its policy."""
        lines = self._tail.splitlines() if self.status.get("log_has_warnings") else []
        logged = (line for line in lines if line.startswith(WARNING_HEADING))
        return [
            *self.status.get("warnings", ()),
            *(t.removeprefix(WARNING_HEADING).strip() for t in logged),
        ]

    @property
    def how_to_repeat(self) -> str:
        """A command that shows its failure again."""
        if FAULT_HEADING not in self._tail or "startup_seconds" in self.status:  # a process
            return f"To check it: filmroom policy check {self.policy}"
        slot = self.status["slot"]
        return f"To play that game again: filmroom debug {self.folder.name} --seat {slot}"

    @property
    def _tail(self) -> str:
        log = self.folder / file_name("player_logs", self.status["slot"])
        return tail_of(log, _TAIL_BYTES).decode(errors="replace")


def seat_reports(folder: Path, policies: Mapping[int, str]) -> list[SeatReport]:
    """Returns a report for each seat in `policies`, which maps slots to labels."""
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
    """Returns the last lines of a seat's log, to append to a sentence. Empty if it has none."""
    lines = last_lines(folder / file_name("player_logs", slot))
    return "\n    ".join([" Its log ends:", *lines]) if lines else ""


def warnings_in(reports: Sequence[SeatReport]) -> list[str]:
    """Returns a message for each policy's first failure, and each different warning."""
    first_failures: dict[str, SeatReport] = {}
    for report in reports:
        if report.has_failed:
            first_failures.setdefault(report.policy, report)
    failures = (
        f"{policy} {first.status.get('reason')}, in seat {first.status['slot']} of "
        f"{first.folder.name}.{first.log_ending}\n  {first.how_to_repeat}"
        for policy, first in first_failures.items()
    )
    warned = (f"{r.policy} {text}" for r in reports for text in r.warnings)
    return [*failures, *dict.fromkeys(warned)]


def seconds_by_policy(reports: Iterable[SeatReport]) -> dict[str, list[float]]:
    """Returns the seconds of each timed seat that did not fail, by its policy's name."""
    seconds = defaultdict(list)
    for report in reports:
        if "seconds" in report.status and not report.has_failed:
            seconds[report.policy.rpartition(":")[0]].append(report.status["seconds"])
    return seconds
