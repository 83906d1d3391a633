"""Finding the analysis that only one game can have, in the subfolder of its name."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from filmroom.errors import InputError
from filmroom.plugin.protocol import Game

_GAMES = Path(__file__).parents[1] / "games"


def has_topic(game: Game, topic: str) -> bool:
    """Whether there is a module `analysis.<game>.<topic>`."""
    # A manifest's game may have any name, such as that of a module here, or one with a dot.
    is_known = (
        game.name.isidentifier() and (_GAMES / game.name / "analysis" / "__init__.py").is_file()
    )
    return is_known and find_spec(f"filmroom.games.{game.name}.analysis.{topic}") is not None


def game_topic(game: Game, topic: str) -> ModuleType:
    """That module, or an `InputError` if the game has none."""
    if not has_topic(game, topic):
        raise InputError(
            f"filmroom has no {topic} for the game {game.name}, whose rules it does not know. "
            "`filmroom survey`, `compare`, `patterns`, `sql` and `report` work in any game."
        )
    return import_module(f"filmroom.games.{game.name}.analysis.{topic}")
