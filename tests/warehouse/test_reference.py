"""The warehouse against what is known to be true of the reference episodes."""

import json
from collections import Counter

import pytest

from filmroom.games.crewrift.kernel.state import PHASE_NAMES
from tests.games.crewrift.conftest import episodes  # noqa: F401
from tests.support import GAME, json_lines

COUNTED = {
    "kill": "kill",
    "vent": "vent",
    "task_completed": "task ghost_task",
    "chat": "chat",
    "chat_rejected": "chat_rejected",
    "disconnect": "disconnect",
    "reconnect": "reconnect",
    "idle_penalty": "stuck_penalty",
    "meeting_called": "body_report button_call",
    "ejection": "eject_crew eject_imposter",
    "leave": " ".join(f"leave_{phase}" for phase in PHASE_NAMES),
}


@pytest.fixture(scope="module")
def rows(real_lab):
    return lambda query, *parameters: real_lab.sql(query, parameters or None).to_pylist()


@pytest.fixture(scope="module")
def known(episodes, rows):  # noqa: F811
    """The index's entries by episode id."""
    ids = {row["replay_digest"]: row["episode_id"] for row in rows("FROM episodes")}
    return {
        ids[GAME.replay_digest((e["folder"] / "replay").read_bytes())]: e for e in episodes.values()
    }


def test_event_counts_are_the_true_counts(known, rows):
    found = Counter(
        (row["episode_id"], row["kind"]) for row in rows("SELECT episode_id, kind FROM events")
    )
    ballots = rows("SELECT episode_id, choice, slot = target_slot AS own FROM ballots")
    for key, episode in known.items():
        rules = Counter(episode["rules"])
        assert {kind: found[key, kind] for kind in COUNTED} == {
            kind: sum(rules[name] for name in names.split()) for kind, names in COUNTED.items()
        }, episode["name"]
        choices = Counter(ballot["choice"] for ballot in ballots if ballot["episode_id"] == key)
        assert choices["none"] == rules["vote_timeout"], episode["name"]


def test_outcomes_and_validity_are_the_true_ones(known, rows):
    reasons = {"ejection": "ejections", "tasks": "tasks", "time_limit": "time_limit"}
    for row in rows("FROM episodes"):
        outcome = known[row["episode_id"]]["outcome"]
        side, _, how = outcome.partition("_win_by_")
        expected = (
            (True, None, side, reasons.get(how, "parity"))
            if how
            else (False, outcome[5:], None, outcome[5:])
        )
        assert (
            row["valid"],
            row["invalid_reason"],
            row["winner"],
            row["end_reason"],
        ) == expected, outcome


def test_counters_reconcile_with_events_and_ballots(rows):
    assert not rows("""
        FROM seats s WHERE kills != (SELECT count(*) FROM events e
            WHERE kind = 'kill' AND e.episode_id = s.episode_id AND e.slot = s.slot)
        OR vote_players != (SELECT count(*) FROM ballots b
            WHERE choice = 'player' AND b.episode_id = s.episode_id AND b.slot = s.slot)
    """)


def test_a_win_that_leavers_wiped_from_the_results_file_is_kept(known, rows):
    [key] = [key for key, episode in known.items() if episode["name"] == "real-01-prime-notsus"]
    assert not any(json.loads((known[key]["folder"] / "results.json").read_text())["win"])
    seats = rows(
        "SELECT role, win, score, count(*) n FROM seats WHERE episode_id = ? "
        "GROUP BY ALL ORDER BY role",
        key,
    )
    assert [tuple(seat.values()) for seat in seats] == [
        ("crew", True, 1, 6),
        ("imposter", False, 0, 2),
    ]


def test_sightings_are_the_expanders_intervals(known, rows):
    columns = ("observer_slot", "target_slot", "target_kind", "tick_start", "tick_end", "x", "y")
    snapshots = [
        (key, path) for key, e in known.items() for path in e["folder"].glob("events.snapshot*")
    ]
    assert len(snapshots) == 6
    for key, path in snapshots:
        theirs = (row["value"] for row in json_lines(path) if row["key"].endswith("_interval"))
        ours = rows("FROM sightings WHERE episode_id = ?", key)
        assert sorted(tuple(map(r.get, columns)) for r in ours) == sorted(
            tuple(map(r.get, columns)) for r in theirs
        )


@pytest.mark.slow
def test_positions_are_the_games_own_on_every_playing_tick(known, rows):
    dumps = [(key, path) for key, e in known.items() for path in e["folder"].glob("state.jsonl.gz")]
    assert len(dumps) == 12
    for key, path in dumps:
        states = [state for state in json_lines(path) if state["phase"] == 1]
        truth = {
            (s["tickCount"], p["joinOrder"], p["x"], p["y"], p["alive"])
            for s in states
            for p in s["players"]
        }
        found = rows("SELECT tick, slot, x, y, alive FROM positions WHERE episode_id = ?", key)
        assert sorted(tuple(row.values()) for row in found) == sorted(truth)


def test_believed_positions_join_the_truth_with_one_constant_offset(rows):
    offsets = rows("""
        SELECT t.x - p.x AS dx, t.y - p.y AS dy, count(DISTINCT (t.episode_id, t.slot)) AS seats
        FROM trace_positions t JOIN positions p
            ON (p.episode_id, p.slot, p.tick) = (t.episode_id, t.slot, t.server_tick)
        WHERE t.x IS NOT NULL GROUP BY ALL
    """)
    assert offsets == [{"dx": -4, "dy": 2, "seats": 11}]


def test_trace_events_of_both_lineages_are_on_the_servers_tick(rows):
    assert not rows("FROM trace_events WHERE server_tick IS NULL")
    lags = rows("""
        SELECT source, max(t.server_tick - e.tick) AS lag
        FROM (
            FROM trace_events WHERE event = 'domain.phase_change' AND (data ->> 'to') = 'Voting'
        ) t
        ASOF JOIN (FROM events WHERE kind = 'voting_opened') e
            ON e.episode_id = t.episode_id AND e.tick <= t.server_tick
        JOIN traces ON (traces.episode_id, traces.slot) = (t.episode_id, t.slot)
        GROUP BY ALL ORDER BY source
    """)
    assert [(row["source"], row["lag"] <= 2) for row in lags] == [("jsonl", True), ("sqlite", True)]


def test_local_traces_see_exactly_what_the_truth_allows(local_lab):
    [row] = local_lab.sql("""
        SELECT count(*) AS n, bool_and((t.x, t.y) = (p.x, p.y)) AS placed,
        bool_and(json_array_length(visible) = 1 + (
            SELECT count(*) FROM sightings s
            WHERE (s.episode_id, s.observer_slot) = (t.episode_id, t.slot)
            AND target_kind = 'player' AND tick_start <= p.tick AND p.tick < tick_end)) AS sighted
        FROM trace_positions t JOIN positions p
            ON (p.episode_id, p.slot, p.tick) = (t.episode_id, t.slot, t.server_tick)
        WHERE alive
    """).to_pylist()
    assert (row["n"] > 10_000, row["placed"], row["sighted"]) == (True, True, True)


def test_no_seat_token_reaches_the_warehouse(known, rows):
    text = json.dumps([rows("FROM episodes"), rows("FROM seats")])
    tokens = [
        t
        for e in known.values()
        for t in json.loads((e["folder"] / "config.json").read_text()).get("tokens", [])
    ]
    assert tokens
    assert not any(token in text for token in tokens if len(token) > 12)
