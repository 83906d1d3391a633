"""The league that a hosted lab plays in: its variant, and the rivals that it may seat."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from filmroom._util.files import write_atomically
from filmroom._util.files.spelling import folded
from filmroom.errors import FilmroomError
from filmroom.loop.hosted.versions import RIVAL, HostedRegistry
from filmroom.loop.hosting import Leaders
from filmroom.platform.errors import ConflictError, SelectionError
from filmroom.platform.refs import LEAGUE_ID
from filmroom.policies.version import PolicyVersion


class HostedLeague:
    """See `LeagueRules`. The rivals that a batch was refused for are noted in `folder`."""

    def __init__(self, registry: HostedRegistry, folder: Path, private: bool) -> None:
        self._registry, self._folder, self._private = registry, folder, private
        self._allows: dict[str, bool | None] = {}

    @cached_property
    def stated_variant(self) -> str | None:
        """The variant that the league is set to, or named after. A request has to ask for it."""
        league = self._registry.division.league
        namesakes = (each for each in self._variants if folded(each) == folded(league.name))
        return self._registry.platform.leagues.stated_variant(league) or next(namesakes, None)

    @cached_property
    def _variants(self) -> list[str]:
        return self._registry.platform.leagues.variants(self._registry.division.league)

    @property
    def variant(self) -> str | None:
        return self.stated_variant or next(iter(self._variants), None)

    @property
    def id(self) -> str:
        return self._registry.division.league.id

    @property
    def is_team_server(self) -> bool:
        return self.id == LEAGUE_ID

    def leaders(self, count: int) -> Leaders:
        division, found = self._registry.division, Leaders([], [])
        if not (rows := self._registry.platform.leagues.leaders(division)):
            raise FilmroomError(
                f"Nobody else is on the leaderboard of {division.name}. Set hosted.division to "
                "another, or name the field's opponents."
            )
        for row in rows:
            if len(found.versions) == count:
                break
            if self.refuses(version := self._registry.keep(row, RIVAL)):
                found.left_out.append(version.label)
            else:
                found.versions.append(version)
        return found

    def refuses(self, version: PolicyVersion, *, ask: bool = True) -> bool:
        if not self._private or version.owner != RIVAL:
            return False
        return self.allows(version) is False if ask else self._note_of(version).exists()

    def allows(self, version: PolicyVersion) -> bool | None:
        """What the platform says of seating it in private. It may tell only the owner."""
        if self._note_of(version).exists():
            return False
        if version.label not in self._allows:
            leagues = self._registry.platform.leagues
            self._allows[version.label] = leagues.allows_private_batches(version.id)
        return self._allows[version.label]

    def note_refusal(self, body: Mapping[str, Any], refusal: SelectionError) -> list[str]:
        """Finds and notes the rivals that a batch was refused for, and returns their labels."""
        refs = dict.fromkeys(seat["player"]["policy_ref"] for seat in body["roster"])
        rivals = [v for v in map(self._registry.policy, refs) if v.owner == RIVAL]
        words = {word.rstrip(".:") for word in re.findall(r"[\w.:-]+", refusal.answer)}
        self._allows.clear()  # an owner may have changed their mind
        found = [v for v in rivals if {v.label, str(v.id)} & words or self.allows(v) is False]
        found = found or self._refused_among(rivals, body)
        for version in found:
            write_atomically(self._note_of(version), f"{version.label}\n")
        return [version.label for version in found]

    def _refused_among(
        self, rivals: list[PolicyVersion], body: Mapping[str, Any]
    ) -> list[PolicyVersion]:
        """Tries each in a batch of one episode, which is cancelled at once if it is accepted."""
        platform, refused = self._registry.platform, []
        for rival in rivals:
            roster = [{"player": {"policy_ref": str(rival.id)}}] * len(body["roster"])
            trial = {"target": body["target"], "roster": roster, "private": True}
            try:
                batch = platform.create_batch(trial | {"title": f"May {rival.label} be seated?"})
            except SelectionError:
                refused.append(rival)
                continue
            with suppress(ConflictError):
                platform.cancel(batch.id)
        return refused

    def _note_of(self, version: PolicyVersion) -> Path:
        return self._folder / str(version.id)
