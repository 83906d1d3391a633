"""Reading a platform's leagues and policy versions. Nothing here submits anything."""

from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import quote
from uuid import UUID

from pydantic import TypeAdapter

from filmroom._util.files.spelling import folded
from filmroom.errors import FilmroomError, did_you_mean
from filmroom.platform.errors import ForbiddenError, NotFoundError, RejectedError
from filmroom.platform.refs import split_policy_ref
from filmroom.platform.remote.api import Api
from filmroom.wire.catalog import Coworld, PolicyVersionPage, PolicyVersionRow
from filmroom.wire.league import (
    Division,
    League,
    Membership,
    SelectionAccess,
    Standing,
)

_Row = TypeVar("_Row")
_MOST_MEMBERS = 1000
_NOT_READABLE = (ForbiddenError, NotFoundError, RejectedError)


class Leagues:
    """One server's leagues, as one user sees them."""

    def __init__(self, api: Api) -> None:
        self._api = api

    def league(self, game: str, league: str | None) -> League:
        """Finds a league by id or name. The default is the game's only one."""
        leagues = self._rows("/v2/leagues", League)
        of_game = [
            each
            for each in leagues
            if folded(game) in folded(f"{each.game.name} {each.game.coworld_name}")
            and not each.disabled_at
        ]
        chosen = _named(league, leagues) if league else of_game
        if len(chosen) != 1:
            hint = did_you_mean(league or "", [each.name for each in of_game or leagues])
            raise FilmroomError(f"Set hosted.league to the id or name of one league. {hint}")
        return chosen[0]

    def division(self, game: str, league: str | None, division: str | None) -> Division:
        """Finds a division by id or name. The default is the highest in which someone competes."""
        chosen = self.league(game, league)
        divisions = self._rows("/v2/divisions", Division, league_id=chosen.id)
        competing = [
            each
            for each in divisions
            if each.type == "competition" and not (each.hidden or each.archived_at)
        ]
        found = _named(division, divisions) if division else competing
        if not found:
            hint = did_you_mean(division or "", [each.name for each in divisions])
            raise FilmroomError(f"Set hosted.division to a division of {chosen.name}. {hint}")
        found.sort(key=lambda each: -each.level)
        return next((each for each in found if len(found) > 1 and self._champions(each)), found[0])

    def leaders(self, division: Division, count: int | None = None) -> list[PolicyVersionRow]:
        """Returns the champions of the best other players, or of all, the best first."""
        own = {m.policy_version.id for m in self._champions(division, mine=True)}
        champions = {
            m.player.id: m.policy_version
            for m in self._champions(division)
            if m.player and m.policy_version.id not in own
        }
        board = self._rows(f"/v2/divisions/{quote(division.id, safe='')}/leaderboard", Standing)
        ranked = sorted(board, key=lambda row: (row.rank is None, row.rank, -row.score))
        versions = (champions[row.player_id] for row in ranked if row.player_id in champions)
        return [
            PolicyVersionRow(id=each.id, name=each.policy.name or "", version=each.version)
            for each in versions
        ][:count]

    def _champions(self, division: Division, *, mine: bool = False) -> list[Membership]:
        found = self._members(
            division_id=division.id, active_only=True, champions_only=True, mine=mine
        )
        return [m for m in found if m.division is None or m.division.id == division.id]

    def _members(self, **query: Any) -> list[Membership]:
        return self._rows("/v2/league-policy-memberships", Membership, limit=_MOST_MEMBERS, **query)

    def allows_private_batches(self, version_id: UUID) -> bool | None:
        """Whether a private batch may seat this version. None if the server will not say."""
        members = self._members(policy_version_id=str(version_id))
        entered = (m.policy_version for m in members)
        if version := next((each for each in entered if each.id == version_id), None):
            with suppress(*_NOT_READABLE):
                path = f"/v2/policies/{quote(version.policy.id, safe='')}/selection-access"
                access = self._api.call(path, SelectionAccess.model_validate_json)
                return access.selection_scope == "any_request"
        return None

    def stated_variant(self, league: League) -> str | None:
        """The variant that a league is set to play, if any place that this user may read has it."""
        match league.commissioner_config:
            case {"default_variant_id": str(variant)}:
                return variant
        with suppress(*_NOT_READABLE):
            path = f"/v2/leagues/{quote(league.id, safe='')}/settings"
            settings = self._api.call(path, TypeAdapter(dict[str, Any]).validate_json)
            match settings.get("settings", settings):
                case {"ladder": {"scheduler": {"variant_rotation": [str(variant), *_]}}}:
                    return variant
        with suppress(*_NOT_READABLE):
            for seed in self._rows("/v2/coworld-league-seeds", dict[str, Any]):
                if seed.get("league_id") == league.id and seed.get("default_variant_id"):
                    return str(seed["default_variant_id"])
        return None

    def variants(self, league: League) -> list[str]:
        """The variants of a league's game. The first is played when nothing names another."""
        if league.game.coworld_id:
            with suppress(*_NOT_READABLE):
                path = f"/v2/coworlds/{quote(league.game.coworld_id, safe='')}"
                manifest = self._api.call(path, Coworld.model_validate_json).manifest
                listed = manifest.get("variants") or ()
                return [str(each["id"]) for each in listed if "id" in each]
        return []

    def version(self, ref: str, *, mine: bool) -> PolicyVersionRow | None:
        """Returns the version `name:vN`, or the newest of `name`."""
        name, number = split_policy_ref(ref)
        query = {"mine": mine, "name_exact": name, "version": number, "limit": 100}
        page = self._api.call(
            "/stats/policy-versions", PolicyVersionPage.model_validate_json, query
        )
        matching = (row for row in page.entries if number in (None, row.version))
        return max(matching, key=lambda row: row.version, default=None)

    def _rows(self, path: str, kind: type[_Row], **query: Any) -> list[_Row]:
        rows_or_null: Any = list[kind] | None  # type: ignore[valid-type]
        return self._api.call(path, TypeAdapter(rows_or_null).validate_json, query) or []


_Named = TypeVar("_Named", League, Division)


def _named(word: str, rows: list[_Named]) -> list[_Named]:
    return [row for row in rows if word.lower() in (row.id.lower(), row.name.lower())]
