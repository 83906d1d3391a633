"""The tables that every game has, joined with those that a game adds."""

import pyarrow as pa

from filmroom._util.columns import SEAT_RESULTS, schema
from filmroom.plugin.protocol import Game

_COMMON = {
    "episodes": schema(
        "batch_id valid invalid_reason winner replay_status",
        text=(
            "batch_id invalid_reason winner replay_status status error_type game_version scoring "
            "config config_digest replay_digest block arm field purpose planned_role created_at "
            "warnings setup_digest repeat_digest coworld_id"
        ),
        boolean="valid began results_disputed",
        big="seed",
    ),
    "seats": schema(
        "slot policy role score win",
        text="policy role name failure version_id",
        real="score",
        boolean="win subject",
    ),
}
# Parts that were written before these columns existed lack them. Such a column reads as null,
# unless it has an SQL expression here that works it out from the others.
LATER_COLUMNS: dict[str, dict[str, str | None]] = {
    "episodes": {
        "coworld_id": None,
        "results_disputed": "coalesce(results_disputed, contains(warnings, 'disagrees'), false)",
    },
    "seats": {"version_id": None},
}


def table_schemas(game: Game) -> dict[str, pa.Schema]:
    """Every table of a game's warehouse, each led by `episode_id`."""
    added = {"seat_results": SEAT_RESULTS} | dict(game.schemas())
    return {
        name: pa.schema([("episode_id", pa.string()), *_COMMON.get(name, ()), *added.get(name, ())])
        for name in _COMMON | added
    }
