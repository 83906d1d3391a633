"""The league's game configs."""

from typing import Any

from filmroom._util.files.spelling import spelt_as

_COMMON = {"closedRoster": True, "minPlayers": 8, "autoImposterCount": False, "maxGames": 1}
_DRILL = {
    "imposterCount": 1,
    "voteTimerTicks": 600,
    "startWaitTicks": 0,
    "roleRevealTicks": 0,
    "gameOverTicks": 72,
}
_FIRST_SEAT_IS_IMPOSTER = {"slots": [{"role": "imposter"}, *[{"role": "crew"}] * 7]}

_VARIANTS: dict[str, dict[str, Any]] = {
    "crewrift-prime": {"imposterCount": 2, "killCooldownTicks": 500, "voteTimerTicks": 1200},
    "crewrift-classic": {"imposterCount": 2},
    "crewrift-prime-hunt-isolated": _DRILL
    | _FIRST_SEAT_IS_IMPOSTER
    | {"tasksPerPlayer": 4, "killCooldownTicks": 200, "maxTicks": 2000, "buttonCalls": 0},
    "crewrift-prime-vote-basic": _DRILL
    | _FIRST_SEAT_IS_IMPOSTER
    | {"tasksPerPlayer": 2, "killCooldownTicks": 300, "maxTicks": 3000},
    "crewrift-prime-task-pressure": _DRILL
    | {"tasksPerPlayer": 12, "killCooldownTicks": 500, "maxTicks": 4000},
}
STARTER_MAP = "lantern"


def variants(map_name: str | None) -> dict[str, dict[str, Any]]:
    """Returns each published variant's config, without a seed, on that map or on filmroom's own."""
    chosen = spelt_as(map_name or STARTER_MAP, (STARTER_MAP, "croatoan"))
    common = _COMMON | {
        "mapPath": f"data/{chosen}.resources",
        "players": [{"name": f"Player{number}"} for number in range(1, 9)],
    }
    return {name: common | keys for name, keys in _VARIANTS.items()}
