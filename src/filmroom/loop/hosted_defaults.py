"""What a new hosted lab starts with, and how to tell that the user has not yet changed it."""

from pathlib import Path
from typing import Any

from filmroom._util.files import read_toml
from filmroom.loop.settings import Goal
from filmroom.plugin.protocol import Game
from filmroom.policies.library import policy_file

SCRIPT = "publish.sh"

STOCK_NAME = "my-policy"
"""What every new hosted lab calls its policy."""

LOCAL_CHAMPION = "local-champion"
"""What a lab that confirms local signals calls its uploads, until they are given a name."""


def league_settings(game: Game) -> dict[str, Any]:
    """The keys of `filmroom.toml` that suit a game's league, in the game's first variant."""
    path = game.metric_folder().with_name("league.toml")
    return read_toml(path) if path.exists() else {}


def is_in_usual_points(goal: Goal, game: Game) -> bool:
    """Whether a goal is still the score, with the effect and the range of `league_settings`."""
    usual = league_settings(game).get("goal", {})
    stated = {"metric": "score", "effect": goal.effect, "range": goal.range and list(goal.range)}
    return goal.objective == "score" and all(usual.get(k) == v for k, v in stated.items())


def stand_in_for(folder: Path, name: str) -> Path | None:
    """The starter policy, if `name` is still the empty policy that a hosted lab begins with."""
    if name != STOCK_NAME or not (path := folder / f"{name}.toml").is_file():
        return None
    keys = {key: value for key, value in read_toml(path).items() if value}
    files = [file.name for file in (folder / name).glob("[!.]*")]
    is_empty = keys == {"source": name} and files == ["README.md"]
    return policy_file(folder, "starter") if is_empty else None
