"""Finding games by name, or by the look of a replay."""

from functools import cache
from importlib.metadata import EntryPoints, entry_points

from filmroom.errors import InputError
from filmroom.games.protocol import Game


@cache
def _installed() -> EntryPoints:
    return entry_points(group="filmroom.games")


@cache
def load_game(name: str) -> Game:
    """The installed game of that name."""
    if name not in _installed().names:
        raise InputError(
            f"Unknown game {name!r}. Installed: {', '.join(sorted(_installed().names))}."
        )
    game: Game = _installed()[name].load()()
    return game


def game_of_replay(replay: bytes) -> Game:
    """The installed game that recorded these bytes."""
    names = sorted(_installed().names)
    for name in names:
        if load_game(name).is_replay(replay[:4096]):
            return load_game(name)
    cause = f"not a replay of {' or '.join(names)}, raw or compressed" if replay else "empty"
    raise InputError(f"The file is {cause}.")
