"""Crewrift's tables. docs/warehouse.md explains each column."""

from filmroom._util.columns import schema

SCHEMAS = {
    "episodes": schema(text="end_reason map rules", integer="ticks play_ticks diverged_at"),
    "seats": schema(
        text="color fate",
        integer="tasks kills vote_players vote_skip vote_timeout connect_timeout "
        "disconnect_timeout",
    ),
    "events": schema(
        "tick play_tick kind slot target_slot x y room target_x target_y alive meeting task text",
        text="kind room text",
        boolean="alive",
    ),
    "positions": schema("tick play_tick slot x y room alive", text="room", boolean="alive"),
    "sightings": schema(
        "observer_slot target_slot target_kind tick_start tick_end x y ended_by",
        text="target_kind ended_by",
    ),
    "meetings": schema(
        "meeting tick play_tick kind caller_slot body_slot voting_tick tally_tick end_tick "
        "ejected_slot",
        text="kind",
    ),
    "ballots": schema("meeting slot tick choice target_slot", text="choice"),
    "accusations": schema("meeting slot tick target_slot text", text="text"),
    "rounds": schema("round tick_start tick_end play_tick"),
    "stints": schema(
        "slot round tick_start ticks spawn_ticks alone_ticks one_crewmate_ticks one_imposter_ticks "
        "crowd_ticks room_entries room_returns deaths trailing_ticks blind_ticks parked_ticks "
        "pursuit_ticks",
        real="search_overlap",
    ),
    "spells": schema("kind slot target_slot round tick_start tick_end", text="kind"),
    "ready_windows": schema(
        "slot round tick_start tick_end",
        text="ended_by",
        real="nearest_crew nearest_crew_50_before nearest_crew_200_before nearest_crew_800_before",
        boolean="carried_over crew_in_view",
    ),
    "kill_scenes": schema(
        "slot target_slot round tick play_tick witnesses",
        real="moved_10 moved_60 moved_200 nearest_crew_10 nearest_crew_60 nearest_crew_200",
    ),
    "traces": schema("slot source clock summary", text="source clock summary"),
    "trace_events": schema("slot server_tick tick event data", text="event data"),
    "trace_positions": schema(
        "slot server_tick tick x y room_id mode intent phase visible",
        text="mode intent phase visible",
    ),
    "trace_metrics": schema("slot name kind value tags", text="name kind tags", real="value"),
    "trace_counts": schema("slot event count", text="event"),
}
