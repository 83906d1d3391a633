"""The address of each page."""

from dataclasses import asdict
from typing import Unpack
from urllib.parse import quote, urlencode

from filmroom.report.links import Figure, GameFilter


def address(path: str, /, **fields: object) -> str:
    """A path, with those of the fields that have a value as its query."""
    given = {
        name: 1 if value is True else value
        for name, value in fields.items()
        if value is not None and value is not False and value != ""
    }
    return f"{path}?{urlencode(given)}" if given else path


def of_game(path: str, episode_id: str, /, **fields: object) -> str:
    return address(f"{path}/{quote(episode_id, safe='')}", **fields)


def in_viewer(page: str, /, **fields: object) -> str:
    """The address of a viewer's page, with the fields that say where it starts."""
    return f"{page}#{address('', **fields).lstrip('?')}"


class Addresses:
    """The `Links` of a served lab."""

    def game(self, episode_id: str, tick: int | None = None, slot: int | None = None) -> str:
        return of_game("/games", episode_id, tick=tick, seat=slot)

    def games(self, **only: Unpack[GameFilter]) -> str:
        return address("/games", **only)

    def moments(self, figure: Figure) -> str:
        fields = asdict(figure)
        return address("/moments", **{fields.pop("kind"): fields.pop("name")}, **fields)

    def test(self, number: int) -> str:
        return f"/tests/{number}"
