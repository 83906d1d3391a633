"""Finding the analysis that only one game can have, in the subfolder of its name."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from filmroom.errors import InputError
from filmroom.games.protocol import Game


def has_topic(game: Game, topic: str) -> bool:
    """Whether there is a module `analysis.<game>.<topic>`."""
    package = f"{__package__}.{game.name}"
    return bool(find_spec(package) and find_spec(f"{package}.{topic}"))


def game_topic(game: Game, topic: str) -> ModuleType:
    """That module, or an `InputError` if the game has none."""
    if not has_topic(game, topic):
        raise InputError(
            f"The game {game.name} has no {topic}, which would need its replays. "
            "`filmroom survey`, `compare` and `patterns` work from results alone."
        )
    return import_module(f"{__package__}.{game.name}.{topic}")
