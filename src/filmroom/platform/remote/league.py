"""Reading a platform's leagues and policy versions. Nothing here submits anything."""

from typing import Any, TypeVar
from urllib.parse import quote

from pydantic import TypeAdapter

from filmroom.errors import FilmroomError, did_you_mean
from filmroom.platform.refs import split_policy_ref
from filmroom.platform.remote.api import Api
from filmroom.wire.catalog import PolicyVersionPage, PolicyVersionRow
from filmroom.wire.league import Division, League, Membership, Standing

_Row = TypeVar("_Row")
_MOST_MEMBERS = 1000


class Leagues:
    """One server's leagues, as one user sees them."""

    def __init__(self, api: Api) -> None:
        self._api = api

    def division(self, game: str, league: str | None, division: str | None) -> Division:
        """Finds a division by id or name. The default is the top one of the game's only league."""
        leagues = self._rows("/v2/leagues", League)
        of_game = [
            each
            for each in leagues
            if game.lower() in f"{each.game.name} {each.game.coworld_name}".lower()
        ]
        chosen = _named(league, leagues) if league else of_game
        if len(chosen) != 1:
            hint = did_you_mean(league or "", [each.name for each in of_game or leagues])
            raise FilmroomError(f"Set hosted.league to the id or name of one league. {hint}")
        divisions = self._rows("/v2/divisions", Division, league_id=chosen[0].id)
        competing = [each for each in divisions if each.type == "competition" and not each.hidden]
        if found := _named(division, divisions) if division else competing:
            return max(found, key=lambda each: each.level)
        hint = did_you_mean(division or "", [each.name for each in divisions])
        raise FilmroomError(f"Set hosted.division to a division of {chosen[0].name}. {hint}")

    def leaders(self, division: Division, count: int) -> list[PolicyVersionRow]:
        """Returns the champions of the best other players, the best first."""
        members, own = (
            self._rows(
                "/v2/league-policy-memberships",
                Membership,
                division_id=division.id,
                active_only=True,
                champions_only=True,
                mine=mine,
                limit=_MOST_MEMBERS,
            )
            for mine in (False, True)
        )
        champions = {m.player.id: m.policy_version for m in members if m.player and m not in own}
        board = self._rows(f"/v2/divisions/{quote(division.id, safe='')}/leaderboard", Standing)
        ranked = sorted(board, key=lambda row: (row.rank is None, row.rank, -row.score))
        versions = (champions[row.player_id] for row in ranked if row.player_id in champions)
        return [
            PolicyVersionRow(id=each.id, name=each.policy.name or "", version=each.version)
            for each in versions
        ][:count]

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
