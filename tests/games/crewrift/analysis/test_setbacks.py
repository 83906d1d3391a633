"""What went wrong for each seat."""

from filmroom.analysis.losses import Played, Setback, causes_of, games_of
from tests.games.crewrift.analysis.script import BLUE, BLUE_VOTES, CYAN, GAME_OVER, PINK, TALLY


def test_the_scripted_games_setbacks(scripted_lab):
    def told(slot):
        [game] = games_of(scripted_lab._parts.warehouse, f"seat{slot}:v1")
        assert (game.last_tick, game.ending) == (GAME_OVER, "The crew won at the time limit.")
        return {each.kind: each.tick for each in game.setbacks}

    assert told(BLUE)["wasted a vote on a crewmate"] == BLUE_VOTES
    assert told(BLUE)["saw a kill, and did not vote for the killer"] == BLUE_VOTES
    assert told(PINK)["let a vote time out"] == TALLY
    assert told(CYAN) == {"was voted out": TALLY + 72}
    assert [*told(6)] == ["voted out its partner"]


def test_setbacks_agree_with_the_metrics_that_count_the_same(real_lab):
    warehouse = real_lab._parts.warehouse
    with warehouse.open() as tables:
        found = warehouse.game.analysis.setbacks(tables)
        valid = set(tables.query("SELECT episode_id FROM episodes WHERE valid")[0].to_pylist())
    for kinds, metrics in {
        ("voted out a crewmate", "wasted a vote on a crewmate"): ["vote_precision"],
        ("was voted out", "was seen killing, and voted out"): [
            "own_ejection_rate",
            "imposter_ejection_rate",
        ],
    }.items():
        counted = {
            (case.episode_id, case.slot)
            for name in metrics
            for case in real_lab.moments(name).moments
            if case.value == (name != "vote_precision")
            and not (case.what or "").startswith("It voted for itself.")
        }
        assert counted == {s[:2] for s in found if s.kind in kinds and s.episode_id in valid}
        assert counted


def test_a_cause_must_be_more_common_in_losses():
    def game(number, won, *kinds):
        setbacks = [Setback(str(number), 0, 1, "", kind, "") for kind in kinds]
        return Played(str(number), "crew", won, [0], str(number), 9, "", setbacks)

    games = [game(n, False, "always", "mostly", *["once"] * (n == 0)) for n in range(20)]
    games += [game(n, True, "always", *["mostly"] * (n < 24)) for n in range(20, 40)]
    [cause] = causes_of(games)
    assert (cause.kind, cause.in_lost, cause.in_won, cause.excess) == ("mostly", 20, 4, 16)
    assert [(c.kind, c.gap) for c in causes_of([games[0], games[20]])] == [("once", None)]
