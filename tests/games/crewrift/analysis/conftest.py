"""A lab in which the scripted game recurs, each time with a trace that errs in its own way."""

import pytest

from filmroom.games.crewrift.replays.container import inflate
from tests.games.crewrift.analysis.script import (
    BLUE,
    BLUE_DIES,
    BLUE_VOTES,
    GREEN,
    PINK,
    PURPLE,
    RED,
    RED_DIES,
    TALLY,
    VOTING,
    doctored,
    jsonl,
    phases,
    ranking,
    scripted_game,
    with_trace,
)
from tests.support import episode_row, write_episode

_NUDGE = """
UPDATE positions SET self_x = self_x + 3, self_y = self_y - 7, visible = (
  SELECT json_group_array(json_set(value, '$.x', json_extract(value, '$.x') - 5))
  FROM json_each(visible)
)
"""
_GARBLE = """
INSERT INTO traces (tick, event, data)
WITH names(event) AS (VALUES ('suspicion_snapshot'), ('player_died'), ('role_resolved'),
  ('phase_change'), ('chat_sent'), ('meeting_vote_selected'), ('imposter_confirmed')),
junk(data) AS (VALUES ('{"ranking": ['), (NULL), ('[]'), ('7'), ('{"color": {}, "to": [1]}'),
  ('{"ranking": [null, 3, {"color": "pink", "p": "high"}, {"color": "cyan", "p": 9}]}'),
  ('{"ranking": "none", "teammate_colors": 4, "role": "\\ud800"}'))
SELECT (SELECT min(tick) FROM positions WHERE server_tick >= 800), 'domain.' || event, data
FROM names, junk;
INSERT INTO traces (tick, event, data) VALUES (5, 'mode_entered', '{'), (NULL, NULL, NULL);
UPDATE positions SET visible = '[{"c": "red", "x": "far"}, [' WHERE seq % 3 = 0;
UPDATE positions SET visible = '[{"c": "red", "x": 1e99, "y": null}]' WHERE seq % 3 = 1;
UPDATE positions SET self_x = -2147483646 WHERE seq = 8;
"""
_STOP = """
DELETE FROM traces WHERE tick > (SELECT max(tick) FROM positions WHERE server_tick <= 800);
DELETE FROM positions WHERE server_tick > 800
"""


def _traces(game):
    """By policy name, the seat and its artifact."""
    own = game.artifacts[GREEN]
    suspicions = ranking(green=0.8, purple=0.6, pink=0.6, cyan=0.2, red=0.9, mauve=0.5)
    seen = [{"color": "pink", "xy": [0, 0]}]
    return {
        "shifted": (GREEN, doctored(own, _NUDGE)),
        "garbled": (GREEN, doctored(own, _GARBLE)),
        "stalled": (GREEN, doctored(own, _STOP)),
        "capped": (GREEN, doctored(own, _STOP, dropped_trace_rows=9)),
        "clockless": (GREEN, doctored(own, "DELETE FROM positions; DELETE FROM traces")),
        "lean": (GREEN, jsonl(*phases(until=1272))),
        "lean-stalled": (GREEN, jsonl(*phases(until=VOTING))),
        "offset": (GREEN, jsonl(*phases(-45), (100, "player_died", {"color": "pink"}))),
        "nearly-offset": (GREEN, jsonl(*phases(30))),
        "slow": (
            BLUE,
            jsonl(
                *phases(),
                (701, "chat_sent", {"text": "line 1"}),
                (702, "chat_sent", {"text": "line 2"}),
                (BLUE_VOTES - 60, "vote_cast", {}),
            ),
        ),
        "lossy": (
            BLUE,
            jsonl(*((tick, "chat_sent", {"text": "line 1"}) for tick in (400, 500, 800))),
        ),
        "lost": (
            GREEN,
            jsonl(*((t, "decision_snapshot", {"visible_players": seen}) for t in range(320, 340))),
        ),
        "turncoat": (GREEN, jsonl((312, "role_resolved", {"role": "imposter"}))),
        "lonely": (
            PURPLE,
            jsonl(
                (312, "role_resolved", {"role": "imposter", "teammate_colors": ["cyan", "pink"]}),
                (VOTING, "suspicion_snapshot", ranking(pink=0.9, cyan=0.0)),
                (RED_DIES + 300, "player_died", {"color": "red"}),
            ),
        ),
        "mourner": (
            GREEN,
            jsonl(
                (RED_DIES + 241, "player_died", {"color": "red"}),
                (BLUE_DIES + 240, "player_died", {"color": "blue"}),
                (TALLY, "player_died", {"color": "cyan"}),
                (500, "player_died", {"color": "pink"}),
            ),
        ),
        "prophet": (GREEN, jsonl((500, "player_died", {"color": "blue"}))),
        "zealot": (
            GREEN,
            jsonl(*((500, "imposter_confirmed", {"color": c}) for c in ("pink", "pink", "cyan"))),
        ),
        "doubter": (GREEN, jsonl((VOTING, "suspicion_snapshot", ranking(green=0.9, cyan=0.7)))),
        "misled": (BLUE, jsonl((VOTING, "suspicion_snapshot", suspicions))),
        "fickle": (
            BLUE,
            jsonl(
                (VOTING, "suspicion_snapshot", ranking(green=0.9, cyan=0.1)),
                (VOTING + 9, "suspicion_snapshot", ranking(green=0.6, cyan=0.6)),
                (BLUE_VOTES + 9, "suspicion_snapshot", ranking(green=0.9, cyan=0.1)),
            ),
        ),
        "ghost": (
            RED,
            jsonl(
                (VOTING, "suspicion_snapshot", ranking(green=0.9, cyan=0.1)),
                (VOTING + 9, "meeting_vote_selected", {"target": "purple"}),
                (VOTING + 12, "vote_cast", {}),
            ),
        ),
        "unheard": (PINK, jsonl((TALLY - 50, "meeting_vote_selected", {"target": "cyan"}))),
        "clumsy": (BLUE, jsonl((VOTING + 9, "meeting_vote_selected", {"target": "cyan"}))),
        "oracle": (
            GREEN,
            jsonl(
                (VOTING, "meeting_llm_decision", {}), *[(VOTING, "meeting_llm_fallback", {})] * 3
            ),
        ),
        "$x^$ <b>\x1b[31m'/../;": (GREEN, own),
    }


@pytest.fixture(scope="session")
def scripted_lab(open_lab, tmp_path_factory):
    """The policies `seat0` to `seat7` are the game as it was played. Do not change it."""
    folder, game = tmp_path_factory.mktemp("scripted"), scripted_game()
    episodes = folder / "episodes"
    as_played = episode_row([f"seat{slot}:v1" for slot in range(8)])
    write_episode(episodes, as_played, played=game)
    for name, (slot, artifact) in _traces(game).items():
        with_trace(episodes, game, name, slot, artifact)
    for another in map(scripted_game, range(2, 14)):
        for name, played, p in [
            ("paranoid", another, 0.9),
            ("sober", another, 0.25),
            ("paranoid-once", game, 0.9),
        ]:
            chances = ranking(pink=p, orange=p, yellow=p, cyan=p)
            trace = jsonl((VOTING, "suspicion_snapshot", chances))
            with_trace(episodes, played, name, GREEN, trace)
    (with_trace(episodes, game, "blind", GREEN, game.artifacts[GREEN]) / "replay").unlink()
    with_trace(episodes, game, "shifted", GREEN, game.artifacts[GREEN])  # one exact game of two
    deaths = [
        (tick, "player_died", {"color": c}) for tick, c in [(320, "pink"), (BLUE_DIES, "blue")]
    ]
    cut = with_trace(episodes, game, "cut-short", GREEN, jsonl(*phases(), *deaths)) / "replay"
    whole = inflate(game.replay)[0]
    cut.write_bytes(whole[: len(whole) // 2])
    lab = open_lab(folder / "lab")
    assert not lab.import_episodes(episodes).skipped
    return lab


@pytest.fixture(scope="session")
def played(scripted_lab):
    """The id of the game as it was played."""
    return scripted_lab.sql("SELECT episode_id FROM seats WHERE policy = 'seat0:v1'")[0][0].as_py()
