"""A test's page: while it runs, and once it has a verdict."""

import os

import pytest

from filmroom.loop.progress import InterimResult
from filmroom.report import wording
from filmroom.web.pairs import differing_pairs, parting_tick
from tests.loop.conftest import draft, tried
from tests.web.support import client_of, links_in, text_of

pytestmark = pytest.mark.slow


def slightly_better(knobs, role, field):
    return 0.4 + 0.012 * knobs["skill"]


def test_a_running_test_shows_the_loops_own_interval_after_each_launch(casino):
    made, shown = casino(), []
    made.chance, lab = slightly_better, made.lab
    voided = set()

    def void_some_once(plan, row, filed):
        if plan.seed % 9 == 0 and (key := (plan.seed, plan.tags["arm"])) not in voided:
            voided.add(key)
            row |= {"status": "failed", "error_type": "platform_error"}
            filed.clear()

    made.tamper = void_some_once
    draft(lab, data={"episodes": 400}, effect=0.05)
    lab.register("h")
    lab._parts.durations.note_batch(60, 1000)
    with client_of(lab) as client:

        def look(event):
            if isinstance(event, InterimResult):
                d, words = event.decision, text_of(client.get("/running"))
                assert (
                    f"Test 1 is running: {wording.effect(d.estimate, d.low, d.high, 'share')}"
                    in words
                )
                done = lab.hypothesis("h").episodes
                assert f"{done} episodes so far, and at most {400 - done} left" in words
                assert done == 400 or "which would take about" in words
                assert "is running" in text_of(client.get("/tests/1"))
                shown.append(d.high - d.low)

        assert "not been played yet" in text_of(client.get("/tests/1"))
        outcome = lab.test("h", listener=look)
        assert voided and len(shown) > 2 and shown[-1] < shown[0]
        assert text_of(client.get("/running")) == ""
        assert wording.headline(outcome.lead) in text_of(client.get("/tests/1"))


def test_a_test_that_was_stopped_says_how_to_resume_it(casino):
    made = casino()
    draft(made.lab, effect=0.05)
    made.lab.register("h")

    def stop(event):
        if isinstance(event, InterimResult):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        made.lab.test("h", listener=stop)
    for path in made.lab.root.glob("record/tests/*/*"):
        os.utime(path, (0, path.stat().st_mtime - 3600))
    with client_of(made.lab) as client:
        words = text_of(client.get("/"))
    assert "launched nothing for 60 minutes" in words and "filmroom hypothesis test h" in words


def test_games_with_only_results_are_paired_without_a_viewer(casino):
    made = casino()
    tried(made.lab, variants=({"skill": 9}, {"skill": 3}), data={"episodes": 60})
    with client_of(made.lab) as client:
        answer = client.get("/tests/1")
        assert "skill09" in text_of(answer) and "skill03" in text_of(answer)
        pair = client.get(links_in(answer, "/tests/1/pairs/")[0])
    assert "no replays of them" in text_of(pair) and "<iframe" not in pair.text


def test_the_page_has_the_verdict_the_checks_and_the_diff(tested, tested_lab):
    words, outcome = text_of(tested.get("/tests/1")), tested_lab.hypothesis("h").outcome
    assert wording.headline(outcome.lead) in words
    assert all(" ".join(check.detail.split()) in words for check in outcome.lead.checks)
    assert "+# <b>one more line</b>" in words and "stalk_ticks" in words


def test_the_pairs_are_the_blocks_won_by_one_arm_and_part_where_the_replays_do(tested_lab):
    warehouse = tested_lab._parts.warehouse
    pairs, matched = differing_pairs(warehouse, tested_lab.hypothesis("h").registration)
    blocks = tested_lab.sql(
        "SELECT list(DISTINCT episode_id) AS ids, count(DISTINCT win) = 2 AS differ FROM seats "
        "JOIN episodes USING (episode_id) WHERE purpose = 'test 1' AND subject GROUP BY block"
    ).to_pylist()
    differing = [sorted(block["ids"]) for block in blocks if block["differ"]]
    assert sorted(sorted([p.baseline_id, p.candidate_id]) for p in pairs) == sorted(differing)
    assert 0 < len(pairs) < matched == len(blocks)

    games = pairs[0].baseline_id, pairs[0].candidate_id
    tick = parting_tick(warehouse, *games)

    def until(last):
        query = (
            "SELECT tick, slot, x, y FROM positions WHERE episode_id = ? AND tick <= ? ORDER BY ALL"
        )
        return [tested_lab.sql(query, [game, last]).to_pylist() for game in games]

    (one, other), (later_one, later_other) = until(tick - 1), until(tick)
    assert one == other and later_one != later_other
