"""Context rows: the config, the map, snapshots of the state, and who saw whom."""

from collections.abc import Iterator
from typing import Any

from filmroom.games.crewrift.kernel.history import ENDINGS
from filmroom.games.crewrift.kernel.state import HEIGHT, WIDTH, GameState, KernelRecord, PlayerState
from filmroom.games.crewrift.maps.model import Area
from filmroom.games.crewrift.replays.expander.rows import ExpanderRow, RowNames, row
from filmroom.games.crewrift.setup import Setup

_CONFIG_KEYS = (
    "speed max_ticks kill_range kill_cooldown_ticks report_range vent_range task_complete_ticks "
    "vote_timer_ticks vote_result_ticks imposter_count tasks_per_player button_calls"
)


def _rect(area: Area) -> dict[str, Any]:
    return {"x": area.x, "y": area.y, "w": area.w, "h": area.h}


def opening_rows(setup: Setup, snapshot_every: int) -> Iterator[ExpanderRow]:
    """The config and the map."""
    config = {key: getattr(setup.config, key) for key in _CONFIG_KEYS.split()}
    fields = {"snapshot_every_ticks": snapshot_every, "hash_checking": True, "config": config}
    yield row(0, -1, "episode_metadata", **fields)

    game_map = setup.map

    def station(place: int, area: Area, **fields: Any) -> dict[str, Any]:
        room = game_map.nearest_room(*area.centre)
        return {"id": place, "resource_name": area.name, **_rect(area), **fields, "room": room}

    vents = zip(game_map.vents, game_map.vent_places, strict=True)
    yield row(
        0,
        -1,
        "map_geometry",
        map_name=game_map.name,
        width=WIDTH,
        height=HEIGHT,
        rooms=[
            {"id": n, "name": room.name, **_rect(room)} for n, room in enumerate(game_map.rooms)
        ],
        tasks=[
            station(n, task, name=game_map.task_name(n)) for n, task in enumerate(game_map.tasks)
        ],
        vents=[station(n, v, group=at[0], group_index=at[1]) for n, (v, at) in enumerate(vents)],
        button=_rect(game_map.button),
        home=dict(zip("xy", game_map.home, strict=True)),
    )


def _about(player: PlayerState, tick: int, names: RowNames) -> dict[str, Any]:
    slot = int(player["slot"])
    return {
        "phase": names.phase(tick),
        "label": names.label(slot, tick),
        "role": names.role(slot, tick),
        "assigned_tasks": player["assigned"][: player["assigned_count"]].tolist(),
    }


def _numbers(record: KernelRecord, fields: str) -> dict[str, int]:
    return {field: int(record[field]) for field in fields.split()}


def manifest_rows(game: GameState, names: RowNames) -> Iterator[ExpanderRow]:
    """Each player's role, tasks, colour and home."""
    tick = int(game["clock"])
    for player in game["players"][: game["player_count"]]:
        colour = names.setup.colours[player["slot"]]
        yield row(
            tick,
            int(player["slot"]),
            "player_manifest",
            **_about(player, tick, names),
            address=names.setup.names[player["account"]],
            color=colour.name,
            color_id=colour.id,
            **_numbers(player, "home_x home_y"),
        )


def state_rows(game: GameState, names: RowNames) -> Iterator[ExpanderRow]:
    """Every player and every body."""
    tick, game_map = int(game["clock"]), names.setup.map
    for player in game["players"][: game["player_count"]]:
        at = _numbers(player, "x y")
        yield row(
            tick,
            int(player["slot"]),
            "player_state",
            **_about(player, tick, names),
            alive=bool(player["alive"]),
            connected=bool(player["connected"]),
            **at,
            room=game_map.nearest_room(**at),
            inside_room=game_map.room_at(**at) is not None,
            **_numbers(player, "vel_x vel_y active_task task_progress kill_cooldown vent_cooldown"),
            button_calls_used=int(player["button_uses"]),
            reward=int(game["accounts"][player["account"]]["reward"]),
        )
    connected = {p["slot"] for p in game["players"][: game["player_count"]] if p["connected"]}
    for body in game["bodies"][: game["body_count"]]:
        slot, colour = int(body["slot"]), names.setup.colours[body["slot"]]
        yield row(
            tick,
            slot,
            "body_state",
            phase=names.phase(tick),
            victim_slot=slot,
            victim_label=names.label(slot, tick),
            color=colour.name,
            color_id=colour.id,
            **_numbers(body, "x y killer_slot kill_tick"),
            room=game_map.nearest_room(**_numbers(body, "x y")),
            victim_connected=slot in connected,
        )


def interval_row(sighting: KernelRecord, names: RowNames) -> ExpanderRow:
    """One unbroken run of ticks in which an observer saw a target."""
    observer, target, is_body, start, end, ended_by, x, y, kill_tick, _ = sighting.item()
    kind, last = "body" if is_body else "player", end - 1
    return row(
        start,
        observer,
        f"{kind}_visible_interval",
        observer_slot=observer,
        observer_label=names.label(observer, last),
        observer_role=names.role(observer, last),
        target_kind=kind,
        target_id=f"body:{target}:{kill_tick}:{x}:{y}" if is_body else f"player:{target}",
        target_slot=target,
        target_label=names.label(target, last),
        target_role=None if is_body else names.role(target, last),
        room=names.setup.map.nearest_room(x, y),
        x=x,
        y=y,
        tick_start=start,
        tick_end=end,
        last_observed_tick=last,
        duration_ticks=end - start,
        visibility_basis="rendered_view",
        boundary_precision="exact",
        ended_by=ENDINGS[ended_by],
    )
