"""Finding games by name, by a manifest, or by the look of a replay."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from typing import cast

from filmroom._util.files.spelling import spelt_as
from filmroom.errors import InputError, describe
from filmroom.plugin.flat_game import FlatGame
from filmroom.plugin.generic.game import GenericGame
from filmroom.plugin.options import GameOptions, plain_name
from filmroom.plugin.protocol import Game
from filmroom.plugin.replay_reader import ReplayReader
from filmroom.wire.manifest import Manifest


@cache
def _installed() -> EntryPoints:
    return entry_points(group="filmroom.games")


def _plug_in(name: str) -> Callable[[GameOptions], Game]:
    if name not in _installed().names:
        raise InputError(
            f"Unknown game {name!r}. Installed: {', '.join(sorted(_installed().names))}. "
            "Any other needs its Coworld manifest: `filmroom init --manifest FILE`."
        )
    try:
        make: Callable[[GameOptions], Game] = _installed()[name].load()
    except Exception as error:
        raise InputError(f"The plug-in for {name} cannot be loaded: {describe(error)}") from None
    return make


@cache
def load_game(name: str) -> Game:
    """The installed game of that name, as it is outside any lab."""
    return game_with(name, GameOptions())


def game_with(name: str | None, options: GameOptions) -> Game:
    """A lab's game: the plug-in of that name or of the manifest's, else the manifest alone."""
    if options.manifest and not name:
        name = plain_name(options.manifest.game.name)
    name = spelt_as(name or "", _installed().names)
    if options.manifest and name not in _installed().names:
        return GenericGame(options)
    game = _plug_in(name)(options)
    has_parts = hasattr(getattr(game, "setup", None), "variants")
    return game if has_parts else cast(Game, FlatGame(game))


def default_game_name() -> str:
    """The game of a new lab, when none is named."""
    [name] = entry_points(group="filmroom.default_game").names
    return str(name)


def plug_in_for(manifest: Manifest) -> str | None:
    """The installed game whose optional `plays(manifest)` claims a manifest of another name."""
    for name in sorted(_installed().names):
        with suppress(InputError):  # a broken plug-in is passed over
            if (plays := getattr(_plug_in(name), "plays", None)) and plays(manifest):
                return name
    return None


def game_of_replay(replay: bytes) -> Game:
    """The installed game that recorded these bytes. A broken plug-in is passed over."""
    names = []
    for name in sorted(_installed().names):
        with suppress(Exception):
            if reader := load_game(name).replay_reader:
                if reader.is_replay(replay[:4096]):
                    return load_game(name)
                names.append(name)
    cause = f"not a replay of {' or '.join(names)}, raw or compressed" if replay else "empty"
    raise InputError(f"The file is {cause}.")


def reader_of_replay(replay: bytes) -> ReplayReader:
    """The replay reader of `game_of_replay`."""
    reader = game_of_replay(replay).replay_reader
    assert reader
    return reader
