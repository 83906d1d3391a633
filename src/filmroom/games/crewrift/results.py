"""The game's `results.json`, worked out from a final state."""

from typing import Any

from filmroom.games.crewrift.kernel.state import CREW, GAME_OVER, IMPOSTER, NOBODY, GameState
from filmroom.games.crewrift.setup import Setup

WIN_POINTS = {CREW: 1, IMPOSTER: 3}
VOTE_COUNTERS = ("vote_players", "vote_skip", "vote_timeout")
TIMEOUT_COUNTERS = ("connect_timeout", "disconnect_timeout")


def results_of(game: GameState, setup: Setup) -> dict[str, Any]:
    """Returns the results file that the game would write now. Each list has an entry per slot."""
    players = {int(p["slot"]): p for p in game["players"][: game["player_count"]]}
    owners = {int(a["slot"]): n for n, a in enumerate(game["accounts"][: len(setup.names)])}
    owners |= {slot: int(player["account"]) for slot, player in players.items()}
    size = len(setup.slots)
    if not setup.config.closed_roster:
        size = max([size, *(slot + 1 for slot in owners)])
    decided = game["phase"] == GAME_OVER and not game["draw"]

    names, roles, wins = [], [], []
    for slot in range(size):
        name, role, won = f"player-{slot}", NOBODY, False
        if slot < len(setup.slots):
            name, role = setup.slots[slot].name or name, setup.slots[slot].role
        if slot in owners:
            account = game["accounts"][owners[slot]]
            name, won = setup.names[owners[slot]], bool(account["won"])
            role = role if account["role"] == NOBODY else int(account["role"])
        if slot in players:
            role = int(players[slot]["role"])
            won = bool(decided and role == game["winner"])
        names.append(name)
        roles.append(role)
        wins.append(won)

    def counts(counter: str) -> list[int]:
        column = game["accounts"][counter]
        return [int(column[owners[slot]]) if slot in owners else 0 for slot in range(size)]

    tasks, kills = counts("tasks"), counts("kills")
    votes = {counter: counts(counter) for counter in VOTE_COUNTERS}
    imposter_kills = [count for count, role in zip(kills, roles, strict=True) if role == IMPOSTER]
    return {
        "names": names,
        "scores": [WIN_POINTS[role] if won else 0 for role, won in zip(roles, wins, strict=True)],
        "win": wins,
        "tasks": tasks,
        "kills": kills,
        "imposter": [int(role == IMPOSTER) for role in roles],
        "crew": [int(role == CREW) for role in roles],
        **votes,
        **{counter: counts(counter) for counter in TIMEOUT_COUNTERS},
        "any_seat_voted_or_no_meeting": (
            any(votes["vote_players"]) or any(votes["vote_skip"]) or not any(votes["vote_timeout"])
        ),
        "mean_kills_per_imposter_seat": _mean(imposter_kills),
        "mean_tasks_per_seat": _mean(tasks),
    }


def _mean(values: list[int]) -> float:
    return sum(values) / len(values) if values else 0.0
